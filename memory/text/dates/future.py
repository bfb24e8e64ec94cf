"""Reads a time that is still to come, such as "tomorrow at 9" or "every Monday at 8am"."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from agents.providers.offline.english import SHORT_FORMS
from agents.providers.offline.tokens import Tokens
from memory.text.dates.past import MONTHS, WEEKDAYS

_WEEKDAY, _MONTH = "|".join(WEEKDAYS), "|".join(MONTHS)
_PART = "morning|afternoon|evening|night"
_DATE = r"\d\d?(?:st|nd|rd|th)?"
_AFTER = re.compile(
    r"in (?P<count>\d{1,4}|an?|half an) ?(?P<unit>min|minute|hr|hour)s?"
    r"(?: (?:and )?(?P<minutes>\d\d?) (?:min|minute)s?)?(?: time)?"
)
_CLOCK = re.compile(
    r"\b(?:(?:at )?(?P<noon>noon|midday)"
    r"|(?:at |(?=\d\d?(?:[:.]\d\d?)? ?[ap] ?m\b|\d\d?:\d))"
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d?))?(?: ?(?P<half>[ap]) ?m| o'?clock)?)\b"
)
_DAY = re.compile(
    r"(?:(?P<near>today|tonight|tomorrow|this|(?:the )?day after tomorrow)"
    r"|in (?P<count>\d{1,3}|a) (?P<unit>day|week)s?"
    rf"|(?:on |this |(?P<weekly>every |each ))?(?P<weekday>{_WEEKDAY})"
    r"|(?:every|each) (?P<every>day|weekday|(?=morning|afternoon|evening|night))|(?P<daily>daily)"
    rf"|(?:on )?(?:the )?(?P<date>{_DATE} (?:of )?(?:{_MONTH})|(?:{_MONTH}) {_DATE})"
    r"(?: (?P<year>20\d\d))?"
    r"|(?:on )?(?P<iso>\d{4}-\d\d-\d\d))?"
    rf" ?(?:in the |at )?(?P<part>{_PART})?"
)
_VAGUE = re.compile(
    rf"later(?: today| on)?|soon|sometime|in a (?:bit|while)|(?:at )?midnight"
    rf"|in a (?:few|couple of) (?:minutes|hours|days|weeks)"
    rf"|(?:next|this) (?:week|weekend|month|year)|next (?:{_WEEKDAY})"
)
_CYCLE = re.compile(r"(?:every|each) (?P<unit>week|month|year)(?: (?P<rest>.+))?")
_OF_DAYS = re.compile(
    rf"\b(?:(?:{_WEEKDAY}|{_MONTH}|{_PART}|day|week|weekday|weekend|month|year)s?|tomorrow|tonight"
    r"|every|each|next|daily|weekly|monthly|\d+(?:st|nd|rd|th)|\d+[-/][\d/-]+)\b"
)
_NEAR = {"today": 0, "tonight": 0, "this": 0, "tomorrow": 1}


@dataclass(frozen=True)
class Moment:
    """With no `at`, the words are about a time and do not settle it. `day` is what they do."""

    at: datetime | None = None
    repeat: str = ""
    day: str = ""


def read_moment(tokens: Tokens, now: datetime, *, day: str = "") -> Moment | None:
    """None if these are not words of time. A time on the clock comes with no zone."""
    text = f"{day} {_words(tokens)}".strip()
    if cycle := _CYCLE.fullmatch(text):
        first = _read(cycle["rest"], now) if cycle["rest"] else Moment()
        if first is None or first.repeat:
            return None
        return Moment(first.at, f"{cycle['unit']}ly", f"every {cycle['unit']} {first.day}".strip())
    return _read(text, now)


def _read(text: str, now: datetime) -> Moment | None:
    if found := _AFTER.fullmatch(text):
        count = {"a": 1, "an": 1, "half an": 0.5}.get(found["count"]) or int(found["count"])
        minutes = count * (60 if found["unit"][0] == "h" else 1) + int(found["minutes"] or 0)
        # Counted in UTC, since the clocks may change meanwhile.
        later = now.astimezone(UTC) + timedelta(minutes=minutes)
        return Moment(later.astimezone(now.tzinfo))
    clock = _CLOCK.search(text)
    rest = " ".join(_CLOCK.sub(" ", text, count=1).split())
    if _VAGUE.fullmatch(rest):
        return Moment()
    named = _DAY.fullmatch(rest)
    if named is None or rest == "this":
        return None
    every = named["every"] is not None or named["daily"]
    repeat = "weekly" if named["weekly"] else "daily" if every else ""
    repeat = "weekdays" if named["every"] == "weekday" else repeat
    wall = now.replace(tzinfo=None)
    try:
        days = _days(named, wall.date())
        hour = _time(clock, "night" if named["near"] == "tonight" else named["part"] or "")
    except ValueError:
        return Moment()
    if clock is None or hour is None:
        return Moment(day=rest)
    if not rest and _is_bare(clock) and datetime.combine(days[0], hour) <= wall:
        return Moment()  # "At 9", in the afternoon: tonight, or tomorrow?
    times = (datetime.combine(each, hour) for each in days)
    return Moment(next((each for each in times if each > wall), None), repeat)


def leaves_time_out(tokens: Tokens, start: int, end: int) -> bool:
    """Whether words outside these may change when they mean, as in "every other Monday"."""
    before, after = _words(tokens[:start]), _words(tokens[end:])
    if _CLOCK.fullmatch(_words(tokens[start:end])) and _OF_DAYS.search(f"{before} {after}"):
        return True
    last = before.removesuffix(" at").removesuffix(" on").rpartition(" ")[2]
    return bool(_OF_DAYS.fullmatch(last)) or last in ("other", "last", "and", "or", "past", "to")


def _words(tokens: Tokens) -> str:
    """As typed, because a word of time must not be mended into another."""
    words = []
    for token in tokens:
        typed = token.text.lower()
        word = SHORT_FORMS.get(typed, typed) if token.number is None else token.word
        words.append((":" if token.gap == ":" else " ") + (typed if typed.isdigit() else word))
    return "".join(words).strip()


def _is_bare(clock: re.Match[str]) -> bool:
    """Whether it could be before noon or after."""
    return bool(clock["hour"] and not clock["half"] and re.fullmatch("[1-9]|1[01]", clock["hour"]))


def _time(clock: re.Match[str] | None, part: str) -> time | None:
    if clock is None or clock["noon"]:
        return time(12) if clock else None
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if clock["half"]:
        late = clock["half"] == "p"
        return time(hour % 12 + 12 * late, minute) if 1 <= hour <= 12 else None
    if part == "night" and (hour == 12 or hour < 6):
        return None
    if _is_bare(clock) and part not in ("", "morning"):
        return time(hour + 12, minute)
    # A bare 7 to 11 is the morning. Earlier than that, either half of the day is likely.
    return None if _is_bare(clock) and hour < 7 and not part else time(hour, minute)


def _days(named: re.Match[str], today: date) -> list[date]:
    """The days that it may be, soonest first."""
    week = [today + timedelta(days=ahead) for ahead in range(8)]
    if named["near"]:
        return [week[_NEAR.get(named["near"], 2)]]
    if named["unit"]:
        count = 1 if named["count"] == "a" else int(named["count"])
        return [today + timedelta(days=count * (7 if named["unit"] == "week" else 1))]
    if named["weekday"]:
        return [each for each in week if each.weekday() == WEEKDAYS[named["weekday"]]]
    if named["iso"]:
        return [date.fromisoformat(named["iso"])]
    if named["date"]:
        month = next(MONTHS[word] for word in named["date"].split() if word in MONTHS)
        day = int(re.sub(r"\D", "", named["date"]))
        years = [int(named["year"])] if named["year"] else [today.year, today.year + 1]
        return [date(year, month, day) for year in years]
    return [each for each in week if named["every"] != "weekday" or each.weekday() < 5]
