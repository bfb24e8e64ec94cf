"""The schema of a model's extraction reply, and the checks on it that need no database."""

import re
import unicodedata
from datetime import date, datetime, time, tzinfo

from pydantic import BaseModel, ConfigDict, Field

from memory.text.dates.mentions import told_dates
from memory.text.equivalence import exact_terms, wording

MAX_FACTS = 20
MAX_NAMES = 8  # Entities, or links, of one fact.
MAX_FACT_LENGTH = 500
MIN_WORD_OVERLAP = 0.75  # The share of a text's words that another must have, to be about it.

_PLEASANTRY = re.compile(
    r"(?:(?:hi|hello|hey|good (?:morning|afternoon|evening)|thanks?|you|cheers|ok|okay|great|bye"
    r"|please|there|help|go on) ?)*"
)
_BARE_REPLY = re.compile(r"(?:yes|yeah|yep|no|nope|sure)(?: please| thanks)?")
_QUESTION = re.compile(
    r"(?:what|which|who|when|where|why|how|is|are|was|were|do|does|did|can|could)\b[^.,;:!?]*\??"
)
_TELLING = re.compile(r"\b(?:remember|note|know|that|because|since|now|my)\b")
_LOOP = re.compile(r"(\b[^\W\d].{0,60}? )\1{3}|([^\W\d]{1,20}?)\2{7}")
_REPLY_SYNTAX = re.compile(
    r"""["']\w+["']\s*:\s*["'\[{\d]|"\s*:\s*["\[{]|[{\[]\s*\\?"|"\s*[}\]]|}\s*[,\]}]|[{}]\s*$"""
    r"|```|</?think>|<\|"
)


class FoundEntity(BaseModel):
    name: str = Field(description="As it is written in the fact")
    label: str = Field("", description="Its type, such as PERSON, PLACE or ORGANISATION")


class FoundLink(BaseModel):
    source: str = Field(description="The name of one of the fact's entities")
    relation: str = Field(description="Such as SUPPLIES or WORKS_AT")
    target: str


class FoundFact(BaseModel):
    # A small model leaves out whatever its schema allows it to. A reply without them is still read.
    model_config = ConfigDict(
        json_schema_extra={"required": ["content", "quote", "label", "importance"]}
    )

    content: str = Field(description="One short sentence that stands alone")
    quote: str = Field(description="The words of the message that state it, copied exactly")
    label: str = ""
    importance: float = Field(5, description="From 1, trivial, to 10, vital")
    key: str = Field("", description="Only for what has one value at a time, as milk.supplier")
    since: str = Field(
        "",
        description="When it happened or began, if the message says: YYYY-MM-DD, or the "
        "message's own relative words, such as yesterday",
    )
    supersedes: str = Field("", description="The known fact that this makes untrue")
    entities: list[FoundEntity] = []
    links: list[FoundLink] = []


class Findings(BaseModel):
    facts: list[FoundFact]


def plain(text: str) -> str:
    """The words alone: no case, punctuation or odd spacing."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in folded)
    return " ".join("".join(kept).split())


def mentions(text: str, words: str) -> bool:
    """Whether a text holds these words whole. Scripts with no spaces have no edges to check."""
    edge = "[a-z0-9]"
    wanted = plain(words)
    start = f"(?<!{edge})" if re.match(edge, wanted) else ""
    end = f"(?!{edge})" if re.match(edge, wanted[-1:]) else ""
    return bool(wanted and re.search(f"{start}{re.escape(wanted)}{end}", plain(text)))


def stems(text: str) -> set[str]:
    """Rough beginnings of words, and pairs of characters in scripts that have no spaces."""
    found: set[str] = set()
    for word in plain(text).split():
        if max(word) >= "\u0e00":
            found |= {word[at : at + 2] for at in range(max(len(word) - 1, 1))}
        elif len(word) > 2 or word.isdigit():
            found.add(word[:4].removesuffix("s"))
    return found - {"the", "and", "our", "that", "are", "wa", "for", "with"}


def covers(text: str, words: str) -> bool:
    wanted, held = (stems(each) | exact_terms(each) for each in (words, text))
    return bool(wanted) and len(wanted & held) >= MIN_WORD_OVERLAP * len(wanted)


def is_repetitive(text: str) -> bool:
    """Whether it is the output of a model that is stuck in a loop."""
    words = plain(text).split()
    few_distinct = len(words) > 12 and len(set(words)) * 3 < len(words)
    return few_distinct or bool(_LOOP.search(" ".join([*words, ""])))


def is_garbled(content: str, message: str) -> bool:
    """Whether it loops, or holds JSON or markup that the person did not write."""
    leaked = any(each.strip() not in message for each in _REPLY_SYNTAX.findall(content))
    return leaked or is_repetitive(content)


def is_pleasantry(message: str) -> bool:
    return bool(_PLEASANTRY.fullmatch(plain(message)))


def states_nothing(message: str, *, asked: str = "") -> bool:
    """True only where it is plain: a pleasantry, or a short question. `asked` came before it."""
    words = plain(message)
    if is_pleasantry(message):
        return True
    if _BARE_REPLY.fullmatch(words):
        return not asked
    short = len(words.split()) <= 10 and not _TELLING.search(words)
    return short and bool(_QUESTION.fullmatch(message.strip().lower()))


def supported_facts(findings: Findings, message: str, *, asked: str = "") -> list[FoundFact]:
    """Distinct facts that quote the message and share words with their quote, up to the limit."""
    kept: dict[str, FoundFact] = {}
    for fact in findings.facts[: 50 * MAX_FACTS]:
        words = wording(fact.content)
        if (
            words in kept
            or len(fact.content) > MAX_FACT_LENGTH
            or is_garbled(fact.content, message)
        ):
            continue
        if stems(fact.content) & stems(f"{fact.quote} {asked}") and mentions(message, fact.quote):
            kept[words] = fact
        if len(kept) == MAX_FACTS:
            break
    return list(kept.values())


def start_time(fact: FoundFact, said_at: datetime, zone: tzinfo) -> datetime:
    """When it became true. Relative words count from when they were said, never from today."""
    today = said_at.astimezone(zone).date()
    try:
        day = date.fromisoformat(fact.since.strip()[:10])
    except ValueError:
        spans = told_dates(fact.since or fact.quote, today)
        day = spans[0][0] if len(spans) == 1 else today
    if day == today or not 1900 <= day.year <= 2200:
        return said_at
    return datetime.combine(day, time(), zone)


def append_dates(content: str, said_on: date) -> str:
    """A fact is read on other days, so a "yesterday" that is left in it gets its date."""
    days = [str(a) if a == b else f"{a} to {b}" for a, b in told_dates(content, said_on)]
    return f"{content} ({', '.join(days)})" if days else content
