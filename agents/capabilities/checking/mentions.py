"""Finds where a text names a subject, a measure or a period."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from agents.capabilities.checking import cues
from agents.capabilities.checking.cues import fold
from agents.capabilities.checking.evidence import Evidence
from agents.capabilities.checking.numerals import WINDOW, Numeral
from agents.capabilities.checking.periods import Calendar, Period

Dimension = Literal["subject", "measure", "period"]
DIMENSIONS: tuple[Dimension, ...] = ("subject", "measure", "period")
WHOLE = ""  # The subject that "the shop" or "in total" names.

_WORD = re.compile(r"[^\W_]+")
_HOUR_NAME = re.compile(r"(\d\d):00\b")
_Found = tuple[int, int, set[Any]]


@dataclass(frozen=True)
class Mention:
    """Words that name something.

    Attributes:
        meanings: The names, measures or periods that they may mean. None if that is unknown.
        is_reference: They follow a word such as "than".
        is_loose: They have other senses too.
    """

    dimension: Dimension
    start: int
    end: int
    meanings: frozenset[Any]
    is_reference: bool = False
    is_loose: bool = False


class Vocabulary:
    """The subjects, measures and periods that an answer to these results may name."""

    def __init__(self, evidence: Evidence) -> None:
        bindings = evidence.bindings
        self.calendar = Calendar(evidence.today, {x.period for x in bindings if x.period})
        self.subjects = {name for each in bindings for name in each.names}
        self._names, self._hours = defaultdict[str, set[str]](set), dict[int, str]()
        for name in self.subjects.union(*(each.groups for each in bindings)):
            if hour := _HOUR_NAME.match(name):
                self._hours[int(hour[1])] = name
            else:
                for word in name_words(name):
                    self._names[word].add(name)
        self._loose, _ = _phrase_table((("", tuple(evidence.keys.loose)),))
        own = {x.measure: (x.measure.replace("_", " "),) for x in bindings if x.measure}
        measures = evidence.keys.measures or own
        self._phrases, self._measures = _phrase_table(
            tuple((name, tuple(phrases)) for name, phrases in sorted(measures.items()))
        )

    def find(self, written: str, figures: Sequence[Numeral] = ()) -> tuple[str, list[Mention]]:
        """The folded text, with `#` for its figures, and its mentions in order."""
        letters = list(fold(written))
        for each in figures:
            letters[each.start : each.end] = "#" * (each.end - each.start)
        text, taken, mentions = "".join(letters), bytearray(len(letters)), []
        names = list(self._find_names(text))
        long = [each for each in names if " " in text[each[0] : each[1]]]
        searches: tuple[tuple[Dimension, Any], ...] = (
            ("subject", long),
            ("subject", self._find_hours(text)),
            ("period", self.calendar.find(text, written)),
            ("measure", self._find_measures(text)),
            ("subject", names),
            ("subject", ((*x.span(), {WHOLE}) for x in cues.WHOLE.finditer(text))),
            ("subject", _find_unnamed(text, names)),
        )
        for dimension, found in searches:
            for start, end, meanings in found:
                if any(taken[start:end]):
                    continue
                taken[start:end] = b"\1" * (end - start)
                before = text[max(0, start - WINDOW) : start]
                if dimension != "period" and cues.EXCLUDED.search(before):
                    continue
                if dimension == "period":
                    self._open_ends(meanings, before)
                is_reference = bool(cues.REFERENCE.search(before))
                loose = dimension == "measure" and self._loose.match(text, start)
                is_loose = bool(loose and loose.end() == end)
                mentions.append(
                    Mention(dimension, start, end, frozenset(meanings), is_reference, is_loose)
                )
        return text, sorted(mentions, key=lambda each: each.start)

    def _open_ends(self, periods: set[Period], before: str) -> None:
        """A period "since 3 May" runs to today. One "until 3 May" is unknown."""
        by_weekday = any(each.weekday is not None for each in periods)
        since = cues.SINCE.search(before)
        is_day = all(each.days == 1 for each in periods)
        if (since and by_weekday) or (cues.OPEN_ENDED.search(before) and (is_day or by_weekday)):
            periods.clear()
        elif since:
            periods.update([Period(each.start, self.calendar.last_day) for each in periods])

    def _find_names(self, text: str) -> Iterator[_Found]:
        """Runs of words that some name has all of: "oat milk" is one product, "milk" several."""
        run, names = list[re.Match[str]](), set[str]()
        for word in _WORD.finditer(text):
            own = self._names.get(_singular(word[0]), set())
            if run and text[run[-1].end() : word.start()] in (" ", "-") and names & own:
                run.append(word)
                names = names & own
                continue
            yield from _named_by(run, names)
            run, names = [word] if own else [], own
        yield from _named_by(run, names)

    def _find_hours(self, text: str) -> Iterator[_Found]:
        for found in cues.HOUR.finditer(text) if self._hours else ():
            if found["clock"] is None:
                continue
            first = int(found["hour"])
            halves = {"a": [first % 12], "p": [first % 12 + 12]}
            starts = halves.get((found["half"] or " ")[0], [first, first + 12])
            length = (int(found["end"]) - first) % 12 if found["end"] else 1
            names = {self._hours.get(x) for start in starts for x in range(start, start + length)}
            yield *found.span(), names - {None}

    def _find_measures(self, text: str) -> Iterator[_Found]:
        for found in self._phrases.finditer(text):
            yield *found.span(), self._measures[(found.lastindex or 1) - 1]


@lru_cache(maxsize=4096)
def name_words(name: str) -> frozenset[str]:
    return frozenset(map(_singular, _WORD.findall(fold(name))))


def _singular(word: str) -> str:
    """Only so far that a word and its plural come out the same."""
    return word if len(word) < 4 else re.sub(r"(?:ies|y|ves|f|es|e|s)$", "", word)


def _find_unnamed(text: str, names: list[_Found]) -> Iterator[_Found]:
    """Words such as "the runner-up", unless a name beside them says which it is."""
    for found in cues.ANOTHER.finditer(text):
        at = bisect_left(names, found.start(), key=lambda each: each[0])
        gaps = [(end, found.start()) for _, end, _ in names[max(0, at - 1) : at]]
        gaps += [(found.end(), start) for start, _, _ in names[at : at + 1]]
        if not any(cues.APPOSITION.fullmatch(text, *gap) for gap in gaps):
            yield *found.span(), set()


def _named_by(run: list[re.Match[str]], names: set[str]) -> Iterator[_Found]:
    words = {_singular(each[0]) for each in run}
    typed = {name for name in names if name.islower()}  # A call's "milk" may be any milk.
    exact = {x for x in names - typed if words >= set(filter(str.isalpha, name_words(x)))}
    telling = (x[0].isalpha() and len(x[0]) > 2 and x[0] not in cues.COMMON_WORDS for x in run)
    if run and (any(telling) or (exact and run[1:])):
        yield run[0].start(), run[-1].end(), exact | typed if exact else names


@lru_cache(maxsize=64)
def _phrase_table(
    measures: tuple[tuple[str, tuple[str, ...]], ...],
) -> tuple[re.Pattern[str], list[set[str]]]:
    """A pattern with a group for each phrase, the longest first, and the measures of each."""
    meanings = defaultdict[str, set[str]](set)
    for measure, phrases in measures:
        for phrase in phrases:
            meanings[phrase].add(measure)
    for phrase, own in meanings.items():
        own.update(meanings.get(f"{phrase.rstrip('*')}*", ()), meanings.get(phrase.rstrip("*"), ()))
    ordered = sorted(meanings, key=lambda each: len(each.strip("# *")), reverse=True)
    groups = "|".join(f"{_phrase_pattern(each)}()" for each in ordered) or "(?!)"
    return re.compile(rf"(?<!\w)(?:{groups})(?!\w)"), [meanings[each] for each in ordered]


def _phrase_pattern(phrase: str) -> str:
    pattern = re.escape(fold(phrase).strip()) + (r"\w*" if phrase.endswith("*") else "s?")
    if phrase.startswith("#"):
        return rf"{pattern[0]}(?:(?<=#[ -].)|(?<=#   .)){pattern[1:]}"
    return pattern + "(?= +(?:only |just )?#)" * phrase.endswith("#")
