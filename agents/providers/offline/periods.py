"""Finds the periods in a question: phrases, ranges of them, and the two sides of a comparison.

`memory.text.dates.past` reads each phrase. This module decides when one is meant as a date, and
asks the person about any word of time that is left unread.
"""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from agents.providers.offline.sentences import Token, Tokens, as_words
from memory.text.dates.past import AmbiguousDateError, match_period
from memory.text.dates.periods import (
    DAY,
    UNIT_LENGTHS,
    Period,
    adjacent_weekday,
    calendar_period,
    rolling_period,
)
from memory.text.dates.words import (
    DAY_OF_MONTH,
    MONTH_NUMBERS,
    ORDINALS,
    WEEKDAY,
    WEEKDAY_NUMBERS,
    YEAR,
    parse_number,
)

PERIOD = "<period>"
ANY_DAY = date(3000, 1, 1)  # Stands for today, where it only matters which words are a period.
NO_DATE = "I was not told today's date, so I cannot work out a period."
_UNITS = {*UNIT_LENGTHS, "hour", "minute", "weekend"}
_SEASONS = {"spring", "summer", "autumn", "fall", "winter", "christmas", "xmas", "easter"}
_SEASONS |= {"halloween", "thanksgiving", "holiday", "holidays", "season", "lunchtime", "noon"}
# Also words of other meanings: these are dates only where the sentence leads up to one.
_HOMONYMS = {"may", "mar", "jan", "sun", "sat", "wed", "mon"}
TIME_WORDS = frozenset(
    {*MONTH_NUMBERS, *WEEKDAY_NUMBERS, *_UNITS, "today", "yesterday", "tomorrow", "tonight", "ago"}
    - _HOMONYMS
    | {f"{word}s" for word in (*_UNITS, *WEEKDAY_NUMBERS) if word not in _HOMONYMS}
)
_PREPOSITIONS = {"in", "on", "for", "of", "during", "since", "from", "to", "and", "between", "over"}
_BEFORE_A_SEASON = _PREPOSITIONS | {"at", "the", "last", "this", "around"}
_RANGE_WORDS = {"to", "until", "till", "through", "up to", "up until", "through to"}
# Words of time that say how to group the figures, and name no period.
_GROUPING = re.compile(
    r"\b(?:(hour|day|week|month|year) (?:by|on|over|to) \1|these days"
    r"|(?:time|times|hour|hours|part) of (?:the )?day|days? of the week|when in the day"
    r"|(?:by|per|each|which|what|\w+est|peak|rush|slow|busy|quiet|opening) hours?"
    r"|(?:by|per|each|every|which|what|\w+est|worst|good|bad|slow|busy|quiet|decent|average)"
    r" (?:day|week|month)s?(?: of the week)?)\b"
)
_UNREADABLE = re.compile(
    r"\b(?:(?:all|this|same) time|ever|next|since|before|after|until|lifetime|h[12]|fy\d*"
    r"|(?:black|good|cyber|easter|every|each|early|mid|late|fiscal|financial|tax|excluding|except"
    r"|same|up to|till|(?:half|start|beginning|middle|end|rest) of) (?:the )?<period>"
    r"|\d+(?::\d+)? ?[ap]m|\d+[-/]\d+[-/]\d+)(?= |$)"
)

_RANKING = re.compile(r"top|bottom|best|worst|(?!lat)\w{3,}est")
_PERIOD_BEFORE = re.compile(
    r"\b(?:the )?(?:(?:previous|prior) (?=\w+$)|(?=\w+ before))"
    r"(?P<unit>day|week|month|quarter|year|period|1)(?: before(?: that)?)?$"
)
_SAME_DAYS = re.compile(
    r"\b(?:the )?same (?:days?|time|period|point|dates|week|month) (?:of )?last "
    r"(?P<unit>week|month|year)$"
)
_AGAINST = {"than", "against", "vs", "versus"}
_UP_OR_DOWN_ON = re.compile(r"(?<!r[iau]ng )\b(up|down)( (this|last) \w+| yesterday| today)? on$")
_COMPARING = {"compare", "compared", "compares", "comparing", "comparison"}
_UNIT = "(?P<unit>day|week|month|quarter|year)"
_FILLER = "(?:(?:in|for|at|on|over|during|we|did|were|it|was|the) )*"
_YEAR_AGO = re.compile(
    rf"{_FILLER}(?:(?:same|this|that) (?:time|period|days|dates|{_UNIT}) (?:of |in )?)?"
    r"(?:(?:last|previous|prior) year|(?:a|1) year (?:ago|earlier|before)|year before(?: that)?)$"
)
_JUST_BEFORE = re.compile(
    rf"{_FILLER}(?:(?:{_UNIT}|period|1|\d+ days) before(?: that| it)?"
    r"|(?:previous|prior|preceding|last) (?:period|1)|(?:previous|prior|preceding) \d+ days"
    r"|previous|last|before)$"
)
_PREVIOUS = re.compile(rf"{_FILLER}(?:previous|prior|preceding) {_UNIT}$")
_DEFAULT_DAYS = 30  # What is compared when the question names no period of its own.

