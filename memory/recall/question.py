"""Parses a question into its terms, dates and names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import regex

from memory.index.keys import name_term
from memory.text.dates.mentions import named_dates, told_dates
from memory.text.dates.periods import Span
from memory.text.dates.words import MONTHS
from memory.text.languages import LANGUAGES, foreign_stem, language_of, stop_words
from memory.text.words import MAX_NAME_UNITS, STOP_WORDS, fold_text, is_particle, terms, units

MAX_TERMS, MAX_UNITS, MAX_SPANS = 48, 120, 32

ASKS_WHEN = re.compile(
    r"^\W*when\b|\bhow long\b|\b(what|which) (year|month|week|day|date|time)\b"
    r"|\bhow many (days|weeks|months|years)\b",
    re.I,
)
ASKS_NAME = re.compile(r"\b(where|which|who|names?)\b", re.I)
ASKS_ANSWER = re.compile(
    r"\b(you(?:'ve| have| had)? (?:\w+ly |just )?(?:said|told|gave|given|wrote|sent|showed|\w+ed)"
    r"|did you|your (?:\w+ )?(?:answer|advice|suggestion|recommendation|list|plan|idea)s?"
    r"|hast du|dijiste|recomendaste|as-tu|tu m'as)\b",
    re.I,
)
ASKS_ADVICE = re.compile(
    r"\b(recommend|suggest|advi[sc]e|should (?:i|we)|ideas?|tips?|best|good|options|help me)", re.I
)
ASKS_OVERVIEW = re.compile(r"\b(summar(y|ies|i[sz]e)|sum up|recap|overview|catch me up)\b", re.I)
PLEASANTRIES = frozenset(
    terms(
        "hello hi hey bye goodbye thanks thank cheers please sorry ok okay yes yeah sure well good "
        "great nice fine cool lovely morning afternoon evening night see later meet help "
        "hiya hallo guten tag morgen abend danke hola buenos buenas dias tardes gracias bonjour "
        "salut merci"
    )
)
_COURTESY = re.compile(
    r"\b(?:how(?:['’]s| is| are) (?:it|you|things)(?: going| doing)?(?: today)?|a lot|much|again"
    r"|wie geht(?:['’]?s| es)(?: dir| ihnen)?|como estas?|que tal|(?:comment )?ca va|beaucoup)\b"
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
        meaning: The text to embed. A speaker is "I" in it, as in what they said. Their name
            would match every greeting.
        people: The speakers that it names, in order.
        subject: Its terms that say what it is about.
        singular: Its terms of which one match is enough.
        variants: Its words' stems in other languages, each with the term that it stands for.
        is_foreign: It is in German, Spanish or French.
        writes_day: It gives a day by its date, and not as "today" does.
        asks_answer: It asks what the agent said.
    """

    meaning: str
    terms: tuple[str, ...]
    people: tuple[str, ...]
    spans: tuple[Span, ...]
    subject: frozenset[str]
    singular: frozenset[str]
    asks_when: bool
    asks_name: bool
    writes_day: bool
    asks_answer: bool
    asks_advice: bool
    variants: Mapping[str, str]
    is_foreign: bool

    @property
    def recounts(self) -> bool:
        """It asks only what was said, as in "What did we discuss yesterday?"."""
        return not self.subject and not REPORTING_VERBS.isdisjoint(self.terms)


def is_small_talk(text: str) -> bool:
    """A greeting, thanks or a bare yes, for which there is nothing to look up."""
    return PLEASANTRIES.issuperset(terms(_COURTESY.sub("", fold_text(text))))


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
    forms = {name: _form_in(undated, name) for name in speakers}
    people = sorted(filter(forms.get, forms), key=lambda name: find_name(forms[name], undated))
    written = sorted((forms[name] for name in people), key=len, reverse=True)
    name = re.compile(rf"\b(?:{'|'.join(map(re.escape, written)) or '(?!)'})\b(['’]s)?", re.I)
    language, rest = language_of(text), name.sub("", undated)
    if language and language in LANGUAGES:
        rest = " ".join(word for word in units(rest) if word not in stop_words(language))
    wanted, meaning = terms(rest), name.sub(lambda found: "my" if found[1] else "I", text)
    if not wanted:  # "Who is Ana?" has nothing but the name.
        wanted, meaning = terms(undated) or terms(text), text
    singular = {term for word in _SINGULAR.findall(undated) for term in terms(word)}
    if (text.isupper() and " " in text) or language == "de":  # German capitalises every noun.
        singular = {term for term in singular if any(map(str.isdigit, term))}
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
        writes_day=any(a == b for a, b in {*spans}.difference(told_dates(text, today))),
        asks_answer=bool(ASKS_ANSWER.search(text)),
        asks_advice=bool(ASKS_ADVICE.search(text)),
        variants=_variants(rest, language, distinct),
        is_foreign=language in LANGUAGES,
    )


def _form_in(text: str, name: str) -> str:
    """The name or its first word, whichever the text has. "The" does not name The Baker."""
    first = name.split()[0]
    forms = [name, first] if first in text and fold_text(first) not in STOP_WORDS else [name]
    return next((form for form in forms if find_name(form, text) >= 0), "")


def _variants(text: str, language: str | None, wanted: Sequence[str]) -> dict[str, str]:
    """A word or two may be in any language, and so has a stem in each."""
    languages = [each for each in LANGUAGES if language in (each, None)]
    words = units(text)[:MAX_UNITS] if languages else []
    return {
        foreign_stem(word, each): term
        for word in words
        for term in terms(word)
        if term in wanted and word.isascii()
        for each in languages
    }
