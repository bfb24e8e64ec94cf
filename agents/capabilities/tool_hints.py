"""`ToolHints`: tells a small model the offline rules' call for a message, or else what it knows."""

import json
import logging
from typing import Any

from agents.kernel.history import latest_turn_start
from agents.kernel.messages import AssistantMessage, Context, ToolCall, UserMessage
from agents.kernel.phases import Capability, Turn
from agents.kernel.provider import Provider, Request

logger = logging.getLogger(__name__)

HINTED = "tool_hinted"
MAX_REPEATED = 4
_USE_MEMORIES = (
    "If that answers their message, reply now in its own language, without a search. "
    "Otherwise take it into account."
)
_MAKE_CALL = (
    "If it fits the message, reply with only this tool call, in its tags, and add no argument"
)


class ToolHints(Capability):
    """The model still decides. The hint is not stored, since it repeats the person's words."""

    def __init__(self, rules: Provider) -> None:
        self.rules = rules

    def for_child(self) -> None:
        """A task is a model's words, which the rules were not made for."""

    def pre_model(self, turn: Turn, request: Request) -> Request | None:
        latest = turn.messages[latest_turn_start(turn.messages) :]
        if request.output_schema or any(each.role == "tool" for each in latest):
            return None
        if not (context := self._call_hint(turn, request) or _memory_hint(turn)):
            return None
        hint = UserMessage(text="", context=context)
        return request.model_copy(update={"messages": (*request.messages, hint)})

    def _call_hint(self, turn: Turn, request: Request) -> tuple[Context, ...]:
        if not (calls := self._suggest(turn, request)):
            return ()
        known = {spec.name: spec.parameters.get("properties", {}) for spec in request.tools}
        listed = (f"{x.name} with {_as_listed(x.arguments, known[x.name])}" for x in calls)
        text = f"{_MAKE_CALL}: {', and '.join(listed)}"
        turn.report(HINTED, tools=[each.name for each in calls])
        return (Context(kind="hint", text=text, trusted=True),)

    def _suggest(self, turn: Turn, request: Request) -> list[ToolCall]:
        try:
            *_, reply = self.rules.stream(request)
        except Exception:
            logger.exception("The turn goes on without a hint")
            return []
        assert isinstance(reply, AssistantMessage)
        # A search for the whole message is what the rules do when they understand nothing.
        return [x for x in reply.tool_calls if turn.text.strip() not in x.arguments.values()]


def _memory_hint(turn: Turn) -> tuple[Context, ...]:
    """A small model denies knowing what comes before the question, so the best is said again."""
    message = turn.messages[latest_turn_start(turn.messages)]
    attached = message.context if isinstance(message, UserMessage) else ()
    known = [
        x for x in attached if x.kind == "profile" or (x.kind == "memory" and not x.background)
    ]
    if not (best := sorted(known, key=lambda x: (x.background, -x.priority))[:MAX_REPEATED]):
        return ()
    told = "\n".join(each.text for each in known if each in best)
    return (
        Context(kind="memory", text=f"You know this, as the person told you before:\n{told}"),
        Context(kind="hint", text=_USE_MEMORIES, trusted=True),
    )


def _as_listed(arguments: dict[str, Any], parameters: dict[str, Any]) -> str:
    """The rules give dates, and a model may be offered only a period in words."""
    words = {}
    if "days" in arguments:
        words["period"] = f"last {arguments['days']} days"
    for name, prefix in (("period", ""), ("compare_with", "other_")):
        if (start := arguments.get(f"{prefix}start")) and (end := arguments.get(f"{prefix}end")):
            words[name] = start if start == end else f"{start} to {end}"
    given = arguments | words
    return json.dumps({x: given[x] for x in parameters if x in given}, ensure_ascii=False)