_Reading = tuple[list[Period], list[Token]]


class UnclearError(Exception):
    """The message is the question to put to the person.

    Attributes:
        rest: If it is about a period, the sentence with `PERIOD` for whatever looks like one.
    """

    rest: list[Token] | None = None


@dataclass(frozen=True)
class _PeriodMatch:
    """A period, and the tokens that name it."""

    first: int
    last: int  # One past its last token.
    period: Period
    reread: Callable[[date], Period]  # What it would mean on another day.
    is_range: bool = False


def read_periods(
    tokens: Tokens, today: date, is_name: Callable[[Token], bool], known: Collection[str] = ()
) -> _Reading:
    """The periods, none past today, and the sentence with one `PERIOD` token in place of each.

    A caller that gives the `known` words of a grammar will itself account for "day" and the like.
    """
    try:
        found = _scan(tokens, today, is_name)
        found = [_apply_modifiers(tokens, each, today) for each in _join_ranges(tokens, found)]
    except AmbiguousDateError as error:
        raise UnclearError(
            f"{error} could have the day or the month first. "
            "Which date do you mean? Write the month as a word."
        ) from None
    except (ValueError, OverflowError):
        raise UnclearError("That is not a date that I can read. Which days do you mean?") from None
    # "Now" can only end a range, and the year of "March 1-15, 2024" is no period of its own.
    found = [each for each in found if as_words(tokens[each.first : each.last]) != "now"]
    found = [a for a in found if not any(b.first < a.first < b.last for b in found)]
    rest = list(tokens)
    for each in reversed(found):
        rest[each.first : each.last] = [Token(PERIOD, "")]
    _reject_unread_time_words(rest, is_name, known)
    for each in found:
        if each.period.start > today:
            raise UnclearError("That is in the future. Which days up to today do you mean?")
        if each.period.start > each.period.end:
            raise UnclearError("That period ends before it starts. Which days do you mean?")
    periods = [replace(each.period, end=min(each.period.end, today)) for each in found]
    return list(dict.fromkeys(periods)), rest


def mask_time_words(tokens: Tokens) -> list[Token]:
    """The sentence with `PERIOD` for whatever looks like one, where it could not be read."""
    rest: list[Token] = []
    for token in tokens:
        dated = re.fullmatch(r"\d+([-/.]\d+){2}|\d+[-/]\d+|\d+(st|nd|rd|th|am|pm)", token.word)
        if not dated and token.word not in TIME_WORDS | _SEASONS | {"last", "next", "past"}:
            rest.append(token)
        elif not rest or rest[-1].word != PERIOD:
            rest.append(Token(PERIOD, ""))
    return rest


def read_day(tokens: Tokens, today: date) -> date | None:
    """The one day that the tokens name, if it is the same whether one looks back or ahead."""
    try:
        found = _phrase_at(tokens, 0, today)
    except (ValueError, OverflowError):
        return None
    if found and found.last == len(tokens) and found.period.days == 1:
        fixed = re.search(r"\d{4}|today|tomorrow|yesterday|ago|last", as_words(tokens))
        return found.period.start if fixed else None
    return None


def preceding_period(period: Period, unit: str) -> Period:
    """What "the week before" means, after a question about `period`."""
    if unit == "period" or (period.rolling and unit == "week" and period.days == 7):
        return Period(period.start - period.days * DAY, period.start - DAY)
    return calendar_period(unit, period.start, -1)


