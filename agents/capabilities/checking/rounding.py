"""Whether a figure, as it is written, is a fair way to give a value."""

import re
from decimal import Decimal

from agents.capabilities.checking.evidence import Evidence, Known
from agents.capabilities.checking.lexicon import PACK_OF
from agents.capabilities.checking.numerals import Numeral, Reading

# The most that a figure may be off, as a share of the value.
ROUNDED = Decimal("0.05")  # To its last digit: £12 for £12.40, but not £2 for £2.40.
TO_ZEROS = Decimal("0.005")  # With no word that says so: £12,400 for £12,437.
HEDGED = Decimal("0.12")  # "About 90".
BOUNDED = Decimal("0.3")  # "Over 3,000", or an end of "3,000-4,000".
MEASURES = ("lit", "milli", "mili", "centi", "gram", "kilo")


def matches_of(numeral: Numeral, evidence: Evidence) -> list[Known]:
    """In the order of the evidence, which has the latest first."""
    near: dict[int, Known] = {}
    for each in numeral.readings:
        reach = each.step + each.value * (Decimal("0.5") if numeral.hedge else 2 * TO_ZEROS)
        for scale in (1, 100) if numeral.kind == "percent" else (1,):
            near.update(
                evidence.between((each.value - reach) / scale, (each.value + reach) / scale)
            )
    return [near[place] for place in sorted(near) if fits(numeral, near[place])]


def fits(numeral: Numeral, known: Known) -> bool:
    if not _same_sort(numeral, known):
        return False
    if numeral.sign * known.value < 0 and "change" in known.key:
        return False
    values = [abs(known.value)]
    if numeral.kind == "percent" and known.sort == "any" and values[0] % 1:
        values.append(values[0] * 100)
    return any(_gives(numeral, x, value, known) for x in numeral.readings for value in values)


def _same_sort(numeral: Numeral, known: Known) -> bool:
    if known.sort == "name":
        words = set(re.findall(r"[^\W\d_]+", known.name))
        glued = numeral.after[:1].isalpha() or numeral.after.startswith("-")
        # "2L" may be written out, in any language: "2 litres", "2 Liter".
        unit = "".join(numeral.next_words[:1])
        measure = unit.startswith(MEASURES) and not words.isdisjoint(("l", "ml", "cl", "g", "kg"))
        beside = numeral.neighbours & words or PACK_OF.search(numeral.before)
        return numeral.kind == "plain" and bool(glued or measure or beside)
    if numeral.kind == "percent":
        return known.sort in ("percent", "any")
    if numeral.kind == "money":
        return known.sort in ("money", "plain", "any")
    # In a table the heading may hold the sign.
    return known.sort != "percent" or numeral.readings[0].step < 1


def _gives(numeral: Numeral, reading: Reading, value: Decimal, known: Known) -> bool:
    off = abs(reading.value - value)
    if not off:
        return True
    # A bare 3 is a count, and no way to give a price of 2.99.
    if known.sort == "name" or (numeral.kind == "plain" and known.sort == "money" and value < 100):
        return False
    if numeral.hedge == "over" and value < reading.value:
        return False
    if numeral.hedge == "under" and value > reading.value:
        return False
    if off <= reading.step / 2:
        small = numeral.kind == "percent" or reading.step < 1
        return small or bool(numeral.hedge) or off <= value * ROUNDED
    if reading.value < max(each.value for each in numeral.readings):
        return False  # "About 2,500" is no way to give 2.49, though "2,500" may be 2.5.
    step = _round_step(reading)
    if not numeral.hedge:
        return value >= 1000 and step >= 10 and off <= min(step / 2, value * TO_ZEROS)
    if numeral.hedge == "about":
        return off <= min(step / 2, value * HEDGED)
    return off < step and (off <= value * BOUNDED or off < reading.step)


def _round_step(reading: Reading) -> Decimal:
    """The coarsest step that it may have been rounded to: 500 for 12,500, and 1,000 for 12,000."""
    step = reading.step
    while reading.value and not reading.value % (step * 10):
        step *= 10
    return step if reading.value % (step * 5) or step * 5 >= reading.value else step * 5
