"""Matches each figure of a sentence to the values in the evidence that have its size."""

import re
from collections.abc import Iterator
from decimal import Decimal

from agents.capabilities.checking import lexicon
from agents.capabilities.checking.dates import follows_month
from agents.capabilities.checking.evidence import Evidence, KnownValue
from agents.capabilities.checking.lexicon import PACK_OF
from agents.capabilities.checking.numerals import Numeral, Reading, parse_numerals

_EXAMPLE_WINDOW = 150
_YEAR = re.compile(r"(?:19|20)\d\d")

# Tolerances, as a share of the value.
ROUNDING_TOLERANCE = Decimal("0.05")  # To its last digit: £12 for £12.40, but not £2 for £2.40.
ZEROS_TOLERANCE = Decimal("0.005")  # With no word that says so: £12,400 for £12,437.
ABOUT_TOLERANCE = Decimal("0.12")  # "About 90".
BOUND_TOLERANCE = Decimal("0.3")  # "Over 3,000", or an end of "3,000-4,000".
_UNITS = ("lit", "milli", "mili", "centi", "gram", "kilo")


def match_figures(sentence: str, evidence: Evidence) -> list[tuple[Numeral, list[KnownValue]]]:
    """Each figure, with the values that it could be. An invented one has none."""
    return [pair for x in parse_numerals(sentence) for pair in _candidates(x, sentence, evidence)]


def _candidates(
    numeral: Numeral, sentence: str, evidence: Evidence
) -> Iterator[tuple[Numeral, list[KnownValue]]]:
    """Nothing for a numeral that turns out to be no figure."""
    if _is_no_figure(numeral, sentence, evidence):
        return
    matches = _matching_values(numeral, evidence)
    names = [known.name for known in matches if known.category == "name"]
    if names and (len(names) == len(matches) or _is_part_of_name(names, numeral, sentence)):
        return
    if numeral.kind == "plain":
        matches += [known for known in evidence.lengths if _matches(numeral, known)]
        matches += _matching_periods(numeral, evidence)
    parts = [pair for part in numeral.parts for pair in _candidates(part, sentence, evidence)]
    if numeral.parts and not matches and all(backed for _, backed in parts):
        yield from parts
    else:
        yield numeral, matches


def _is_part_of_name(names: list[str], numeral: Numeral, sentence: str) -> bool:
    """The 4 of "Toilet Roll 4 Pack" is no figure, though some count may be 4 too."""
    return any(
        name in sentence[max(0, numeral.end - len(name)) : numeral.start + len(name)].casefold()
        for name in names
    )


def _is_no_figure(numeral: Numeral, sentence: str, evidence: Evidence) -> bool:
    near = max(0, numeral.start - _EXAMPLE_WINDOW), numeral.end + _EXAMPLE_WINDOW
    if any(x.start() < numeral.start < x.end() for x in lexicon.EXAMPLE.finditer(sentence, *near)):
        return True
    if numeral.kind != "plain":
        return False
    counts = any(word[-1] == "s" and word[:-1] in evidence.nouns for word in numeral.next_words)
    if _YEAR.fullmatch(year := sentence[numeral.start : numeral.end]):
        dated = not counts and (
            follows_month(numeral.before) or lexicon.IN_YEAR.search(numeral.before)
        )
        return bool(dated or evidence.years & {int(year) - 1, int(year), int(year) + 1})
    if lexicon.OWN_POINTS.intersection(numeral.next_words):
        return True
    value = numeral.readings[0].value
    listed = value % 1 == 0 and any(0 < value <= each.value for each in evidence.lengths)
    if numeral.spelled:
        return listed or not counts
    if lexicon.SOME_ROWS.search(numeral.before):
        return listed or "?" in sentence
    is_first_cell = re.fullmatch(r"\s*\|[\s*]*", sentence[: numeral.start]) is not None
    return listed and is_first_cell and re.match(r"[.*\s]*\|", numeral.after) is not None