def _phrase_at(tokens: Tokens, at: int, today: date) -> _PeriodMatch | None:
    text = " ".join("?" if t.quoted or t.money else t.word for t in tokens[at : at + 8])
    if not (match := match_period(text)):
        return None
    phrase, read = match
    return _PeriodMatch(at, at + len(phrase.split()), read(today), read)


def _scan(tokens: Tokens, today: date, is_name: Callable[[Token], bool]) -> list[_PeriodMatch]:
    found: list[_PeriodMatch] = []
    at = 0
    while at < len(tokens):
        # In "top 5 March" the number is a count.
        counted = at > 0 and _RANKING.fullmatch(tokens[at - 1].word) and tokens[at].whole
        each = None if counted else _phrase_at(tokens, at, today)
        if each and (each.last - at > 1 or _is_date_word(tokens, at, is_name)):
            found.append(each)
            at = each.last
        else:
            at += 1
    return found


def _is_date_word(tokens: Tokens, at: int, is_name: Callable[[Token], bool]) -> bool:
    """Whether one word is a date, and no part of "sun cream", "may I" or "SKU 2019"."""
    word, before = tokens[at].word, tokens[at - 1].word if at else ""
    after = tokens[at + 1] if at + 1 < len(tokens) else None
    if word.isdigit():
        named = at > 0 and (is_name(tokens[at - 1]) or before in ("sku", "code", "item", "product"))
        return not named and (before in ("in", "during") or not (after and is_name(after)))
    if word in _HOMONYMS and after:
        verb = word in ("may", "sat") and before not in _PREPOSITIONS
        return not is_name(after) and not (
            verb and after.word in {"i", "we", "be", "have", *_PREPOSITIONS}
        )
    return True


def _join_ranges(tokens: Tokens, found: list[_PeriodMatch]) -> list[_PeriodMatch]:
    """Make one period of each "A to B" and "between A and B"."""
    joined: list[_PeriodMatch] = []
    for each in found:
        start = joined[-1] if joined else None
        if start and _is_range_link(tokens, start.first, start.last, each.first):
            period = _range_period(tokens, start, each)
            joined[-1] = replace(start, last=each.last, period=period, is_range=True)
        else:
            joined.append(each)
    return joined


def _range_period(tokens: Tokens, start: _PeriodMatch, end: _PeriodMatch) -> Period:
    opening, closing = (as_words(tokens[each.first : each.last]) for each in (start, end))
    if re.search("last|this|ago|yesterday|today", opening):
        return Period(start.period.start, end.period.end)
    # "10 June to 30 June" has begun by the 17th, though the latest 30 June was last year's.
    if {*closing.split()} & {*MONTH_NUMBERS} and not re.search(r"\d{4}|last", closing):
        same_year = end.reread(start.period.start.replace(month=12, day=31)).end
        if same_year >= start.period.start:
            return Period(start.period.start, same_year)
    # In "March to May 2024" the start is the last one before the end.
    return Period(start.reread(end.period.end).start, end.period.end)


def _is_range_link(tokens: Tokens, first: int, last: int, following: int) -> bool:
    between = as_words(tokens[last:following]).removesuffix("the").strip()
    if between == "and":
        return "between" in as_words(tokens[max(first - 2, 0) : first])
    between = between.removesuffix("end of").strip().removesuffix(" the")
    dashed = tokens[following].gap.strip() in ("-", "–")
    return between in _RANGE_WORDS or (not between and dashed)


