"""Reads the two periods of a comparison, of which either may be given only by the other."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date

from agents.providers.offline.periods import PERIOD, UnclearError, preceding, read_periods
from agents.providers.offline.tokens import Token, Tokens, spoken
from memory.text.dates.periods import DAY, UNIT_LENGTHS, Period, calendar_period, rolling_period
from memory.text.dates.words import DAY_OF_MONTH

_AGAINST = {"than", "against", "vs", "versus"}
_COMPARING = {"compare", "compared", "compares", "comparing", "comparison"}
_UNIT = "(?P<unit>day|week|month|quarter|year)"
_LEAD = "(?:(?:in|for|at|on|over|during|we|did|were|it|was|the) )*"
_YEAR_AGO = re.compile(
    rf"{_LEAD}(?:(?:same|this|that) (?:time|period|days|dates|{_UNIT}) (?:of |in )?)?"
    r"(?:(?:last|previous|prior) year|(?:a|1) year (?:ago|earlier|before)|year before(?: that)?)$"
)
_JUST_BEFORE = re.compile(
    rf"{_LEAD}(?:(?:{_UNIT}|period|1|\d+ days) before(?: that| it)?"
    r"|(?:previous|prior|preceding|last) (?:period|1)|(?:previous|prior|preceding) \d+ days"
    r"|previous|last|before)$"
)
_PREVIOUS = re.compile(rf"{_LEAD}(?:previous|prior|preceding) {_UNIT}$")
_USUAL_DAYS = 30

Reading = tuple[list[Period], list[Token]]


def read_compared(tokens: Tokens, today: date, is_name: Callable[[Token], bool]) -> Reading:
    """As `read_periods`. A comparison gives both its periods, the one that it is about first."""
    for at in _links(tokens):
        with suppress(UnclearError):  # The whole sentence may be clear where its halves are not.
            if reading := _split(tokens, at, today, is_name):
                return reading
    return read_periods(tokens, today, is_name)


def _split(
    tokens: Tokens, at: int, today: date, is_name: Callable[[Token], bool]
) -> Reading | None:
    own, left = read_periods(tokens[:at], today, is_name)
    if len(own) > 1 or (not own and tokens[at].word == "and"):
        return None
    mine = own[0] if own else None
    if periods := _relative(spoken(tokens[at + 1 :]), mine, today):
        return periods, [*left, tokens[at], Token(PERIOD, "")]
    other, right = read_periods(tokens[at + 1 :], today, is_name)
    # In "more than any other last week" it is not periods that are compared.
    if len(other) == 1 and (mine or re.match(_LEAD + PERIOD, spoken(right))):
        return [mine or _current(other[0], today), *other], [*left, tokens[at], *right]
    return None


def _links(tokens: Tokens) -> list[int]:
    """Where the sentence may turn from one side to the other, the likeliest first."""
    words = [token.word for token in tokens]
    places = [at for at, word in enumerate(words) if word in _AGAINST]
    if not (verbs := [at for at, word in enumerate(words) if word in _COMPARING]):
        return places
    later = range(verbs[0] + 1, len(words))
    places += [at for at in later if words[at] in ("to", "with") and at - 1 in verbs]
    places += [at for at in later if words[at] == "with"]
    # In "from 1 May to 15 May" and "1 to 15 May", the word joins the ends of one period.
    if not {"from", "between"} & {*words}:
        places += [
            at for at in later if words[at] in ("to", "and") and not _is_bare_day(tokens, at - 1)
        ]
    return places


def _is_bare_day(tokens: Tokens, at: int) -> bool:
    return bool(re.fullmatch(DAY_OF_MONTH, tokens[at].word))


def _relative(words: str, own: Period | None, today: date) -> list[Period] | None:
    """Both periods, where the words name the second by the first, as "the week before" does."""
    if own and own == calendar_period("year", own.start) and words.endswith("last year"):
        # "2020 against last year" names two years, unless both would be the same one.
        return [own, calendar_period("year", today, -2 if own.start.year == today.year - 1 else -1)]
    if found := _YEAR_AGO.match(words):
        whole = not re.search("same|this|that", words)
        own = own or _to_date("year" if whole else found["unit"], today)
        year, after = UNIT_LENGTHS["year"], own.end + DAY
        end = after - year - DAY if own.start.day == after.day == 1 else own.end - year
        return [own, Period(own.start - year, end)]
    if found := _JUST_BEFORE.match(words) or _PREVIOUS.match(words):
        own = own or _to_date(found["unit"], today)
        unit = found["unit"] or _unit_begun(own, today)
        return [own, preceding(own, "period" if own.rolling or not unit else unit)]
    return None


def _unit_begun(period: Period, today: date) -> str | None:
    """The calendar unit that the period is, whole or so far."""
    for unit in ("month", "week", "quarter", "year"):
        whole = calendar_period(unit, period.start)
        if period.days > 1 and (period.start, period.end) == (whole.start, min(whole.end, today)):
            return unit
    return None


def _current(other: Period, today: date) -> Period:
    """What "compared with last month" is about: this month."""
    for unit in ("day", "week", "month", "quarter", "year"):
        if calendar_period(unit, other.start) == other:
            return _to_date(unit, today)
    return Period(today - (other.days - 1) * DAY, today)


def _to_date(unit: str | None, today: date) -> Period:
    if unit is None:
        return rolling_period("day", today, _USUAL_DAYS)
    return Period(calendar_period(unit, today).start, today)
