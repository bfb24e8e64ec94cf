"""`remember` and `set_reminder` need no approval only when the person's own words ask for them.

Otherwise text planted in a tool's result, a document or a memory could write through the model.
"""

import re

from agents.kernel.history import turn_starts
from agents.kernel.messages import ToolCall
from agents.kernel.pauses import Change, Preview
from agents.kernel.phases import Turn
from memory.extraction.findings import stems
from memory.text.equivalence import exact_terms

MAX_MESSAGES = 3  # A request may be spread over a few: "Remind me." "When?" "At nine."

# An order, and not "Do you remember...?" or "Remind me what...".
_REQUEST = re.compile(
    r"(?<!do you )(?<!did you )(?<!n't you )(?<!\bi )\b(?:remember|remind|reminder|memori[sz]e"
    r"|note that|a note|in mind|(?:not|n['’]t|never) forget|recu[eé]rda(?:me)?|no olvides|anota"
    r"|lembre|rappelle|souviens-toi|retiens|erinnere|merke?|vergiss nicht)\b"
    r"(?!(?:[ -](?:me|us|moi|mich|dir))?,? (?:wh(?:at|en|ere|ich|o|y|ether)|how|if|of|qué|si|ob)\b)"
    r"|记住|記住|提醒我|覚えておいて|リマインドして",
    re.IGNORECASE,
)
_NEGATE = re.compile(r"\b(?:no|not|never|cannot|nicht|keine?|nunca|pas|jamais|não)\b|n['’]t", re.I)
_RECURRENCE = re.compile(
    r"\b(?:every|each|\w+ly|weekdays|\w+days|jede[nrs]?|\w+lich|cada|tod[oa]s|chaque|tous)\b|每|毎",
    re.IGNORECASE,
)
# What a model may add in putting the person's words into a sentence.
_FILLER = stems("person user they their them his her she has have does its this should will")
# Each tool's argument that says what is written, and the words on its card.
_WRITES = {"remember": ("fact", "Remember this"), "set_reminder": ("task", "Set this reminder")}


def require_consent(turn: Turn, call: ToolCall, *, dictated: bool = False) -> Preview | None:
    """The approval that a call needs, unless the person asked for it.

    A `dictated` message is a playbook's, so it never counts as their request.
    """
    if call.name not in _WRITES:
        return None
    argument, summary = _WRITES[call.name]
    arguments = turn.tools[call.name].signature.bind(call, ())
    said = "" if dictated else _recent_user_text(turn, call.name)
    repeat_requested = arguments.get("repeat") in (None, "once") or _RECURRENCE.search(said)
    if _REQUEST.search(said) and _adds_nothing(arguments[argument], said) and repeat_requested:
        return None
    changes = [
        Change(label=name.replace("_", " ").capitalize(), before=None, after=str(value))
        for name, value in arguments.items()
        if value
    ]
    return Preview(summary=summary, changes=tuple(changes))


def _adds_nothing(written: str, said: str) -> bool:
    """No word, number, sign or "not" that the person left out."""
    return (
        stems(written) - _FILLER <= stems(said)
        and exact_terms(written) <= exact_terms(said)
        and bool(_NEGATE.search(written)) <= bool(_NEGATE.search(_REQUEST.sub("", said)))
    )


def _recent_user_text(turn: Turn, tool_name: str) -> str:
    """This message, and those just before it that the tool has not served yet."""
    messages, starts = turn.messages, turn_starts(turn.messages)
    served = [
        at
        for at, each in enumerate(messages[: starts[-1]])
        if each.role == "tool" and each.tool_name == tool_name and not each.is_error
    ]
    unserved = [messages[at] for at in starts[-MAX_MESSAGES:] if at > max(served, default=-1)]
    return "\n".join(each.text for each in unserved if each.role == "user")
