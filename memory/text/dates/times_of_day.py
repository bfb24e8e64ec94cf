"""Finds the times of day in a question about the past, such as "this morning" or "after 6pm"."""

import re
from datetime import time
from typing import NamedTuple

from memory.text.dates.words import MONTH, WEEKDAY

_PARTS = {
    "morning": (0, 12),
    "breakfast": (0, 10),
    "lunch": (12, 14),
    "afternoon": (12, 17),
    "evening": (17, 24),
    "night": (17, 24),
}
_PART = (
    r"morning|afternoon|evening|night|lunch"
    # Breakfast is also in the names of goods.
    r"|breakfast(?=\W*$|\ ?(?:time|rush|sales|trade|takings|on|last|this|yesterday|today)\b)"
)
_CLOCK = r"noon|midday|\d\d?(?:[:.]\d\d)?(?:\ ?[ap]\.?m\b|\ ?o['’]?clock)?"
_NO_DATE = rf"(?![\w/:%-]|[.,]\d|\ (?:of\ )?(?:{MONTH}|(?:day|week|month|year)s?)\b)"
_TIMES = re.compile(
    rf"""
    "[^"]*" | (?:^\W*|good\ )(?:{_PART})(?=\s*[,!.]|\ (?:what|how|which|can|could|show)\b)
    | (?:{MONTH})\ \d\d?\b(?![:.]\d|\ ?[ap]m) | morning\ (?:brief|update|rundown)
    | (?P<outside>(?:outside|excluding|except|without|apart\ from|not\ counting)(?:\ of)?\ )?
    (?<![\w/.-])(?:
        (?:(?P<lead>between|from)\ )?(?P<first>{_CLOCK})
        \ ?(?:and|to|-|–|until|till|til)\ ?(?P<last>{_CLOCK}){_NO_DATE}
      | (?P<side>before|until|till|up\ to|by|after|since|from|past|at)\ (?P<edge>{_CLOCK}){_NO_DATE}
        (?:\ onwards?)?
      | (?P<beside>before|after)\ lunch(?:\ ?time)?\b
      | (?:(?P<day>this|last|{WEEKDAY}|weekday|weekend)\ |(?:(?:in|at|over|during)\ )?(?:the\ )?)
        (?P<to>to)?(?P<part>{_PART})(?:\ ?time)?(?P<plural>s|es)?\b(?:\ (?:rush|hours?|shift))?
    )
    (?:\ (?:in\ the|at)\ (?P<half>morning|afternoon|evening|night)s?\b)?
    """,
    re.VERBOSE | re.IGNORECASE,
)


class TimeOfDay(NamedTuple):
    """None is midnight. If `start` is the later, it runs over midnight. `end` is not included."""

    start: time | None
    end: time | None


class AmbiguousTimeError(ValueError):
    """An hour could be before noon or after. The message is its words."""


def take_times_of_day(text: str) -> tuple[list[TimeOfDay], str]:
    """The times, and the text without them. "This morning" leaves "today"."""
    found: list[TimeOfDay] = []

    def take(match: re.Match[str]) -> str:
        if (minutes := _minutes(match)) is None:
            return match[0]
        start, end = (time(*divmod(x, 60)) if x % 1440 else None for x in minutes)
        found.append(TimeOfDay(end, start) if match["outside"] else TimeOfDay(start, end))
        day = "this" if match["to"] else (match["day"] or "").lower()
        return {"this": "today", "last": "yesterday"}.get(
            day, day + "s" * bool(day and match["plural"])
        )

    rest = _TIMES.sub(take, text)
    return list(dict.fromkeys(found)), rest


def _minutes(match: re.Match[str]) -> tuple[int, int] | None:
    """Since midnight. None if the words are no time after all."""
    half = {"": "", "morning": "am"}.get((match["half"] or "").lower(), "pm")
    if match["part"]:
        start, end = _PARTS[match["part"].lower()]
        return start * 60, end * 60
    if match["beside"]:
        return (0, 12 * 60) if match["beside"].lower() == "before" else (14 * 60, 0)
    if match["first"]:
        return _range(match, half)
    side = (match["side"] or "").lower()
    if not side or (match["edge"].isdigit() and side not in ("before", "after") and not half):
        return None
    if side == "after" and match["edge"] in ("7", "8", "9", "10") and not half:
        raise AmbiguousTimeError(match[0])
    if (edge := _read_clock(match["edge"], half)) is None:
        return None
    if side == "at":
        return edge, edge + 60
    return (edge, 0) if side in ("after", "since", "from", "past") else (0, edge)


def _range(match: re.Match[str], half: str) -> tuple[int, int] | None:
    first, last = match["first"], match["last"]
    if (first + last).isdigit() and not (match["lead"] and max(int(first), int(last)) <= 12):
        return None
    end = _read_clock(last, half)
    start = _read_clock(first, "pm" if end and end >= 13 * 60 else "am")
    if start and end and start >= end and last.isdigit() and not half and end <= 12 * 60:
        end += 12 * 60  # "From 9 to 7."
    elif start and end and start >= end:
        start = _read_clock(first, "am")
    return None if start is None or end is None else (start, end)


def _read_clock(text: str, half: str) -> int | None:
    """With no half of the day, 7 to 11 is the morning."""
    if not (numbers := re.findall(r"\d+", text)):
        return 12 * 60
    hour, minute = int(numbers[0]), int(numbers[-1]) if numbers[1:] else 0
    if written := re.search(r"([ap])\.?m", text.lower()):
        half = f"{written[1]}m"
    if hour > 24 or minute > 59:
        return None
    if hour == 12 and written:
        hour = 12 * (half == "pm")
    elif 0 < hour < 12 and (written or not text.startswith("0")):
        hour += 12 * (half == "pm" if half else hour < 7)
    return hour * 60 + minute
