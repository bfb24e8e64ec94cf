"""`TextCalls`: a tool call that a model writes as text is corrected, and never shown."""

import re
from collections.abc import Collection
from functools import lru_cache

from agents.kernel.events import MessageDiscardedEvent, TextDeltaEvent
from agents.kernel.messages import AssistantMessage
from agents.kernel.phases import Capability, Halt, Pieces, Revise, Turn

WRITTEN = "call_written_as_text"
MAX_CORRECTIONS = 3
MAX_OPENING = 200  # Characters from the start of a written call to the end of its tool's name.
_TAGS = r"<[|｜]?(?:tool[_▁]calls?|function_calls?|python_tag)[|>= ▁]|\[TOOL_CALLS\]"
_FENCE = r"(?:```\w*\s{0,20})?"
_MAY_OPEN = re.compile(r"[<{\[`]")
_LINE_START = re.compile(r"^ {0,8}", re.MULTILINE)
_OPEN_CALL = re.compile(r"([\w.-]+)(?:\(\s*\w*\s?| ?\{?\s*)")
# A small model may recite its whole list of tools, which takes minutes. It is cut off.
_RECITING, MAX_HIDDEN = re.compile(r"""["']description["']:"""), 2000
_CORRECTION = (
    "You wrote a tool call as text, so it was not made, and the person did not see it. Make the "
    "call itself, in the tags or the form that your instructions give for tools."
)
_FAILURE = "I could not use my tools for that. Please try again, or put it another way."


class TextCalls(Capability):
    def release(self, turn: Turn, pieces: Pieces) -> Pieces:
        """Text is held for as long as it may be the start of a call."""
        names, text, sent, is_call = tuple(turn.tools), "", 0, False
        for piece in pieces:
            if isinstance(piece, MessageDiscardedEvent):
                text, sent, is_call = "", 0, False
            elif isinstance(piece, TextDeltaEvent | AssistantMessage) and not is_call:
                is_over = isinstance(piece, AssistantMessage)
                text += "" if is_over else piece.text
                safe = _call_start(text, names, sent)
                is_call = safe is not None
                if safe is None:
                    safe = len(text) if is_over else _safe_length(text, names, sent)
                if safe > sent:
                    yield TextDeltaEvent(text=text[sent:safe])
                    sent = safe
            elif isinstance(piece, TextDeltaEvent):
                text += piece.text
                if _RECITING.search(text, sent) or len(text) - sent > MAX_HIDDEN:
                    yield AssistantMessage(text=text)
                    return
            if isinstance(piece, AssistantMessage) and is_call and piece.tool_calls:
                yield _without_written_call(piece, names)
            elif not isinstance(piece, TextDeltaEvent):
                yield piece

    def post_model(self, turn: Turn, reply: AssistantMessage) -> Revise | Halt | None:
        if _call_start(reply.text, tuple(turn.tools)) is None:
            return None
        corrections = len(turn.reported(WRITTEN))
        turn.report(WRITTEN, corrected=corrections < MAX_CORRECTIONS)
        return Revise(_CORRECTION) if corrections < MAX_CORRECTIONS else Halt(_FAILURE)


def _call_start(text: str, names: tuple[str, ...], start: int = 0) -> int | None:
    """A line in the middle of a block of code is a program's, whatever it calls."""
    for found in _call_pattern(names).finditer(text, start):
        if not (found["code"] and text.count("```", 0, found.start()) % 2):
            return found.start()
    return None


@lru_cache(maxsize=64)
def _call_pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    tool = f"(?:{'|'.join(map(re.escape, names)) or '(?!)'})"
    name = r"""["'](?:name|tool|tool_name|function)["']\s{0,5}:\s{0,5}["']"""
    arguments = r"""\s{0,20}["'](?:arguments|parameters)["']"""
    opening = rf"{_FENCE}(?:\[\s{{0,20}})?\{{"
    forms = [
        rf"{_FENCE}(?:{_TAGS})",
        rf"{_FENCE}<(?:tools|function|invoke)[>= ]\s{{0,20}}(?:[\[{{]|(?:name=.)?{tool})",
        rf"""{opening}(?:[^}}]{{0,80}}?|{arguments}[\s\S]{{0,120}}?){name}{tool}["']""",
        rf"""\A{opening}\s{{0,20}}{name}\w{{1,64}}["'],{arguments}""",  # It made the name up.
        rf"(?P<code>^{_FENCE} {{0,8}}[\[`]?(?:functions\.)?{tool}"
        r"""(?:\(\s{0,20}(?:[){"']|\w+\s?[=:])| ?\{\s{0,20}"))""",
    ]
    return re.compile("|".join(forms), re.MULTILINE)


def _safe_length(text: str, names: Collection[str], sent: int) -> int:
    """How much of the text can no longer turn out to be a call."""
    recent = max(sent, len(text) - MAX_OPENING)
    opening = _MAY_OPEN.search(text, recent)
    safe = opening.start() if opening else len(text)
    starts = [f"{prefix}{name}" for name in names for prefix in ("", "functions.")]
    for line in _LINE_START.finditer(text, recent, safe):
        rest = text[line.end() :]
        named = _OPEN_CALL.fullmatch(rest)
        if any(each.startswith(rest) for each in starts) or (named and named[1] in starts):
            return line.start()
    return safe


def _without_written_call(reply: AssistantMessage, names: tuple[str, ...]) -> AssistantMessage:
    """It made real calls too, so nothing needs correcting."""
    text = reply.text[: _call_start(reply.text, names)]
    return reply.model_copy(update={"text": text, "native": None})
