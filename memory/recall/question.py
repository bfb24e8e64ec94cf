"""Parses a question into its terms, dates and names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import regex

from memory.index.keys import name_term
from memory.text.dates.mentions import named_dates
from memory.text.dates.periods import Span
from memory.text.dates.words import MONTHS
from memory.text.words import MAX_NAME_UNITS, STOP_WORDS, is_particle, terms, units

MAX_TERMS, MAX_UNITS, MAX_SPANS = 48, 120, 32

ASKS_WHEN = re.compile(
    r"^\W*when\b|\bhow long\b|\b(what|which) (year|month|week|day|date|time)\b"
    r"|\bhow many (days|weeks|months|years)\b",
    re.I,
)
ASKS_NAME = re.compile(r"\b(where|which|who|names?)\b", re.I)
ASKS_OVERVIEW = re.compile(r"\b(summar(y|ies|i[sz]e)|sum up|recap|overview|catch me up)\b", re.I)
PLEASANTRIES = frozenset(
    terms(
        "hello hi hey bye goodbye thanks thank cheers please sorry ok okay yes yeah sure well good "
        "great nice fine cool lovely morning afternoon evening night see later meet help"
    )
)
REPORTING_VERBS = frozenset(terms("say said tell told talk discuss mention know remember happen"))
# Codes, initials and names in mid-sentence: rare in the language, however small the tenant.
_SINGULAR = regex.compile(
    r"\b(?=\w{0,40}\d)\w{4,}|\b\p{Lu}{3,}\b|(?<=[\p{Ll},] )\p{Lu}\p{L}{2,}|\w{16,}"
)
_FOREIGN = regex.compile(r"[\p{Han}\p{Katakana}ー]{2}|(?=.*[^\p{Latin}\p{Common}])\w{5,}")


@dataclass(frozen=True)
class Question:
    """A parsed question.

    Attributes:
        meaning: The text to embed. A speaker's name in it would match every greeting.
        people: The speakers that it names, in order.
        subject: Its terms that say what it is about.
        singular: Its terms of which one match is enough.
    """

    meaning: str
    terms: tuple[str, ...]
    people: tuple[str, ...]
    spans: tuple[Span, ...]
    subject: frozenset[str]
    singular: frozenset[str]
    asks_when: bool
    asks_name: bool

    @property
    def recounts(self) -> bool:
        """It asks only what was said, as in "What did we discuss yesterday?"."""
        return not self.subject and not REPORTING_VERBS.isdisjoint(self.terms)


def possible_names(text: str) -> list[str]:
    words = units(text)[:MAX_UNITS]
    runs = (words[at : at + n + 1] for at in range(len(words)) for n in range(MAX_NAME_UNITS))
    return list(dict.fromkeys(map(name_term, runs)))


def find_name(name: str, text: str) -> int:
    """A name's position in a text, or -1. "Will" and "May" are names only when capitalised."""
    words = " ".join(units(name))
    if not words or (
        (words in STOP_WORDS or words in MONTHS) and (name not in text or name.islower())
    ):
        return -1
    return f" {' '.join(units(text))} ".find(f" {words} ")


def parse_question(text: str, speakers: Sequence[str], today: date) -> Question:
    spans, undated = named_dates(text, today)
    places = {name: find_name(name, undated) for name in speakers}
    people = sorted((name for name in places if places[name] >= 0), key=lambda name: places[name])
    names = "|".join(map(re.escape, sorted(people, key=len, reverse=True))) or "(?!)"
    name = re.compile(rf"\b(?:{names})\b(?:['’]s)?", re.I)
    wanted, meaning = terms(name.sub("", undated)), " ".join(name.sub("", text).split())
    if not wanted:  # "Who is Ana?" has nothing but the name.
        wanted, meaning = terms(undated) or terms(text), text
    singular = {term for word in _SINGULAR.findall(undated) for term in terms(word)}
    singular = set() if text.isupper() and " " in text else singular
    singular |= {term for term in wanted if _FOREIGN.fullmatch(term)}
    distinct = list(dict.fromkeys(wanted))
    if len(distinct) > MAX_TERMS:
        distinct = sorted(distinct, key=lambda t: (t not in singular, -len(t)))[:MAX_TERMS]
    subject = {term for term in distinct if not is_particle(term)} - PLEASANTRIES - REPORTING_VERBS
    return Question(
        meaning=meaning,
        terms=tuple(distinct),
        people=tuple(people),
        spans=tuple(span for span in spans[:MAX_SPANS] if 1000 <= span[0].year <= 9000),
        subject=frozenset(subject),
        singular=frozenset(singular & subject),
        asks_when=bool(ASKS_WHEN.search(text)),
        asks_name=bool(ASKS_NAME.search(text)),
    )
