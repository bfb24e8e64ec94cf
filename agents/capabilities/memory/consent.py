"""`remember` and `set_reminder` need no approval only when the person's own words ask for them.

Otherwise text planted in a tool's result, a document or a memory could write through the model.
"""

import re

from agents.kernel.history import turn_starts
from agents.kernel.messages import ToolCall
from agents.kernel.pauses import Change, Preview
from agents.kernel.phases import Turn
from memory.extraction.findings import stems

SAME_WORDS = 0.75  # The share of a text's words that another must have, to be about it.
MESSAGES_READ = 3  # A request may be spread over a few: "Remind me." "When?" "At nine."

_ASKS = re.compile(
    r"\b(?:remember|remind|memori[sz]e|note|in mind|forget|recuerd|record[aá]|olvid|anota|lembr"
    r"|esque[cç]|rappel|souviens|souvenez|retiens|oubli|erinner|merk|vergiss)"
    r"|记住|記住|提醒|覚えて|リマインド",
    re.IGNORECASE,
)
# Each tool's argument that says what is written, and the words on its card.
_WRITES = {"remember": ("fact", "Remember this"), "set_reminder": ("task", "Set this reminder")}


def covers(text: str, words: str) -> bool:
    wanted = stems(words)
    return bool(wanted) and len(wanted & stems(text)) >= SAME_WORDS * len(wanted)


def unasked(turn: Turn, call: ToolCall) -> Preview | None:
    """The approval that a call needs, if the person did not ask for it."""
    if call.name not in _WRITES:
        return None
    argument, summary = _WRITES[call.name]
    asked = turn.tools[call.name].signature.bind(call, ())
    said = _latest_words(turn, call.name)
    if _ASKS.search(said) and covers(said, asked[argument]):
        return None
    changes = [
        Change(label=name.replace("_", " ").capitalize(), before=None, after=str(value))
        for name, value in asked.items()
        if value
    ]
    return Preview(summary=summary, changes=tuple(changes))


def _latest_words(turn: Turn, tool_name: str) -> str:
    """This message, and those just before it that the tool has not served yet."""
    messages, starts = turn.messages, turn_starts(turn.messages)
    served = [
        at
        for at, each in enumerate(messages[: starts[-1]])
        if each.role == "tool" and each.tool_name == tool_name and not each.is_error
    ]
    unserved = [messages[at] for at in starts[-MESSAGES_READ:] if at > max(served, default=-1)]
    return "\n".join(each.text for each in unserved if each.role == "user")
