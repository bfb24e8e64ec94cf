"""The English words for months, weekdays, numbers and nearby days, and the patterns for them.

The dates found in episodes are stored in the index. A change to what `mentions` reads from these
tables leaves older rows behind.
"""

import re

from dateutil.parser import parserinfo

# From dateutil, because the names in `calendar` follow the process's locale.
MONTHS = tuple(names[-1].lower() for names in parserinfo.MONTHS)
WEEKDAYS = tuple(names[-1].lower() for names in parserinfo.WEEKDAYS)
# With their abbreviations. January is 1 and Monday is 0, as in `datetime`.
MONTH_NUMBERS = {name.lower(): n for n, names in enumerate(parserinfo.MONTHS, 1) for name in names}
WEEKDAY_NUMBERS = {name.lower(): n for n, names in enumerate(parserinfo.WEEKDAYS) for name in names}
WEEKDAY_NUMBERS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}

DAY_OFFSETS = {
    "day before yesterday": -2,
    "day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
}

_BELOW_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CARDINALS = {word: n for n, word in enumerate(_BELOW_TWENTY.split())}
CARDINALS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_NUMBERS = CARDINALS | ORDINALS | {"couple": 2, "few": 3}

# Pieces of regular expressions. None captures.
MONTH = f"(?:{'|'.join(MONTH_NUMBERS)})"
WEEKDAY = f"(?:{'|'.join(WEEKDAY_NUMBERS)})"
ORDINAL_SUFFIX = "(?:st|nd|rd|th)"
DAY_OF_MONTH = rf"\d\d?{ORDINAL_SUFFIX}?"
YEAR = r"(?:19|20)\d\d"


def parse_number(text: str | None) -> int:
    """The number in "21st", "third" or "a couple of". It is 1 where none is given, as in "a"."""
    if digits := re.match(r"\d+", text or ""):
        return int(digits[0])
    return next((_NUMBERS[word] for word in (text or "").split() if word in _NUMBERS), 1)
