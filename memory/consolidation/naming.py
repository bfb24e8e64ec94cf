"""Finds names in a text by their capitals."""

import calendar
from collections.abc import Iterator

import regex

from memory.text.words import STOP

_WORD = r"\p{Lu}[\p{L}\p{M}\p{N}]*(?:[-&'’]\p{Lu}[\p{L}\p{M}]*)*"
_RUN = regex.compile(rf"(?<![\w\[/@-]){_WORD}(?: {_WORD}){{0,4}}(?!\w|['’]t\b)")
_SHORT = regex.compile(r"\b\p{Ll}{3,6}\b")
_COMMON = """hi hey hello dear thanks thank please yes ok okay oh wow well good great sorry ask tell
    call ring email add show order buy pay check remember remind forget pm asap fyi lol omg today
    tomorrow yesterday last next every"""
_NO_NAMES = STOP | {
    *_COMMON.split(),
    *(month.lower() for month in calendar.month_name),
    *(day.lower() + end for day in calendar.day_name for end in ("", "s")),
}
READ = 2000  # Characters.


def names_in(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is surely a name. Any word has a capital at the start of a sentence."""
    text = text[:READ]
    shouted = text.isupper()
    for run in _RUN.finditer(text):
        before = text[: run.start()].rstrip(" \"“'‘(*")
        opens = not before or not (before[-1].isalnum() or before[-1] in ",;&")
        words = run[0].split()
        if opens and len(words) == 2 and words[1].isupper() and not words[0].isupper():
            words, opens = words[1:], False
        while words and words[0].lower() in _NO_NAMES:
            words, opens = words[1:], False
        while words and words[-1].lower() in _NO_NAMES:
            words.pop()
        if 1 < len(name := " ".join(words)) <= 100:
            yield name, not shouted and (not opens or len(words) > 1 or name.isupper())


def short_words(text: str) -> list[str]:
    """Those that could be an abbreviation typed in lower case."""
    return [word for word in _SHORT.findall(text[:READ]) if word not in _NO_NAMES]
