"""Tags facts that describe a problem, a danger or displeasure."""

import re

from memory.consolidation.model_calls import ask_each, batch_size
from memory.consolidation.phase import NEGATIVE, Batches, Context, metadata_with
from memory.consolidation.proposals import Update
from memory.extraction.findings import mentions
from memory.models import Kind
from memory.text.languages import LANGUAGES, language_of

TASK = (
    "For each item that tells of a problem, a danger or somebody's displeasure, answer with the "
    "few words that show it, copied exactly."
)
_TROUBLE = re.compile(
    r"\b(?:(?:is|are|was|were|been|came|comes?|arrive[ds]?|often|always) late|delay(?:ed|s)?"
    r"|damaged|broken?|faulty|fail(?:ed|s|ing|ures?)|complain(?:ed|s|ts?)|angry|upset|unhappy"
    r"|frustrated|disappointed|worried|unreliable|overdue|overcharged|unpaid|stolen|theft|fraud"
    r"|spoil(?:ed|t)|mouldy|leak(?:s|ed|ing)|unsafe|dangerous|allerg(?:y|ies|ic)|disputed?"
    r"|problems?|terrible|awful)\b"
)
_HINT = re.compile(
    r"\b(?:no|not|never|but|again|too|only|still|off|down|out|short|bad|poor|slow|wrong|worse|worst"
    r"|sick|ill|hurt|lost|los[ei]\w*|miss\w*|stop\w*|hat(?:e|ed|es)|owe[sd]?|cannot|refus\w+|afraid"
    r"|(?:dis|mis|un|over)\w{4,}|\w+less)\b|n['’]t\b"
)
_DENIED = re.compile(r"(?:\b(?:no|not|never|without|nothing|nobody)|n['’]t)(?: \w+){0,2} $")


def tag_risk(context: Context) -> Batches:
    for facts in context.unseen(context.active.filter(kind=Kind.FACT), size=batch_size(context)):
        troubled = {fact for fact in facts if _tells_of_trouble(fact.content.lower())}
        doubtful = [x for x in facts if x not in troubled and _may_be_trouble(x.content)]
        quotes = ask_each(context, TASK, doubtful)
        troubled |= {f for f in facts if any(mentions(f.content, q) for q in quotes.get(f.pk, ()))}
        # An edit inherits the mark of the words that it replaced.
        yield [
            Update(
                fact,
                {"metadata": metadata_with(fact, NEGATIVE, fact in troubled)},
                reason="It tells of trouble." if fact in troubled else "The trouble is over.",
            )
            for fact in facts
            if (fact in troubled) != (NEGATIVE in fact.metadata)
        ]


def _may_be_trouble(text: str) -> bool:
    """A call for every person's every fact would take hours. The hints are English."""
    return bool(_HINT.search(text.lower())) or not text.isascii() or language_of(text) in LANGUAGES


def _tells_of_trouble(text: str) -> bool:
    return any(
        not _DENIED.search(text[max(0, found.start() - 60) : found.start()])
        for found in _TROUBLE.finditer(text)
    )