def _apply_modifiers(tokens: Tokens, found: _PeriodMatch, today: date) -> _PeriodMatch:
    """Extend the match over words that change the period, such as "since" or "week of"."""
    before, after = as_words(tokens[: found.first]), as_words(tokens[found.last :])
    own = as_words(tokens[found.first : found.last])
    start, end = found.period.start, found.period.end

    def extended(match: re.Match[str], start: date, end: date, ahead: bool = False) -> _PeriodMatch:
        words, period = len(match[0].split()), Period(start, end)
        if ahead:
            return replace(found, last=found.last + words, period=period)
        return replace(found, first=found.first - words, period=period)

    if match := re.search(r"\b(since|starting)( from)?( the)?( (start|beginning) of)?$", before):
        return extended(match, start, today)
    if match := re.match(r"(to date|onwards?)\b", after):
        return extended(match, start, today if "onward" in match[0] else end, ahead=True)
    if match := re.search(r"\b(first|last|final) (\d+ days|week|\d+ weeks) (of|in)$", before):
        days = parse_number(match[2].split()[0]) * (7 if "week" in match[2] else 1)
        if match[1] == "first":
            return extended(match, start, start + (days - 1) * DAY)
        return extended(match, end - (days - 1) * DAY, end)
    if start != end or found.is_range:
        return found
    if match := re.search(r"\bweek (of|commencing|beginning|ending)( on)?( the)?$", before):
        if match[1] == "ending":
            return extended(match, end - 6 * DAY, end)
        start = calendar_period("week", start).start if match[1] == "of" else start
        return extended(match, start, start + 6 * DAY)
    # One end is a bare day of the month: "1 to 15 March", "March 1-15".
    for at in range(max(found.first - 3, 0), found.first):
        if _is_day(tokens[at]) and _is_range_link(tokens, at, at + 1, found.first):
            # "1 to 30 June" has begun by the 17th, though the latest 30 June was last year's.
            ahead = found.reread(today.replace(month=12, day=31)).end
            if {*own.split()} & {*MONTH_NUMBERS} and _day_in_month(ahead, tokens[at]) <= today:
                start = end = ahead
            return replace(found, first=at, period=Period(_day_in_month(start, tokens[at]), end))
    for at in range(found.last, min(found.last + 3, len(tokens))):
        if _is_day(tokens[at]) and _is_range_link(tokens, found.first, found.last, at):
            last = at + 1
            if last < len(tokens) and re.fullmatch(YEAR, tokens[last].word):
                start, last = start.replace(year=int(tokens[last].word)), last + 1
            return replace(found, last=last, period=Period(start, _day_in_month(start, tokens[at])))
    if re.search(r"\bfrom( the)?$", before) and re.search(r"\d", own) and "ago" not in own:
        raise UnclearError("Is that the one day, or every day since? Say “on” or “since” that day.")
    return found


def _is_day(token: Token) -> bool:
    return token.word in ORDINALS or bool(re.fullmatch(r"\d\d?", token.word))


def _day_in_month(month: date, day: Token) -> date:
    return month.replace(day=parse_number(day.word))


def _reject_unread_time_words(
    rest: Tokens, is_name: Callable[[Token], bool], known: Collection[str]
) -> None:
    words = []
    for at, token in enumerate(rest):
        in_name = token.quoted or (at + 1 < len(rest) and is_name(rest[at + 1]))
        if not in_name:
            led = at > 0 and rest[at - 1].word in _BEFORE_A_SEASON
            words.append("season" if token.word in _SEASONS and led else token.word)
        elif not token.quoted and token.word not in _SEASONS | _UNITS:
            words.append(token.word)
    text = _GROUPING.sub("", " ".join(words))
    unread = "season" in text.split() or bool({*text.split()} & TIME_WORDS and not known)
    # "During the heatwave".
    for lead, token in pairwise(each for each in rest if each.word != "the"):
        unread = unread or (lead.word in ("during", "over", "last") and is_name(token))
    if unread or (_UNREADABLE.search(text) and not re.search(r"(order|buy|do) next$", text)):
        raise UnclearError(
            "I could not tell which days you mean. Which period is it? "
            "For example: yesterday, last month, the last 14 days, or 1 to 15 March."
        )


def read_follow_up(tokens: Tokens, own: Period, *, follows: bool) -> _Reading | None:
    """ "And the week before?" or "compare that with the week before", after asking about `own`."""
    text = as_words(tokens)
    found = _PERIOD_BEFORE.search(text) or _SAME_DAYS.search(text)
    rest = list(tokens[: text.count(" ", 0, found.start())] if found else ())
    is_dated = any(token.word in TIME_WORDS for token in rest)
    if not found or is_dated or (re.match("(the )?pr", found[0]) and rest[3:] and not follows):
        return None
    unit = found["unit"].replace("1", _calendar_unit(own, own.end) or "period")
    before = _moved_back(own, unit) if "same" in found[0] else preceding_period(own, unit)
    compares = {token.word for token in rest} & {*_AGAINST, *_COMPARING, "up", "down"}
    return [own, before] if compares else [before], [*rest, Token(PERIOD, "")]


def _moved_back(period: Period, unit: str) -> Period:
    return Period(period.start - UNIT_LENGTHS[unit], period.end - UNIT_LENGTHS[unit])


