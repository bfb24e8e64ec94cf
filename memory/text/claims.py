"""Tells, by words alone, whether a text restates a sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from memory.text.dates.words import WEEKDAYS
from memory.text.words import terms

MIN_SHARE = 0.6  # Of a claim's keywords, in a sentence that adds none of its own.

_SENTENCE = re.compile(r"(?:[^.!?。！？؟\n]|\.(?=\w))+[.!?。！？؟]*")
_CLAUSE_BREAK = re.compile(r"[,;:]|\b(?:and|but|so|because)\b", re.I)
_QUESTION = re.compile(r"^\W*(?:who|what|which|when|where|why|how)\b|[?？؟]$", re.I)
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|nicht|keine?|nunca|pas|jamais)\b|n['’]t", re.I)
_WORD = re.compile(r"\w+")
_ENDING = re.compile(r"(?<=[a-z]{4})(?:i?eri?|i)$")  # The stemmer keeps "supplier" from "supply".


def _stems(text: str) -> frozenset[str]:
    return frozenset(_ENDING.sub("", term) for term in terms(text))


# These frame a statement, and are no part of it.
_FRAMING = _stems(
    "remember forget note noted please user person also actually hi hello thanks yes ok okay im ive"
)
_LIGHT_VERBS = _stems("get got buy bought use come bring order take go")
_WEEKDAYS = _stems(" ".join(WEEKDAYS))


def keywords(text: str) -> frozenset[str]:
    return _stems(text) - _FRAMING


def particulars(sentence: str) -> frozenset[str]:
    """The keywords of its names, numbers and days, which no paraphrase changes."""
    words = enumerate(_WORD.findall(sentence))
    marked = " ".join(x for at, x in words if x[0].isdigit() or (at and x[0].isupper()))
    return keywords(marked) | (keywords(sentence) & _WEEKDAYS)


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def statements(text: str) -> list[str]:
    return [each for each in _SENTENCE.findall(text) if not _QUESTION.search(each)]


@dataclass(frozen=True)
class Sentence:
    """The keywords of a sentence, of each of its clauses, and of it with the one before."""

    words: frozenset[str]
    clauses: tuple[frozenset[str], ...]
    in_context: frozenset[str]
    asks: bool


def sentences(text: str) -> Iterator[Sentence]:
    found = [(each, keywords(each)) for each in _SENTENCE.findall(text)]
    for (_, before), (sentence, words) in pairwise([("", frozenset[str]()), *found]):
        clauses = tuple(map(keywords, _CLAUSE_BREAK.split(sentence)))
        yield Sentence(words, clauses, before | words, bool(_QUESTION.search(sentence)))


@dataclass(frozen=True)
class Claim:
    """What one sentence states."""

    words: frozenset[str]
    particulars: frozenset[str]

    @classmethod
    def of(cls, sentence: str) -> Self:
        return cls(keywords(sentence), particulars(sentence))

    @property
    def anchor(self) -> str:
        """A keyword that every restatement has."""
        return max(sorted(self.particulars or self.words), key=len)

    def as_told_in(self, message: str) -> Self:
        """Without the words that a model added in making a fact of this message."""
        told = keywords(message)
        return type(self)(self.words & told, self.particulars & told)

    def is_in(self, sentence: Sentence) -> bool:
        """A sentence with another name, number or object states something else."""
        if len(self.words) == 1:  # A word alone is a topic, unless it is all that a clause says.
            return self.words in sentence.clauses and not sentence.asks
        if self.words <= (sentence.in_context if len(self.words) > 2 else sentence.words):
            return True
        return bool(self.particulars) and any(
            self.particulars <= clause
            and clause - _LIGHT_VERBS <= self.words
            and len(clause & self.words) >= MIN_SHARE * len(self.words)
            for clause in sentence.clauses
        )
