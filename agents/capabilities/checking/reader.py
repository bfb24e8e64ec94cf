"""Carries the topic of an answer through its headings, lists, tables and sentences."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from agents.capabilities.checking.bindings import Keys
from agents.capabilities.checking.claims import Attribution, Claim, Said, Strength, Topic
from agents.capabilities.checking.clauses import MAX_MENTIONS, REACH, Sentence
from agents.capabilities.checking.mentions import Vocabulary
from agents.capabilities.checking.numerals import Numeral, parse_numerals

_ITEM = re.compile(r"([ \t]*)(?:[-*+•]|\d{1,3}[.)])\s")
_HEADING = re.compile(r"\s*(?:#|\*\*[^*]+\*\*\s*$)")
_CELL = re.compile(r"(?:\\.|[^|\\])+")
_FULL_STOP = re.compile(r"\. +[A-ZÀ-Ý¿]")


class Reader:
    """Follows an answer line by line. A line may come in several pieces, a sentence each."""

    def __init__(self, vocabulary: Vocabulary, keys: Keys, question: str) -> None:
        self.vocabulary, self.keys = vocabulary, keys
        asked = Sentence(question[-REACH:], parse_numerals(question[-REACH:]), vocabulary)
        self._question = self._topic = self._section = Topic().after(asked, Strength.CARRIED)
        self._items: list[tuple[int, Topic]] = []  # The open list items, each with its indent.
        self._headings: list[Sentence] | None = None
        self._starts_line = True

    def read(self, line: str, figures: Sequence[Numeral]) -> list[Claim]:
        starts_line, self._starts_line = self._starts_line, line.endswith("\n")
        if not line.strip():
            return []
        if starts_line and line.lstrip().startswith("|"):
            return list(self._read_row(line, figures))
        if starts_line:
            self._start_line(line)
        # A stream is not cut after "12.", which may be a day. Here it is known to be a figure.
        ends = [x.end + 1 for x in figures if _FULL_STOP.match(line, x.end)]
        claims = []
        for start, end in pairwise([0, *ends, len(line)]):
            is_heading = starts_line and not figures and bool(_HEADING.match(line))
            claims += self._read_sentence(self._cut(line, figures, start, end), is_heading)
        return claims

    def _cut(self, line: str, figures: Sequence[Numeral], start: int, end: int) -> Sentence:
        low, high = (bisect_left(figures, at, key=lambda x: x.start) for at in (start, end))
        moved = [replace(x, start=x.start - start, end=x.end - start) for x in figures[low:high]]
        return Sentence(line[start:end], moved, self.vocabulary)

    def _read_sentence(self, sentence: Sentence, is_heading: bool) -> list[Claim]:
        figures = sentence.figures
        topic = self._items[-1][1] if self._items else self._topic
        claims = list[Claim]()
        for at in range(len(figures)):
            claims.append(Attribution(sentence, at, topic, self.keys).claim(*claims[-1:]))
        leads = is_heading or sentence.text.rstrip().endswith(":")
        topic = topic.after(
            sentence, Strength.LEADING if leads and not figures else Strength.CARRIED
        )
        if self._items:
            self._items[-1] = self._items[-1][0], topic
        elif is_heading:
            self._topic = self._section = self._question.after(sentence, Strength.LEADING)
        else:
            self._topic = topic if leads and not figures else self._widened(topic)
        return claims

    def _start_line(self, line: str) -> None:
        if item := _ITEM.match(line):
            outer = [each for each in self._items if each[0] < len(item[1])]
            self._items = [*outer, (len(item[1]), outer[-1][1] if outer else self._topic)]
        elif self._items or self._headings:
            self._items, self._topic = [], self._widened(self._topic)
        self._headings = None

    def _widened(self, topic: Topic) -> Topic:
        """After a sentence about one day, the next may be about the whole period again."""
        said = topic.weakened().said
        if "period" not in self._section.said and "period" in said:
            self._section = replace(self._section, said={"period": said["period"]})
        if outer := self._section.said.get("period"):
            both = tuple(dict.fromkeys((*said.get("period", outer).mentions, *outer.mentions)))
            said = said | {"period": Said(both[-MAX_MENTIONS:], Strength.CARRIED)}
        return replace(topic, said=said)

    def _read_row(self, line: str, figures: Sequence[Numeral]) -> Iterator[Claim]:
        spans = (each.span() for each in _CELL.finditer(line, line.index("|")))
        cells = [self._cut(line, figures, *span) for span in spans]
        headings, self._headings = self._headings or [], self._headings or cells
        labels = [each for each in cells if not each.figures][:MAX_MENTIONS]
        for column, cell in enumerate(cells):
            heads = [*headings[column : column + 1], *labels] if cell.figures else []
            for at in range(len(cell.figures)):
                yield Attribution(cell, at, self._topic, self.keys, heads).claim()
