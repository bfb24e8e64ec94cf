"""The figure check: whether a figure is backed, and given for what it is a figure of."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from enum import IntEnum

from agents.capabilities.checking import cues
from agents.capabilities.checking.bindings import Binding
from agents.capabilities.checking.calculator import calculate
from agents.capabilities.checking.claims import Claim, Said, Strength
from agents.capabilities.checking.evidence import Evidence, KnownValue
from agents.capabilities.checking.figures import match_figures
from agents.capabilities.checking.mentions import (
    DIMENSIONS,
    WHOLE,
    Dimension,
    Vocabulary,
    name_words,
)
from agents.capabilities.checking.numerals import Numeral
from agents.capabilities.checking.periods import Period
from agents.capabilities.checking.reader import Reader

MOSTLY = 0.6  # A month may stand for a period that has this share of its days in it.
MAX_MATCHES = 40  # Of the values that equal a figure, only the latest are weighed.


class Fit(IntEnum):
    WRONG = 0
    UNSURE = 1
    RIGHT = 2


@dataclass(frozen=True)
class Figure:
    """A figure of an answer.

    Attributes:
        known: The value that backs it, if one does.
        placed: The text gives it for what that value is a figure of.
        fault: Why it is false, for the model to read. Empty if it may be shown.
    """

    start: int
    end: int
    text: str
    known: KnownValue | None = None
    placed: bool = False
    fault: str = ""


class FigureCheck:
    """Checks the lines of one answer, in order.

    A word in a figure's own clause is enough to contradict it. One from further away is enough
    only if the results have a rival, the value that the words do point to, which the answer has
    not given: once it has, a further figure is likely to be of something else.
    """

    def __init__(self, evidence: Evidence, question: str) -> None:
        self.evidence, self.vocabulary = evidence, Vocabulary(evidence)
        self.reader = Reader(self.vocabulary, evidence.keys, question)
        self._measures = {each.measure for each in evidence.bindings}
        self._filters = {x.names[0] for x in evidence.bindings if _is_filtered(x)}
        self._by_measure = defaultdict[Hashable, list[Binding]](list)
        self._previous: Binding | None = None  # Of the figure before, in this sentence.
        self._given = set[Binding]()
        self._in_line = set[Binding]()
        self._siblings = defaultdict[Hashable, set[Binding]](set)
        for each in evidence.bindings:
            self._by_measure[each.measure, each.form, each.names].append(each)
            for dimension in DIMENSIONS:
                self._siblings[self._apart_from(dimension, each)].add(each)

    def check_line(self, line: str) -> list[Figure]:
        found = match_figures(line, self.evidence)
        claims = self.reader.read(line, [numeral for numeral, _ in found])
        pairs = list(zip(found, claims, strict=True))
        self._previous = None
        self._in_line = {
            each.binding
            for (_, matches), claim in pairs
            for each in matches
            if each.binding and not claim.is_baseline and len(matches) == 1
        }
        return [self._place(line, *figure, claim) for figure, claim in pairs]

    def _place(
        self, line: str, numeral: Numeral, matches: list[KnownValue], claim: Claim
    ) -> Figure:
        place = numeral.start, numeral.end, line[numeral.start : numeral.end]
        if not matches:
            return Figure(*place, fault="is in no result")
        matches, unread = matches[:MAX_MATCHES], matches[MAX_MATCHES:]
        fits = {each: self._fit(each, claim) for each in matches}

        def rank(known: KnownValue) -> tuple[int, ...]:
            exact = any(each.value == abs(known.value) for each in numeral.readings)
            is_tools = known.source.kind == "tool"
            return min(fits[known]), exact, is_tools, sum(fits[known])

        known = max(matches, key=rank)
        if (fit := min(fits[known])) == Fit.WRONG:
            if unread:
                return Figure(*place, unread[0])
            real = known.binding.describe(known.key) if known.binding else "the length of a list"
            return Figure(*place, fault=f"is {real}, and not what you gave it for")
        self._given.update(x.binding for x in matches if x.binding and min(fits[x]) == fit)
        self._previous = known.binding
        # A list's length, or a number in a text, may only happen to equal the value that is meant.
        is_doubtful = not known.binding and known.source.tool != calculate.name
        is_doubtful = is_doubtful and any(x.binding and min(fits[x]) for x in matches)
        return Figure(*place, known, placed=fit == Fit.RIGHT and not is_doubtful)

    def _fit(self, known: KnownValue, claim: Claim) -> list[Fit]:
        if not (binding := known.binding):
            is_length = known in self.evidence.lengths and self._is_of_a_row(claim)
            return [Fit.WRONG if is_length else Fit.RIGHT]
        return [
            max(self._subject_fit(binding, claim), self._goes_on("subject", binding, claim)),
            self._measure_fit(binding, claim, known),
            max(self._period_fit(binding, claim), self._goes_on("period", binding, claim)),
            self._form_fit(binding, claim, known),
        ]

    def _goes_on(self, dimension: Dimension, binding: Binding, claim: Claim) -> Fit:
        """Distant words do not contradict a figure that agrees with the one before it."""
        previous = self._previous
        agrees = previous and _value_in(dimension, previous) == _value_in(dimension, binding)
        is_distant = claim.said[dimension].strength == Strength.CARRIED and not claim.is_baseline
        return Fit.UNSURE if agrees and is_distant else Fit.WRONG

    def _is_of_a_row(self, claim: Claim) -> bool:
        """Whether the words point to a value in a row, which a list's length then cannot back."""
        subject, measure = claim.said["subject"], claim.said["measure"]
        if subject.strength < Strength.LEADING or measure.strength < Strength.OWN:
            return False
        names, measures = (
            {x for y in each.mentions for x in y.meanings} for each in (subject, measure)
        )
        rows = (x for x in self.evidence.bindings if x.in_row and x.measure in measures)
        return len(names) < 3 and self._is_missing([x for x in rows if names.intersection(x.names)])

    def _subject_fit(self, binding: Binding, claim: Claim) -> Fit:
        said = claim.said["subject"]
        names = {name for each in said.mentions for name in each.meanings} - {WHOLE}
        names = names & self.vocabulary.subjects or names
        if not names:
            return self._unnamed_subject_fit(binding, claim)
        if self._is_subject(binding, names):
            is_sure = said.strength or (len(names) == 1 and not claim.has_unknown_name)
            return Fit.RIGHT if is_sure else Fit.UNSURE
        if names.intersection(binding.groups) or _is_open(said):
            return Fit.UNSURE
        says_whole = any(WHOLE in each.meanings for each in said.mentions)
        if not binding.names and says_whole and said.strength < Strength.OWN:
            return Fit.RIGHT
        if binding.names and said.strength == Strength.OWN and names & self.vocabulary.subjects:
            return Fit.WRONG
        rivals = [x for x in self._others("subject", binding) if self._is_subject(x, names)]
        is_sure = said.strength == Strength.OWN and not says_whole
        if rivals and is_sure and not binding.names and not self._given.intersection(rivals):
            return Fit.WRONG
        return Fit.WRONG if said.strength and self._is_missing(rivals) else Fit.UNSURE

    def _is_subject(self, binding: Binding, names: set[str]) -> bool:
        """A call's "cola" is the answer's "Diet Cola", unless another call was about that."""
        if not names.isdisjoint(binding.names):
            return True
        longer = names - self._filters if _is_filtered(binding) else ()
        return any(name_words(binding.names[0]) <= name_words(each) for each in longer)

    def _unnamed_subject_fit(self, binding: Binding, claim: Claim) -> Fit:
        """With no name beside it, a figure is of everything, unless the name is one unknown."""
        said = claim.said["subject"]
        says_whole = said.strength == Strength.OWN and not _is_open(said) and not claim.is_baseline
        if not binding.names:
            totals = [each for each in self._others("period", binding) if not each.in_row]
            is_dated = claim.said["period"].strength >= Strength.LEADING
            if binding.in_row and says_whole and not is_dated and self._is_missing(totals):
                return Fit.WRONG
            return Fit.UNSURE if claim.has_unknown_name else Fit.RIGHT
        others = self._others("subject", binding)
        if binding.in_row:
            is_bare = claim.is_plain and claim.said["measure"].strength >= Strength.LEADING
            is_bare = is_bare and not (_is_open(said) or cues.PRONOUN.search(claim.sentence))
            says_whole = says_whole or (is_bare and not claim.is_baseline)
        elif not cues.EVERYTHING.search(claim.clause):
            says_whole = False
        if says_whole and self._is_missing([each for each in others if not each.names]):
            return Fit.WRONG
        return Fit.UNSURE if others or claim.has_unknown_name else Fit.RIGHT

    def _measure_fit(self, binding: Binding, claim: Claim, known: KnownValue) -> Fit:
        said = claim.said["measure"]
        measures = {name for each in said.mentions for name in each.meanings}
        is_rate = any(self.evidence.keys.category_of(x) == "percent" for x in measures)
        if is_rate and binding.form == "share" != claim.form and said.strength == Strength.OWN:
            return Fit.WRONG
        if binding.measure in measures:
            return Fit.RIGHT
        others = self._others("measure", binding)
        if known.category == "percent":
            return self._percent_fit(binding, claim, measures, others)
        if not binding.measure:
            return Fit.UNSURE
        if not measures:
            return Fit.UNSURE if others else Fit.RIGHT
        is_average = "average" in binding.measure or (
            binding.form == "average" and any("average" in each for each in measures)
        )
        if is_average and cues.AVERAGE.search(claim.clause):
            return Fit.UNSURE
        if said.strength == Strength.CARRIED and (self._previous or not claim.is_plain):
            return Fit.UNSURE  # Writers go on to another measure, in words that may be unknown.
        rivals = [each for each in others if each.measure in measures]
        if said.strength == Strength.LEADING and claim.is_start:
            rivals = [each for each in rivals if self._is_missing([each])]
        elif said.strength == Strength.LEADING:
            rivals = [x for x in rivals if x.period == binding.period] or rivals
        return self._against(said, rivals, not claim.is_plain or bool(measures & self._measures))

    def _percent_fit(
        self, binding: Binding, claim: Claim, measures: set[str], others: list[Binding]
    ) -> Fit:
        """A percentage is often beside a measure that it is not of, as in "a margin on sales"."""
        said, is_change = claim.said["measure"], claim.form == "change"
        if (
            binding.measure
            and said.strength == Strength.OWN
            and cues.PART_OF_SHOP.search(claim.clause)
        ):
            return Fit.WRONG
        if not binding.measure or not measures:
            return Fit.UNSURE if others and binding.measure else Fit.RIGHT
        if binding.form != "change":
            return Fit.UNSURE
        rivals = [each for each in others if each.measure in measures]
        if (rivals or is_change) and said.strength == Strength.OWN:
            return Fit.WRONG
        return Fit.WRONG if said.strength and self._is_missing(rivals) else Fit.UNSURE

    def _period_fit(self, binding: Binding, claim: Claim) -> Fit:
        said, period = claim.said["period"], binding.period
        if not period:
            return Fit.RIGHT
        others = self._others("period", binding)
        named = {each for mention in said.mentions for each in mention.meanings}
        if not named:
            return Fit.UNSURE if said.mentions else self._unsaid_period_fit(binding, claim, others)
        rivals = [each for each in others if each.period and _is_named(each.period, named)]
        if _is_named(period, named):
            is_shared = len(said.mentions) > 1 and rivals and said.strength < Strength.OWN
            is_against = all(x.is_reference for x in said.mentions) and not said.strength
            return (
                Fit.UNSURE if is_shared or (is_against and binding.form != "change") else Fit.RIGHT
            )
        if binding.form == "change" and (not binding.other or _is_named(binding.other, named)):
            return Fit.RIGHT if binding.other else Fit.UNSURE
        dated = [each for each in named if each.weekday is None]
        if _is_open(said) or _is_spanned(period, dated):
            return Fit.UNSURE
        if binding.in_row and any(
            x.days == 1 and x.start in (period.start, period.end) for x in dated
        ):
            return Fit.UNSURE  # A week is called by its first day or its last.
        narrowest = [x for x in named if not any(y != x and _is_inside(y, x) for y in named)]
        if any(each.contains(period) and each.weekday is None for each in narrowest):
            is_far = said.strength < Strength.OWN and cues.PART.search(claim.context)
            wrong = not (claim.picks_part or is_far) and said.strength and self._is_missing(rivals)
            return Fit.WRONG if wrong else Fit.UNSURE
        is_near = any(x.overlap(period) >= MOSTLY * period.days for x in dated if x in narrowest)
        ends = {self.evidence.today} if claim.is_plain else {period.start, period.end}
        is_part = any(x.days == 1 and x.end in ends and period.contains(x) for x in dated)
        if is_near or is_part or (period.days > 1 and not dated) or binding.form == "average":
            if not rivals and said.strength == Strength.OWN and binding.form == "average" and dated:
                return Fit.UNSURE if any(x.overlap(period) for x in dated) else Fit.WRONG
            return Fit.WRONG if said.strength and self._is_missing(rivals) else Fit.UNSURE
        known = self.vocabulary.calendar.known
        return self._against(said, rivals, any(x.overlap(y) for x in dated for y in known))

    def _unsaid_period_fit(self, binding: Binding, claim: Claim, others: list[Binding]) -> Fit:
        """Of two periods compared, a figure is of the one asked about, and a baseline is not."""
        if not others:
            return Fit.RIGHT
        if not (binding.period and binding.other):
            return Fit.UNSURE
        is_other = binding.period == binding.other
        if claim.is_start:
            earlier = [x for x in others if x.period and x.period.end < binding.period.start]
            return Fit.WRONG if self._is_missing(earlier) else Fit.RIGHT
        if is_other == claim.is_baseline:
            return Fit.RIGHT
        rivals = [each for each in others if each.other == binding.other]
        is_wrong = (
            binding in self._given if claim.is_baseline else not cues.EARLIER.search(claim.clause)
        )
        return Fit.WRONG if is_wrong and self._is_missing(rivals) else Fit.UNSURE

    def _form_fit(self, binding: Binding, claim: Claim, known: KnownValue) -> Fit:
        """Whether a change, a share or an average is given as one, and nothing else is."""
        form, is_day = binding.form, binding.period and binding.period.days == 1
        if claim.form == form or (not binding.measure and form == "level"):
            return Fit.RIGHT
        if claim.form == "change":
            return Fit.WRONG
        if claim.form == "share":
            return Fit.WRONG if form == "change" else Fit.RIGHT
        if claim.form == "average" and form == "level" and "average" not in binding.measure:
            averages = self._by_measure[binding.measure, "average", binding.names]
            if self._is_missing(averages) and not (is_day and binding.in_row):
                return Fit.WRONG
        if form == "change" and not cues.CHANGE.search(claim.context):
            return Fit.UNSURE if known.category == "percent" else Fit.WRONG
        if form == "average" and not cues.AVERAGE.search(claim.context):
            by_weekday = binding.period and binding.period.weekday is not None
            return Fit.RIGHT if by_weekday else Fit.UNSURE if binding.in_row else Fit.WRONG
        cue = {"change": cues.CHANGE, "average": cues.AVERAGE}.get(form)
        if cue and known.category != "percent" and not cue.search(claim.clause):
            levels = self._by_measure[binding.measure, "level", binding.names]
            is_stated = claim.said["measure"].strength == Strength.OWN and not claim.is_baseline
            is_cued = not claim.is_plain and cue.search(claim.sentence)
            if is_stated and not is_cued and self._is_missing(levels):
                return Fit.WRONG
        return Fit.RIGHT

    def _against(self, said: Said, rivals: list[Binding], is_excused: bool) -> Fit:
        """The fit of a value that the words do not name. A lead-in needs a rival if excused."""
        if said.strength == Strength.OWN or (said.strength and self._is_missing(rivals)):
            return Fit.WRONG
        return Fit.WRONG if said.strength == Strength.LEADING and not is_excused else Fit.UNSURE

    def _is_missing(self, rivals: list[Binding]) -> bool:
        return bool(rivals) and not any(x in self._given or x in self._in_line for x in rivals)

    def _others(self, dimension: Dimension, binding: Binding) -> list[Binding]:
        """The values that differ from this one in one dimension."""
        siblings = self._siblings[self._apart_from(dimension, binding)]
        return [x for x in siblings if _value_in(dimension, x) != _value_in(dimension, binding)]

    def _apart_from(self, dimension: Dimension, binding: Binding) -> Hashable:
        if dimension == "measure":
            kind = binding.form == "change" or self.evidence.keys.category_of(binding.measure)
            return dimension, binding.names[:1], kind
        rest = (_value_in(each, binding) for each in DIMENSIONS if each != dimension)
        return dimension, binding.form, *rest


def _value_in(dimension: Dimension, binding: Binding) -> Hashable:
    values = {"subject": binding.names[:1], "measure": binding.measure, "period": binding.period}
    return values[dimension]


def _is_open(said: Said) -> bool:
    """Whether the words may mean something that the check does not know."""
    return any(not each.meanings for each in said.mentions)


def _is_filtered(binding: Binding) -> bool:
    """Whether only a call's filter names its subject."""
    return len(binding.names) == 1 and not binding.in_row


def _is_named(period: Period, named: set[Period]) -> bool:
    weekday = period.start.weekday() if period.days == 1 else period.weekday
    weekdays = {each.weekday for each in named} - {None}
    if weekdays and period.weekday is not None:
        return weekday in weekdays
    return weekday in weekdays or any(x.weekday is None and x.is_about(period) for x in named)


def _is_inside(inner: Period, outer: Period) -> bool:
    return outer.weekday is None and (inner.weekday is not None or outer.contains(inner))


def _is_spanned(period: Period, named: list[Period]) -> bool:
    """As "October and November" span the two months together."""
    inside = [each for each in named if each.overlap(period)]
    if len(inside) < 2:
        return False
    return period.is_about(Period(min(x.start for x in inside), max(x.end for x in inside)))
