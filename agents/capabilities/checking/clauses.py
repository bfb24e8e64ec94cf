"""A sentence with its figures and mentions, cut into clauses."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from agents.capabilities.checking import cues
from agents.capabilities.checking.mentions import Dimension, Mention, Vocabulary
from agents.capabilities.checking.numerals import WINDOW, Numeral

REACH = 300  # Characters each side of a figure in which its sentence is read.
MAX_MENTIONS = 12  # Of one dimension, carried on from a sentence.

_WORD = re.compile(r"[^\W\d_]+")


class Sentence:
    """A sentence or a table's cell, cut into clauses."""

    def __init__(self, written: str, figures: Sequence[Numeral], vocabulary: Vocabulary) -> None:
        self.figures, self._written = figures, written
        self.text, self.mentions = vocabulary.find(written, figures)
        self._starts = [each.start for each in self.mentions]
        letters = list(self.text)
        for each in self.mentions:
            letters[each.start : each.end] = "¤" * (each.end - each.start)
        self._masked = "".join(letters)
        joined = {
            at
            for a, b in pairwise(self.mentions)
            if a.dimension == b.dimension != "measure"
            and cues.AND.fullmatch(self.text[a.end : b.start].strip())
            for at in range(a.end, b.start)
        }
        found = (each.start() for each in cues.CLAUSE_BREAK.finditer(self._masked))
        # In "a profit of £5 on revenue of £9", each "of" ties a measure to the next figure.
        tied = {
            x.end + 1: x.start
            for x in self.mentions
            if x.dimension == "measure"
            and cues.TIE.match(self.text, x.end)
            and not self.text[max(0, x.start - 4) : x.start].rstrip().endswith("#")
        }
        breaks = (tied.get(at, at) for at in found if at not in joined)
        self._breaks = sorted([0, *breaks, len(self.text)])

    def within(self, dimension: Dimension, start: int, end: int) -> list[Mention]:
        found = self.mentions[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        return [each for each in found if each.dimension == dimension]

    def clause_at(self, at: int) -> tuple[int, int]:
        index = bisect_right(self._breaks, at)
        return max(self._breaks[index - 1], at - REACH), min(self._breaks[index], at + REACH)

    def is_plain(self, start: int, end: int) -> bool:
        return cues.FILLERS.issuperset(_WORD.findall(self._masked[start:end]))

    def has_unknown_name(self, start: int, end: int) -> bool:
        words = _WORD.finditer(self._masked, start, end)
        return any(self._written[x.start()].isupper() and x[0] not in cues.FILLERS for x in words)

    def topics(self, dimension: Dimension) -> tuple[Mention, ...]:
        """What a later sentence may go on about."""
        return tuple(
            each
            for each in self.within(dimension, 0, len(self.text))[-MAX_MENTIONS:]
            if not self._is_aside(each)
        )

    def picks_part(self, start: int, end: int) -> bool:
        return bool(cues.PART.search(self._masked, start, end))

    def _is_aside(self, mention: Mention) -> bool:
        """Whether its clause is a denial, or gives a baseline."""
        start, end = self.clause_at(mention.start)
        figure = self.text.find("#", start, end)
        is_baseline = figure > 0 and cues.BASELINE.search(
            self.text[max(0, figure - WINDOW) : figure]
        )
        return bool(is_baseline or cues.NEGATION.search(self.text, start, end))
