"""Reads a time that is still to come, such as "tomorrow at 9" or "every Monday at 8am".

An open phrase, such as "Friday" or "3rd June", means the next one.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from memory.text.dates.periods import DAY, UNIT_LENGTHS
from memory.text.dates.words import (
    DAY_OF_MONTH,
    DAY_OFFSETS,
    MONTH,
    MONTH_NUMBERS,
    ORDINAL_SUFFIX,
    ORDINALS,
    WEEKDAY,
    WEEKDAY_NUMBERS,
    parse_number,
)

_PART_OF_DAY = "morning|afternoon|evening|night"
_DELAY = re.compile(
    r"in (?P<count>\d{1,4}|an?|half an) ?(?P<unit>min|minute|hr|hour)s?"
    r"(?: (?:and )?(?P<minutes>\d\d?) (?:min|minute)s?)?(?: time)?"
)
CLOCK_TIME = re.compile(
    r"\b(?:(?:at )?(?P<noon>noon|midday)"
    r"|(?:at |(?=\d\d?(?:[:.]\d\d?)? ?[ap] ?m\b|\d\d?:\d))"
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d?))?(?: ?(?P<half>[ap]) ?m| o'?clock)?)\b"
)
_DAY_PHRASE = re.compile(
    r"(?:(?P<near>today|tonight|tomorrow|this|(?:the )?day after tomorrow)"
    r"|in (?P<count>\d{1,3}|a) (?P<unit>day|week)s?"
    rf"|(?:on |this |(?P<weekly>every |each ))?(?P<weekday>{WEEKDAY})"
    rf"|(?:every|each) (?P<every>day|weekday|(?={_PART_OF_DAY}))|(?P<daily>daily)"
    rf"|(?:on )?(?:the )?(?P<date>{DAY_OF_MONTH} (?:of )?{MONTH}|{MONTH} {DAY_OF_MONTH})"
    r"(?: (?P<year>20\d\d))?"
    r"|(?:on )?(?P<iso>\d{4}-\d\d-\d\d))?"
    rf" ?(?:in the |at )?(?P<part>{_PART_OF_DAY})?"
)
_VAGUE = re.compile(
    rf"later(?: today| on)?|soon|sometime|in a (?:bit|while)|(?:at )?midnight"
    rf"|in a (?:few|couple of) (?:minutes|hours|days|weeks)"
    rf"|(?:next|this) (?:week|weekend|month|year)|next {WEEKDAY}"
)
_RECURRENCE = re.compile(r"(?:every|each) (?P<unit>week|month|year)(?: (?P<rest>.+))?")
_NTH = rf"\d\d?{ORDINAL_SUFFIX}|{'|'.join(ORDINALS)}"
_MONTHLY = re.compile(
    rf"(?:on )?(?:the )?(?P<day>{_NTH})(?: day)? (?:of )?(?:every|each) month"
    rf"|(?:(?:every|each) month|monthly) on (?:the )?(?P<also>{_NTH})"
)
DAY_WORD = re.compile(
    rf"\b(?:(?:{WEEKDAY}|{MONTH}|{_PART_OF_DAY}|day|week|weekday|weekend|month|year)s?"
    r"|tomorrow|tonight|every|each|next|daily|weekly|monthly"
    rf"|\d+{ORDINAL_SUFFIX}|\d+[-/][\d/-]+)\b"
)


@dataclass(frozen=True)
class Moment:
    """A time, and how it repeats. If the words do not settle it, there is no `at`.

    `day` then holds the words that gave the day, to be read again once the hour is known.
    """

    at: datetime | None = None
    repeat: str = ""
    day: str = ""


def parse_moment(text: str, now: datetime) -> Moment | None:
    """None unless the whole text, in lower case, is about a time. A clock time has no zone."""
    if monthly := _MONTHLY.fullmatch(rest := " ".join(CLOCK_TIME.sub(" ", text, count=1).split())):
        return _read_monthly(parse_number(monthly["day"] or monthly["also"]), text, rest, now)
    if cycle := _RECURRENCE.fullmatch(text):
        first = _read_first(cycle["rest"], now) if cycle["rest"] else Moment()
        if first is None or first.repeat:
            return None
        return Moment(first.at, f"{cycle['unit']}ly", f"every {cycle['unit']} {first.day}".strip())
    return _read_first(text, now)


def _read_monthly(day: int, text: str, day_words: str, now: datetime) -> Moment:
    """A day past the 28th would be missed in some months, so it is asked about."""
    try:
        hour = _read_clock(CLOCK_TIME.search(text), "")
    except ValueError:
        return Moment()
    if hour is None or not 1 <= day <= 28:
        return Moment(day=day_words if 1 <= day <= 28 else "")
    first = datetime.combine(now.date().replace(day=day), hour)
    is_past = first <= now.replace(tzinfo=None)
    return Moment(first + UNIT_LENGTHS["month"] * is_past, "monthly")


def _read_first(text: str, now: datetime) -> Moment | None:
    if found := _DELAY.fullmatch(text):
        count = 0.5 if found["count"] == "half an" else parse_number(found["count"])
        minutes = count * (60 if found["unit"][0] == "h" else 1) + int(found["minutes"] or 0)
        # Counted in UTC, since the clocks may change meanwhile.
        later = now.astimezone(UTC) + timedelta(minutes=minutes)
        return Moment(later.astimezone(now.tzinfo))
    clock = CLOCK_TIME.search(text)
    rest = " ".join(CLOCK_TIME.sub(" ", text, count=1).split())
    if _VAGUE.fullmatch(rest):
        return Moment()
    named = _DAY_PHRASE.fullmatch(rest)
    if named is None or rest == "this":
        return None
    every = named["every"] is not None or named["daily"]
    repeat = "weekly" if named["weekly"] else "daily" if every else ""
    repeat = "weekdays" if named["every"] == "weekday" else repeat
    wall = now.replace(tzinfo=None)
    try:
        days = _candidate_days(named, wall.date())
        hour = _read_clock(clock, "night" if named["near"] == "tonight" else named["part"] or "")
    except ValueError:
        return Moment()
    if clock is None or hour is None:
        return Moment(day=rest)
    if not rest and _is_bare_hour(clock) and datetime.combine(days[0], hour) <= wall:
        return Moment()  # "At 9", in the afternoon: tonight, or tomorrow?
    times = (datetime.combine(each, hour) for each in days)
    return Moment(next((each for each in times if each > wall), None), repeat)


def _is_bare_hour(clock: re.Match[str]) -> bool:
    """Whether it could be before noon or after."""
    return bool(clock["hour"] and not clock["half"] and re.fullmatch("[1-9]|1[01]", clock["hour"]))


def _read_clock(clock: re.Match[str] | None, part: str) -> time | None:
    """None if no time is given, or it is unclear which half of the day is meant."""
    if clock is None or clock["noon"]:
        return time(12) if clock else None
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if clock["half"]:
        late = clock["half"] == "p"
        return time(hour % 12 + 12 * late, minute) if 1 <= hour <= 12 else None
    if part == "night" and (hour == 12 or hour < 6):
        return None
    if _is_bare_hour(clock) and part not in ("", "morning"):
        return time(hour + 12, minute)
    # A bare 7 to 11 is the morning. Earlier than that, either half of the day is likely.
    return None if _is_bare_hour(clock) and hour < 7 and not part else time(hour, minute)


def _candidate_days(named: re.Match[str], today: date) -> list[date]:
    """The days that it may be, soonest first."""
    week = [today + ahead * DAY for ahead in range(8)]
    if named["near"]:  # A lone "this" is that of "this evening".
        return [week[DAY_OFFSETS.get(named["near"].removeprefix("the "), 0)]]
    if named["unit"]:
        return [today + UNIT_LENGTHS[named["unit"]] * parse_number(named["count"])]
    if named["weekday"]:
        return [each for each in week if each.weekday() == WEEKDAY_NUMBERS[named["weekday"]]]
    if named["iso"]:
        return [date.fromisoformat(named["iso"])]
    if named["date"]:
        month = next(MONTH_NUMBERS[word] for word in named["date"].split() if word in MONTH_NUMBERS)
        day = int(re.sub(r"\D", "", named["date"]))
        years = [int(named["year"])] if named["year"] else [today.year, today.year + 1]
        return [date(year, month, day) for year in years]
    return [each for each in week if named["every"] != "weekday" or each.weekday() < 5]
