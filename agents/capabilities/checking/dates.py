"""Finds dates and times in an answer. Their digits are not figures."""

import re
from collections.abc import Iterator
from typing import cast

from babel.dates import get_day_names, get_month_names
from django.utils.functional import SimpleLazyObject

from agents.capabilities.checking.lexicon import CURRENCY_CODES, CURRENCY_SIGNS

_LANGUAGES = ("en", "de", "es", "fr", "pt", "it", "nl")
# The other languages' short month names are English words, such as "out" and "set".
_ABBREVIATED = _LANGUAGES[:4]

MONTHS = {
    name.rstrip(".").casefold(): number
    for language in _LANGUAGES
    for names in (
        get_month_names("wide", locale=language),
        get_month_names("abbreviated" if language in _ABBREVIATED else "wide", locale=language),
    )
    for number, name in names.items()
    if name != "ago"
}
_WEEKDAYS = {
    *(name for each in _LANGUAGES for name in get_day_names("wide", locale=each).values()),
    *get_day_names("abbreviated", locale="en").values(),
    *(name.rstrip(".") for name in get_day_names("abbreviated", locale="fr").values()),
}

_MONTH = rf"(?<![^\W\d])(?!(?-i:may)\b)(?:{'|'.join(MONTHS)})\b"
_WEEKDAY = rf"\b(?:{'|'.join(_WEEKDAYS)})\b\.?,?\s"
_DAY = (
    r"(?<![\w£$€¥])(?<!\d[.,])(?:[12]\d|3[01]|0?[1-9])(?!\d|[.,]\d|\s?[%€£$])"
    r"(?:st|nd|rd|th|er|\.?º)?"
)
# In "On Saturday 19 orders came in", the number counts.
_LAST_DAY = rf"{_DAY}(?![^\W\d]|\s(?!was|has|vs|versus|its|this|plus)(?-i:[a-z]{{2,}}s)\b)"
_YEAR = r"(?:,?\s(?:de\s)?(?:19|20)\d\d(?!\d|[.,]\d))?"
_UNTIL = (
    r"\s?(?:[-–—/&]|to|through|until|and|or|bis(?:\szum)?|und(?:\sdem|\sam)?|al|a|y(?:\sel)?"
    rf"|hasta\sel|au|et(?:\sle)?)\s?(?:the\s)?(?:{_WEEKDAY})?"
)


def compile_on_use(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """These take a fifth of a second, which every command would otherwise wait for."""
    return cast(re.Pattern[str], SimpleLazyObject(lambda: re.compile(pattern, flags)))


_NAMED_DATE = compile_on_use(
    rf"(?:{_DAY}\.?(?:{_UNTIL}|,\s(?={_DAY}\.?(?:{_UNTIL}|,)))){{0,8}}"
    rf"{_DAY}\.?[\s-]?(?:of\s|de\s)?{_MONTH}{_YEAR}"
    rf"|{_MONTH}[*_]*\s\({_DAY}[-–]{_DAY}(?=[,)])"
    rf"|{_MONTH}\.?\s{_LAST_DAY}(?:(?:,\s{_DAY}){{0,8}},?{_UNTIL}{_LAST_DAY})?{_YEAR}",
    re.IGNORECASE,
)
_ISO_DATE = re.compile(r"\b\d{4}-(\d\d)-(\d\d)(?:T[\d:.+Z-]+)?")
# "12.05." is a day, but not in "It cost CHF 12.05." or "The average was 12.05."
_NO_AMOUNT = "".join(
    rf"(?<!{lead})(?<!{lead}\s)"
    for lead in (CURRENCY_SIGNS, CURRENCY_CODES, r"\b(?:is|at)", r"\bwas", r"\bwere")
)
_OTHER_DATE_OR_TIME = compile_on_use(
    r"\b\d{4}-\d\d\b|\b[0-3]?\d/[0-3]?\d(?:/\d{2,4})?\b|\b[0-3]?\d\.[01]?\d\.(?:19|20)\d\d"
    rf"|(?<![\w.,]){_NO_AMOUNT}[0-3]?\d\.(?:0[1-9]|1[0-2])\.(?!\d)"
    r"|(?:\b(?:am|im|vom|bis|de[mnrs]|die|das|zu[mr]|ab|und)\s|\.\s?[-–]\s?)[0-3]?\d\.(?:[01]?\d\.)?(?!\d)"
    r"|\b[0-3]?\d\.(?:[01]?\d\.)?(?=\s?(?:[-–]|bis)\s?[0-3]?\d\.)"
    r"|\b[0-2]?\d:[0-5]\d(?::\d\d)?|\b[0-2]?\d(?:[.h][0-5]\d)?\s?(?:[ap]\.?m\b|uhr\b|o'clock|h\b)"
    r"|(?<![\d.,])[0-2]?\d(?=\s?(?:[-–]|to|and|bis|und)\s?[0-2]?\d\s?(?:[ap]\.?m|uhr|h)\b)"
    r"|\b20\d\d/\d\d\b|(?<!\d)['’]\d\d\b|\d{1,4}\s?[年月日時]",
    re.IGNORECASE,
)
_BARE_DAY = compile_on_use(
    rf"(?:{_WEEKDAY}|\b(?:el|del|al|le|du|au|días?)\s){_LAST_DAY}(?:{_UNTIL}{_LAST_DAY})?",
    re.IGNORECASE,
)


def date_spans(text: str) -> Iterator[tuple[int, int]]:
    for pattern in (_ISO_DATE, _NAMED_DATE, _OTHER_DATE_OR_TIME, _BARE_DAY):
        yield from (found.span() for found in pattern.finditer(text))


def follows_month(before: str) -> bool:
    return bool(re.search(rf"{_MONTH}\.?,?\s(?:de\s)?[*_]*$", before, re.IGNORECASE))
