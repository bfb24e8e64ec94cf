"""Puts German, Spanish and French dates into English, with the phrases of Unicode's CLDR."""

import re
from collections.abc import Iterable
from datetime import timedelta
from functools import cache

from babel.dates import format_timedelta, get_month_names, get_relative_name

from memory.text.dates.words import MONTHS, WEEKDAYS
from memory.text.languages import LANGUAGES, language_of
from memory.text.words import fold_text

_OFFSETS = {"day": range(-2, 3)} | dict.fromkeys(
    ("week", "month", "year", *(day[:3] for day in WEEKDAYS)), range(-1, 2)
)
_TWO_DAYS = {-2: "day before yesterday", 2: "day after tomorrow"}  # CLDR's English lacks them.
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_ONE_TO_TEN = {
    "de": "eine[mr] zwei drei vier funf sechs sieben acht neun zehn",
    "es": "una? dos tres cuatro cinco seis siete ocho nueve diez",
    "fr": "une? deux trois quatre cinq six sept huit neuf dix",
}
_BEFORE_UNIT = "(?= (?:tag|woche|monat|jahr|dia|semana|mes|an|jour|semaine|mois)(?:e?[ns]|os?)?\\b)"
# After these, the word for tomorrow means morning.
_NOT_AFTER = "".join(f"(?<!{x} )" for x in ("guten", "am", "jeden", "la", "esta", "cada"))


def translate_dates(text: str) -> str:
    """English text comes back as it is. Other text is folded if it has a date."""
    language = language_of(text)
    if language == "en":
        return text
    folded = fold_text(text).replace("’", "'")
    for each in [language] if language else LANGUAGES:
        english = folded
        for pattern, replacement in _phrases(each, with_months=bool(language)):
            english = pattern.sub(replacement, english)
        if english != folded:
            return english
    return text


@cache
def _phrases(language: str, *, with_months: bool) -> list[tuple[re.Pattern[str], str]]:
    """Patterns with their English, the longest first. Months fit English too: "3 Mars bars"."""
    found = {}
    for field, offsets in _OFFSETS.items():
        for offset in offsets:
            if name := get_relative_name(field, offset, locale=language):
                english = get_relative_name(field, offset, locale="en") or _TWO_DAYS[offset]
                found[_NOT_AFTER * (english == "tomorrow") + _escape(name)] = english
    for unit, days in _UNIT_DAYS.items():
        for count in (-2, -1, 1, 2):
            delta = timedelta(days * count)
            phrase = format_timedelta(delta, unit, 1000, add_direction=True, locale=language)  # type: ignore[arg-type]
            english = rf"\1 {unit}s ago" if count < 0 else rf"in \1 {unit}s"
            found[_escape(phrase).replace(str(abs(count)), r"(\d{1,3})")] = english
    for number, name in get_month_names("wide", locale=language).items() if with_months else ():
        month, name = MONTHS[number - 1], _escape(name)
        found[rf"(\d\d?)(?:\.|er)? (?:de )?{name}(?: de(?= \d))?"] = rf"\1 {month}"
        found[rf"(?:im|en) {name}(?: de(?= \d))?"] = f"in {month}"
    numbers = [(word, str(n)) for n, word in enumerate(_ONE_TO_TEN[language].split(), 1)]
    phrases = sorted(found.items(), key=lambda each: -len(each[0].removeprefix(_NOT_AFTER)))
    return _compile((word + _BEFORE_UNIT, digits) for word, digits in numbers) + _compile(phrases)


def _compile(phrases: Iterable[tuple[str, str]]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(rf"(?<![\w-]){pattern}\b"), english) for pattern, english in phrases]


def _escape(phrase: str) -> str:
    """The article of "la semana pasada" is optional."""
    escaped = re.escape(fold_text(phrase).replace("’", "'"))
    return re.sub(r"^((?:el|la|le)\\ |l')", r"(?:\1)?", escaped)
