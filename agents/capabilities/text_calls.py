"""`TextCalls`: a tool call that a model writes as text is corrected, and never shown."""

import re
from collections.abc import Collection
from functools import lru_cache

from agents.kernel.events import MessageDiscardedEvent, TextDeltaEvent
from agents.kernel.messages import AssistantMessage
from agents.kernel.phases import Capability, Halt, Pieces, Revise, Turn

WRITTEN = "call_written_as_text"
MAX_CORRECTIONS = 2
MAX_OPENING = 200  # Characters from the start of a written call to the end of its tool's name.
_TAGS = r"<\|?(?:tool_calls?|tools|function(?:_calls?)?|invoke|python_tag)[|>= ]|\[TOOL_CALLS\]"
_WRAPPING = r"(?:```\w*\s{0,20})?(?:\[\s{0,20})?"
_MAY_OPEN = re.compile(r"[<{\[`]")
_CORRECTION = (
    "You wrote a tool call as text, so it was not made, and the person did not see it. Make the "
    "call itself, in the form that your instructions give for tools."
)
_FAILURE = "I could not use my tools for that. Please try again, or put it another way."


class TextCalls(Capability):
    def release(self, turn: Turn, pieces: Pieces) -> Pieces:
        """Text is held for as long as it may be the start of a call."""
        names, held, begins_line, is_call = tuple(turn.tools), "", True, False
        for piece in pieces:
            if isinstance(piece, MessageDiscardedEvent):
                held, begins_line, is_call = "", True, False
            elif isinstance(piece, TextDeltaEvent | AssistantMessage) and not is_call:
                is_over = isinstance(piece, AssistantMessage)
                held += "" if is_over else piece.text
                lead = "" if begins_line else " "
                found = _call_pattern(names).search(lead + held)
                if is_call := found is not None:
                    safe = found.start() - len(lead) if found else 0
                else:
                    safe = len(held) if is_over else _safe_length(held, names, begins_line)
                if safe > 0:
                    yield TextDeltaEvent(text=held[:safe])
                    held, begins_line = held[safe:], held[safe - 1] == "\n"
            if isinstance(piece, AssistantMessage) and is_call and piece.tool_calls:
                yield _without_written_call(piece, names)
            elif not isinstance(piece, TextDeltaEvent):
                yield piece

    def post_model(self, turn: Turn, reply: AssistantMessage) -> Revise | Halt | None:
        if not _call_pattern(tuple(turn.tools)).search(reply.text):
            return None
        corrections = len(turn.reported(WRITTEN))
        turn.report(WRITTEN, corrected=corrections < MAX_CORRECTIONS)
        return Revise(_CORRECTION) if corrections < MAX_CORRECTIONS else Halt(_FAILURE)


@lru_cache(maxsize=64)
def _call_pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    """A tag for calls, JSON that names a tool, or a line that is a call in Python's form."""
    tool = f"(?:{'|'.join(map(re.escape, names)) or '(?!)'})"
    key = r"""["'](?:name|tool|tool_name|function)["']\s{0,5}:\s{0,5}["']"""
    as_json = rf"""{_WRAPPING}\{{[^}}]{{0,80}}?{key}{tool}["']"""
    as_code = rf"^(?:```\w*\s{{0,20}})?[\[`]?{tool}\((?:\)|\{{|\w+\s?[=:]|[\"'])"
    return re.compile(f"(?:```\\w*\\s{{0,20}})?(?:{_TAGS})|{as_json}|{as_code}", re.MULTILINE)


def _safe_length(text: str, names: Collection[str], begins_line: bool) -> int:
    opening = _MAY_OPEN.search(text, max(0, len(text) - MAX_OPENING))
    safe, line_at = opening.start() if opening else len(text), text.rfind("\n") + 1
    line = text[line_at:] if line_at or begins_line else ""
    may_be_code = len(line) < MAX_OPENING and any(
        name.startswith(line) or line.startswith(f"{name}(") for name in names
    )
    return min(safe, line_at) if line and may_be_code else safe


def _without_written_call(reply: AssistantMessage, names: tuple[str, ...]) -> AssistantMessage:
    """It made real calls too, so nothing needs correcting."""
    found = _call_pattern(names).search(reply.text)
    text = reply.text[: found.start()] if found else reply.text
    return reply.model_copy(update={"text": text, "native": None})
