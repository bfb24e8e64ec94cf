"""Keeps credentials out of tools' arguments and results, and so from the model and the log."""

import json
import re
from typing import Any

from agents.capabilities.governance.decisions import decisions, log_decision
from agents.kernel.events import ToolCallDeltaEvent
from agents.kernel.messages import AssistantMessage, Chart, ToolCall, ToolMessage
from agents.kernel.phases import Capability, Pieces, Skip, Turn
from memory.text.hygiene import PLACEHOLDER, scrub_data, scrub_text

_CALL_REFUSED = (
    "The call was not made, because its arguments held a credential. Call it without one, or tell "
    "the person that this cannot be done in a chat."
)

# Named like a credential, but pagination needs it.
_CURSOR = re.compile(r"(?:(?:next|prev|previous)_?(?:page_?)?|page_?|continuation_?)token", re.I)
# A secret runs to the next space, and would take the end of a memory's citation with it.
_CLOSING_TAG = re.compile(r"(</[a-z]+>)")
_WORD = re.compile(r"[^\W_]+")


class CredentialGuard(Capability):
    def release(self, turn: Turn, pieces: Pieces) -> Pieces:
        """Arguments are held until they are whole, since a piece of a secret looks harmless."""
        for piece in pieces:
            if isinstance(piece, AssistantMessage) and piece.tool_calls:
                calls = tuple(_redact_call(turn, call) for call in piece.tool_calls)
                for call in calls:
                    text = call.malformed or json.dumps(call.arguments, default=str)
                    yield ToolCallDeltaEvent(tool_call_id=call.id, args_delta=text)
                # The provider's own blocks hold the arguments too.
                clean = {"tool_calls": calls, "native": None}
                yield piece if calls == piece.tool_calls else piece.model_copy(update=clean)
            elif not isinstance(piece, ToolCallDeltaEvent):
                yield piece

    def pre_tool(self, turn: Turn, call: ToolCall) -> Skip | None:
        # Some servers number their calls from the start in each reply, so an id is not enough.
        refused = [(x.get("call_id"), x.get("round")) for x in decisions(turn, "hygiene")]
        return Skip(_CALL_REFUSED) if (call.id, turn.rounds) in refused else None

    def post_tool(self, turn: Turn, call: ToolCall, result: ToolMessage) -> ToolMessage:
        return redact_result(turn, result)


def redact(value: Any) -> Any:
    """JSON with a placeholder for each secret. Keys stay, so that the model sees what is gone."""
    match value:
        case str():
            return _redact_text(value)
        case list() | tuple():
            return type(value)(map(redact, value))
        case dict():
            return {redact(key): _redact_field(str(key), item) for key, item in value.items()}
    return value


def redact_result(turn: Turn, result: ToolMessage) -> ToolMessage:
    content = redact(result.content)
    display = result.display and redact(result.display)
    chart = result.chart and Chart.model_validate(redact(result.chart.model_dump()))
    if (content, display, chart) == (result.content, result.display, result.chart):
        return result
    # A secret known only by its key, or escaped as Markdown, is missed in the display and chart.
    gone = _words(result.content) - _words(content)
    if display and gone & _words(display):
        display = None
    if chart and gone & _words(chart.model_dump_json()):
        chart = None
    log_decision(
        turn, "hygiene", "scrubbed", tool=result.tool_name, reason="Its result held a secret."
    )
    return result.model_copy(update={"content": content, "display": display, "chart": chart})


def _redact_call(turn: Turn, call: ToolCall) -> ToolCall:
    clean = call.model_copy(
        update={"arguments": redact(call.arguments), "malformed": redact(call.malformed)}
    )
    if clean != call:
        log_decision(
            turn,
            "hygiene",
            "refused",
            tool=call.name,
            reason="Its arguments held a secret.",
            call_id=call.id,
            round=turn.rounds + 1,
        )
    return clean


def _redact_field(key: str, value: Any) -> Any:
    if _CURSOR.fullmatch(key) or value == "":
        return value
    is_flag = value is None or isinstance(value, bool)
    return redact(value) if is_flag or scrub_data({key: 0}) else PLACEHOLDER


def _redact_text(text: str) -> str:
    """Text that is JSON stays JSON, and is written anew only if something in it had to go."""
    try:
        data = json.loads(text) if text.lstrip().startswith(("{", "[")) else None
        clean = redact(data)
    except (ValueError, RecursionError):
        data = None
    if data is None:
        return "".join(map(scrub_text, _CLOSING_TAG.split(text)))
    return text if clean == data else json.dumps(clean, ensure_ascii=False)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text))
