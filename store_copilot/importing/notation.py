"""Settles how a file writes its dates and numbers, in a first walk through its rows."""

import re
from collections.abc import Collection, Mapping
from datetime import tzinfo

from store_copilot.importing.cells import Typed
from store_copilot.importing.dates import ORDERS, Dates, is_serial, order_of
from store_copilot.importing.numbers import Numbers, mark_of
from store_copilot.importing.options import Choices, Inconsistent, Mark, Order, Undecided
from store_copilot.importing.rows import Rows

SURVEYED = 0.25  # The share of the work that this is.
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. ]\d{3})+")
_THOUSANDS = {"point": re.compile(r"-?\d+,\d{3}"), "comma": re.compile(r"-?\d+\.\d{3}")}
_FRACTION = re.compile(r"-?0?[.,]\d*[1-9]\d*")
_NONE_OR_ALL = re.compile(r"-?[01]([.,]0*)?|\D*|.*%")
_FIGURES = re.compile(
    r"quantity|price|total|with_tax|gross|discount|percent_off|tax|unit_cost|cost|stock"
    r"|reorder_level|lead_days|order_\w+"
)


def notation_of(
    rows: Rows, choices: Choices, earlier: Choices, *, zone: tzinfo, currency: str
) -> tuple[Dates, Numbers]:
    """The owner's choice comes first, then what the file proves, then an earlier choice."""
    dates: dict[str, int] = {}
    figures: dict[str, int] = {}
    quantities: dict[str, int] = {}
    percents: set[str] = set()
    names = [name for name in rows.plan.columns if _FIGURES.fullmatch(name.split()[0])]
    for line, row in rows.walk(0, SURVEYED):
        dates.setdefault(row.get("date", ""), line)
        percents.add(row.get("percent_off", ""))
        for name in names:
            if not isinstance(row[name], Typed):
                figures.setdefault(row[name], line)
        if row.get("quantity") in figures:
            quantities.setdefault(row["quantity"], line)
        if _GROUPED.fullmatch(row.get("sku", "")):
            rows.note(
                "Some SKUs look like numbers with thousands marked. They were kept as written."
            )
    if any(map(is_serial, dates)):
        rows.note("Dates that are numbers were read as a spreadsheet's, with 45658 as 1 Jan 2025.")
    order = choices.date_order or _order(rows, dates, earlier.date_order)
    mark = choices.decimal or _mark(rows, figures, earlier.decimal)
    if not choices.decimal and all(_THOUSANDS[mark].fullmatch(x) for x in quantities if x):
        # More likely than thousands sold on every line, the column has kept a till's own mark.
        mark = _mark(rows, quantities, None) if any(quantities) else mark
    if in_fractions := _are_fractions(percents):
        rows.note("No discount in percent is above 1, so 0.1 was read as 10%.")
    return Dates(dates, order, zone), Numbers(mark, currency, in_fractions=in_fractions)


def _are_fractions(percents: Collection[str]) -> bool:
    telling = [cell for cell in percents if not _NONE_OR_ALL.fullmatch(cell)]
    return bool(telling) and all(map(_FRACTION.fullmatch, telling))


def _order(rows: Rows, cells: Mapping[str, int], earlier: Order | None) -> Order:
    try:
        return order_of(cells)
    except Inconsistent:
        raise
    except Undecided as doubt:
        if earlier and earlier in dict(doubt.answers):
            rows.note(f"Dates were read {ORDERS[earlier]}, as chosen before for these headings.")
            return earlier
        till = rows.plan.format
        dated = [cell for cell in cells if cell[:1].isdigit()]
        if till and till.day_first and all(re.fullmatch(till.day_first, cell) for cell in dated):
            rows.note("Dates were read day first, as this till writes them.")
            return "dmy"
        raise


def _mark(rows: Rows, cells: Mapping[str, int], earlier: Mark | None) -> Mark:
    try:
        return mark_of(cells)
    except Undecided as doubt:
        if not earlier or isinstance(doubt, Inconsistent):
            raise
        rows.note(f"The decimal mark was taken for a {earlier}, as chosen before.")
        return earlier
