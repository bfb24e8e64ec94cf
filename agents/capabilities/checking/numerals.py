"""Parses the numbers in a text, with their units and hedges, in any locale's format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from django.utils.functional import cached_property

from agents.capabilities.checking import lexicon
from agents.capabilities.checking.dates import date_spans

Kind = Literal["money", "percent", "plain"]
Hedge = Literal["", "about", "over", "under", "range"]
MAX_DIGITS = 18  # A longer run of digits is a code.
WINDOW = 40  # Characters each side of a number that are searched for words about it.

_NUMBER = re.compile(
    rf"(?:(?<=\b{lexicon.CURRENCY_CODES})|(?<![A-Za-z\d_])(?<![A-Za-z]-)(?<![A-Za-z]\d-)(?<!\d[.,]))"
    r"(?:\d{1,3}(?:[ \u00a0\u202f\u2009'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
)
_WORD = re.compile(r"[^\W\d_]+")
_SPELLED = re.compile(rf"(?<![\w-])(?:{'|'.join(lexicon.SPELLED)})(?![\w-])", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    value: Decimal
    step: Decimal  # What its last digit is worth.


@dataclass(frozen=True)
class Numeral:
    """A number as it is written, and what the words around it say of it.

    Attributes:
        start: With `end`, its place in the text, currency and percent sign included.
        readings: "1.234" has two.
        parts: "5 120" may be one number, or these two.
        sign: 1 or -1, where the words say that something rose or fell.
        before: The text just before it, and `after` the text just after.
    """

    start: int
    end: int
    readings: tuple[Reading, ...]
    kind: Kind = "plain"
    hedge: Hedge = ""
    sign: int = 0
    before: str = ""
    after: str = ""
    spelled: bool = False
    parts: tuple["Numeral", ...] = ()

    @cached_property
    def next_words(self) -> list[str]:
        return _WORD.findall(re.split(r"[^\w\s*-]|\d", self.after)[0].casefold())[:2]

    @cached_property
    def neighbours(self) -> set[str]:
        return {*self.next_words[:1], *_WORD.findall(self.before.casefold())[-1:]}


def parse_numerals(text: str) -> list[Numeral]:
    """Skips dates, times, ranks, names of periods, codes and URLs."""
    blanked = list(text)
    for start, end in (*date_spans(text), *(x.span() for x in lexicon.NO_FIGURE.finditer(text))):
        blanked[start:end] = "¤" * (end - start)
    plain = "".join(blanked)
    numbers = (x for x in _NUMBER.finditer(plain) if sum(map(str.isdigit, x[0])) <= MAX_DIGITS)
    found = [each for x in numbers if (each := _parse_at(plain, *x.span())).readings]
    for at in range(1, len(found)):
        found[at - 1 : at + 1] = _share_modifiers(*found[at - 1 : at + 1], text=plain)
    return sorted([*found, *_spelled_numerals(plain)], key=lambda each: each.start)


def _share_modifiers(first: Numeral, second: Numeral, *, text: str) -> tuple[Numeral, Numeral]:
    """In "4-5%" and "about £630 and £790", one figure's sign or hedge is the other's too."""
    gap = text[first.end : second.start].strip("*_").casefold()
    is_range = gap in ("-", "–") or (
        bool(lexicon.BETWEEN.search(first.before)) and gap in lexicon.JOINS
    )
    if is_range:
        kind = second.kind if first.kind == "plain" else first.kind
        return replace(first, kind=kind, hedge="range"), replace(second, kind=kind, hedge="range")
    if gap in lexicon.JOINS and first.hedge == "about" and not second.hedge:
        return first, replace(second, hedge="about")
    return first, second


def _parse_at(text: str, start: int, end: int) -> Numeral:
    digits, parts = text[start:end], list[Numeral]()
    if (gap := digits.find(" ")) > 0:
        parts = [_parse_at(text, start, start + gap), _parse_at(text, start + gap + 1, end)]
    scale, kind = Decimal(1), "plain"
    if scaled := lexicon.SCALE.match(text, end):
        scale, end = lexicon.SCALES[scaled[1].casefold()], scaled.end()
    if unit := lexicon.UNIT_AFTER.match(text, end):
        kind, end = "percent" if unit["percent"] else "money", unit.end()
        scale /= 100 if unit["cents"] else 1
    if currency := lexicon.CURRENCY_BEFORE.search(text, max(0, start - 6), start):
        kind, start = "money", currency.start()
    before, after = text[max(0, start - WINDOW) : start], text[end : end + WINDOW]
    return Numeral(
        start,
        end,
        tuple(Reading(value * scale, step * scale) for value, step in _readings(digits)),
        kind,  # type: ignore[arg-type]
        _hedge(before, after),
        _sign(before, after),
        before,
        after,
        parts=tuple(parts),
    )


def _readings(digits: str) -> Iterator[tuple[Decimal, Decimal]]:
    for point, comma in (".,", ",."):
        whole, _, fraction = digits.partition(point)
        first, *groups = re.split(rf"[{comma}\s'’]", whole)
        grouped = not groups or (
            len(first) <= 3
            and int(first) > 0
            and len(groups[-1]) == 3
            and all(len(group) in (2, 3) for group in groups)  # Twos are India's.
        )
        if grouped and (not fraction or fraction.isdigit()):
            value = Decimal(f"{first}{''.join(groups)}.{fraction}")
            yield value, Decimal(1).scaleb(-len(fraction))


def _sign(before: str, after: str) -> int:
    rose = lexicon.RISE.search(before) or lexicon.RISE_AFTER.match(after)
    fell = lexicon.FALL.search(before) or lexicon.FALL_AFTER.match(after)
    return bool(rose) - bool(fell)


def _hedge(before: str, after: str) -> Hedge:
    if lexicon.OVER.search(before) or re.match(r"\+|s\b", after):
        return "over"
    if lexicon.UNDER.search(before):
        return "under"
    return "about" if lexicon.ABOUT.search(before) or lexicon.ABOUT_AFTER.match(after) else ""


def _spelled_numerals(text: str) -> Iterator[Numeral]:
    for found in _SPELLED.finditer(text):
        start, end = found.span()
        before, after = text[max(0, start - WINDOW) : start], text[end : end + WINDOW]
        value = Decimal(lexicon.SPELLED.get(found[0].casefold(), 0))
        readings = (Reading(value, Decimal(1)),)
        yield Numeral(start, end, readings, "plain", _hedge(before, after), 0, before, after, True)
