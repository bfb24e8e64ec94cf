"""Keys for finding duplicate sentences. Word order counts, and only listed words are dropped."""

import unicodedata
from dataclasses import dataclass

import regex

from memory.text.dates.words import WEEKDAYS
from memory.text.words import STOP_WORDS, terms

_TOKEN = regex.compile(r"\.?\d+(?:[.,:]\d+)*['\"”]?|[\p{L}\p{M}]+|!=|[^\s.,!'\"“”。]")
_SIGNED_WORD = regex.compile(
    r"""(?: [\p{L}\p{M}\p{N}\p{Sm}\p{Sc}\p{So}%‰\#] | !(?==)
        | (?<![\p{L}\p{N}.]) [-.] (?=[\p{Sc}.]?\d)        # -3, .5
        | (?<=\d) [-.,:/] (?=\d)                          # 3.5, 9:30
        | (?<=(?<![\w*'’])\p{L}{1,2}) [-*] (?![\w*])      # AB-, A*
    )+""",
    regex.VERBOSE,
)
_DAYS = {day.lower() + end: day.lower() for day in WEEKDAYS for end in ("", "s")}
_FILLERS = {"the", "a", "an", "our", "we", "is", "are"}
_FILLERS_BESIDE_A_DAY = {"on", "every", "each", "always"}
# These nouns say that something arrives, which leaves nothing for the verb to add.
_ARRIVALS = {"delivery": "delivery", "deliveries": "delivery"}
_ARRIVALS |= {"shipment": "shipment", "shipments": "shipment"}
_ARRIVING = {"come", "get", "receive", "have", "happen", "day", "when"}
_SYNONYMS = {"arrive": "come", "shut": "close", "begin": "start", "purchase": "buy"}
_SYNONYMS |= {"store": "shop", "enjoy": "like"}
_PARTICULAR = regex.compile(
    r"\P{L}.*|no|not|never|none|nor|neither|without|cannot|only|except|before|after|until|since"
    r"|was|were|will|used|if|or|my|his|her|their|your|more|less|over|under|last|next|other|once"
    r"|twice|half|dozen|hundred|thousand|one|two|three|four|five|six|seven|eight|nine|ten|eleven"
    r"|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty|first|second|third|noon|midnight"
    r"|(mon|tues|wednes|thurs|fri|satur|sun|week|to|yester)day|tomorrow|morning|afternoon|evening"
    r"|night|weekend|week|month|year|daily|weekly|monthly|yearly|spring|summer|autumn|winter|am|pm"
)


@dataclass(frozen=True, slots=True)
class SentenceKeys:
    """What two sentences are compared by.

    Attributes:
        gist: Sentences with the same one say the same.
        frame: Subject, ending, days, numbers, names and negations. With the same one, they may.
        opening: Where this is the same and the gist is not, the object differs.
        anchor: A search term that every sentence with this gist has.
    """

    gist: str
    frame: str
    opening: str
    anchor: str


def wording(text: str) -> str:
    """The words with their signs and symbols, and without case, spacing or other punctuation."""
    # Normalisation would make 102 of 10².
    spaced = regex.sub(r"(?<=\d)(?=\p{No})", " ", text)
    folded = regex.sub("[\u2010-\u2013\u2212]", "-", unicodedata.normalize("NFKC", spaced))
    return " ".join(_SIGNED_WORD.findall(folded.casefold()))


def exact_terms(text: str) -> set[str]:
    """The words that have a digit or a symbol. Any change to one changes its meaning."""
    return {word for word in wording(text).split() if regex.search(r"[^\p{L}\p{M}]", word)}


def sentence_keys(text: str) -> SentenceKeys:
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    tokens = _TOKEN.findall(regex.sub(r"n't\b", " not", text))
    words = [_normalize_word(token) for token in tokens]
    # The A of "Plan A" is no article.
    names = {w for t, w in zip(tokens[1:], words[1:], strict=True) if t[0].isupper()}
    days = [word for word in words if word in _DAYS]
    day = days[0] if len(days) == 1 else ""  # One day means the same wherever it stands.
    empty = _FILLERS | (_FILLERS_BESIDE_A_DAY if day else set())
    if day and _ARRIVALS.keys() & words:
        empty = empty | _ARRIVING
    empty = (empty - names) | {day}
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word not in empty and (before, word) != ("come", "in")
    ]
    particulars = [word for word in kept if word in names or _PARTICULAR.fullmatch(word)]
    fixed = (word for word in kept if word not in _SYNONYMS.values())
    return SentenceKeys(
        gist=" ".join([*kept, "/", day]),
        frame=" ".join([*kept[:1], *([day] if day else kept[-1:]), "/", *particulars]),
        opening=" ".join([word for word in words if word not in ("the", "a", "an", "our")][:2]),
        anchor=next((term for word in fixed for term in terms(word)), ""),
    )


def _normalize_word(token: str) -> str:
    word = token.casefold()
    if known := _DAYS.get(word) or _ARRIVALS.get(word):
        return known
    # Adams is not the plural of Adam.
    if token.islower() and len(word) > 3 and word not in STOP_WORDS and word != "always":
        word = regex.sub(r"(?<![su])s$", "", regex.sub(r"(?<=..)ies$", "y", word))
    return _SYNONYMS.get(word, word) if token.islower() else word