def _matching_periods(numeral: Numeral, evidence: Evidence) -> list[KnownValue]:
    unit = next(
        (lexicon.PERIODS[word] for word in numeral.next_words if word in lexicon.PERIODS), None
    )
    if not (unit := unit or bool(lexicon.SAME_UNIT.search(numeral.before))):
        return []
    value = numeral.readings[0].value
    return [span for span in evidence.spans if round(span.value / unit) == value]


def _matching_values(numeral: Numeral, evidence: Evidence) -> list[KnownValue]:
    """In the order of the evidence, which has the latest first."""
    near: dict[int, KnownValue] = {}
    for each in numeral.readings:
        reach = each.step + each.value * (Decimal("0.5") if numeral.hedge else 2 * ZEROS_TOLERANCE)
        for scale in (1, 100) if numeral.kind == "percent" else (1,):
            near.update(
                evidence.between((each.value - reach) / scale, (each.value + reach) / scale)
            )
    return [near[index] for index in sorted(near) if _matches(numeral, near[index])]


def _matches(numeral: Numeral, known: KnownValue) -> bool:
    if not _same_category(numeral, known):
        return False
    if numeral.sign * known.value < 0 and "change" in known.key:
        return False
    values = [abs(known.value)]
    if numeral.kind == "percent" and known.category == "any" and values[0] % 1:
        values.append(values[0] * 100)
    return any(_is_close(numeral, x, value, known) for x in numeral.readings for value in values)


def _same_category(numeral: Numeral, known: KnownValue) -> bool:
    if known.category == "name":
        words = set(re.findall(r"[^\W\d_]+", known.name))
        glued = numeral.after[:1].isalpha() or numeral.after.startswith("-")
        # "2L" may be written out, in any language: "2 litres", "2 Liter".
        unit = "".join(numeral.next_words[:1])
        measure = unit.startswith(_UNITS) and not words.isdisjoint(("l", "ml", "cl", "g", "kg"))
        beside = numeral.neighbours & words or PACK_OF.search(numeral.before)
        return numeral.kind == "plain" and bool(glued or measure or beside)
    if numeral.kind == "percent":
        return known.category in ("percent", "any")
    if numeral.kind == "money":
        return known.category in ("money", "plain", "any")
    if known.category == "money" and numeral.readings[0].step == 1:
        return not lexicon.COUNTED.match(numeral.after)
    # In a table the heading may hold the sign.
    return known.category != "percent" or numeral.readings[0].step < 1


def _is_close(numeral: Numeral, reading: Reading, value: Decimal, known: KnownValue) -> bool:
    """Whether the figure is the value, or a fair rounding of it."""
    off = abs(reading.value - value)
    if not off:
        return True
    # A bare 3 is a count, and no way to give a price of 2.99.
    is_price = known.category == "money" and value < 100
    if known.category == "name" or (numeral.kind == "plain" and is_price):
        return False
    if numeral.hedge == "over" and value < reading.value:
        return False
    if numeral.hedge == "under" and value > reading.value:
        return False
    if off <= reading.step / 2:
        small = numeral.kind == "percent" or reading.step < 1
        return small or bool(numeral.hedge) or off <= value * ROUNDING_TOLERANCE
    if reading.value < max(each.value for each in numeral.readings):
        return False  # "About 2,500" is no way to give 2.49, though "2,500" may be 2.5.
    step = _round_step(reading)
    if not numeral.hedge:
        return value >= 1000 and step >= 10 and off <= min(step / 2, value * ZEROS_TOLERANCE)
    if numeral.hedge == "about":
        return off <= min(step / 2, value * ABOUT_TOLERANCE)
    return off < step and (off <= value * BOUND_TOLERANCE or off < reading.step)


def _round_step(reading: Reading) -> Decimal:
    """The coarsest step that it may have been rounded to: 500 for 12,500, and 1,000 for 12,000."""
    step = reading.step
    while reading.value and not reading.value % (step * 10):
        step *= 10
    return step if reading.value % (step * 5) or step * 5 >= reading.value else step * 5