def read_comparison(
    tokens: Tokens, today: date, is_name: Callable[[Token], bool], known: Collection[str] = ()
) -> _Reading:
    """As `read_periods`. A comparison gives both its periods, the one that it is about first."""
    for at in _split_points(tokens):
        with suppress(UnclearError):  # The whole sentence may be clear where its halves are not.
            if reading := _read_sides(tokens, at, today, is_name, known):
                return reading
    try:
        return read_periods(tokens, today, is_name, known)
    except UnclearError as error:
        error.rest = mask_time_words(tokens)
        raise


def _read_sides(
    tokens: Tokens, at: int, today: date, is_name: Callable[[Token], bool], known: Collection[str]
) -> _Reading | None:
    own, left = read_periods(tokens[:at], today, is_name, known)
    if len(own) > 1 or (not own and tokens[at].word == "and"):
        return None
    mine = own[0] if own else None
    if periods := _relative_pair(as_words(tokens[at + 1 :]), mine, today):
        return periods, [*left, tokens[at], Token(PERIOD, "")]
    other, right = read_periods(tokens[at + 1 :], today, is_name, known)
    # In "more than any other last week" it is not periods that are compared.
    if len(other) == 1 and (mine or re.match(_FILLER + PERIOD, as_words(right))):
        if mine == other[0] and mine.days == 1:  # "Yesterday against last Tuesday."
            other = [_moved_back(mine, "week")]
        return [mine or _current_period(other[0], today), *other], [*left, tokens[at], *right]
    return None


def _split_points(tokens: Tokens) -> list[int]:
    """Where the sentence may turn from one side to the other, the likeliest first."""
    words = [token.word for token in tokens]
    places = [at for at, word in enumerate(words) if word in _AGAINST]
    places += [at for at in range(len(words)) if _UP_OR_DOWN_ON.search(" ".join(words[: at + 1]))]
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


def _relative_pair(words: str, own: Period | None, today: date) -> list[Period] | None:
    """Both periods, where the words name the second by the first, as "the week before" does."""
    if own and own == calendar_period("year", own.start) and words.endswith("last year"):
        # "2020 against last year" names two years, unless both would be the same one.
        return [own, calendar_period("year", today, -2 if own.start.year == today.year - 1 else -1)]
    if found := _YEAR_AGO.match(words):
        whole = not re.search("same|this|that", words)
        own = own or _period_to_date("year" if whole else found["unit"], today)
        year, after = UNIT_LENGTHS["year"], own.end + DAY
        end = after - year - DAY if own.start.day == after.day == 1 else own.end - year
        return [own, Period(own.start - year, end)]
    if (
        own
        and own.days == 1
        and re.fullmatch(rf"(the )?((previous|prior) {WEEKDAY}|{WEEKDAY} before( that)?)", words)
    ):
        return [
            own,
            adjacent_weekday(next(x for x in words.split() if x in WEEKDAY_NUMBERS), own.start, -1),
        ]
    if found := _SAME_DAYS.fullmatch(words):
        own = own or _period_to_date("day" if "day" in words.split() else found["unit"], today)
        return [own, _moved_back(own, found["unit"])]
    if found := _JUST_BEFORE.match(words) or _PREVIOUS.match(words):
        own = own or _period_to_date(found["unit"], today)
        unit = found["unit"] or _calendar_unit(own, today)
        return [own, preceding_period(own, "period" if own.rolling or not unit else unit)]
    return None


def _calendar_unit(period: Period, today: date) -> str | None:
    """The calendar unit that the period is, whole or so far."""
    for unit in ("month", "week", "quarter", "year"):
        whole = calendar_period(unit, period.start)
        if period.days > 1 and (period.start, period.end) == (whole.start, min(whole.end, today)):
            return unit
    return None


def _current_period(other: Period, today: date) -> Period:
    """What "compared with last month" is about: this month."""
    for unit in ("day", "week", "month", "quarter", "year"):
        if calendar_period(unit, other.start) == other:
            return _period_to_date(unit, today)
    return Period(today - (other.days - 1) * DAY, today)


def _period_to_date(unit: str | None, today: date) -> Period:
    if unit is None:
        return rolling_period("day", today, _DEFAULT_DAYS)
    return Period(calendar_period(unit, today).start, today)
