"""Reads a shop's file of sales or products. It knows no database."""

from collections.abc import Callable
from dataclasses import replace
from datetime import tzinfo

from store_copilot.importing.columns import is_personal
from store_copilot.importing.formats import SHOPIFY_ORDERS
from store_copilot.importing.item_rows import read_items
from store_copilot.importing.mapping import plan_columns
from store_copilot.importing.notation import notation_of
from store_copilot.importing.options import Choices, Undecided, check_choices
from store_copilot.importing.orders import read_orders
from store_copilot.importing.records import Reading
from store_copilot.importing.rows import Rows
from store_copilot.importing.sale_rows import LineReader, read_lines
from store_copilot.importing.sheets import open_table

_NO_CHOICES = Choices()


def read_file(
    content: bytes,
    *,
    name: str,
    zone: tzinfo,
    currency: str,
    choices: Choices = _NO_CHOICES,
    remembered: Callable[[str], Choices | None] = lambda header_key: None,
    progress: Callable[[float], None] = lambda share: None,
) -> Reading:
    """A row that cannot be read is skipped. A file that could be misread raises `Undecided`.

    `remembered` gives the owner's choices for an earlier file with the same headings. `progress`
    is told the share that is done, from 0 to 1.
    """
    check_choices(choices)
    opened = open_table(content, choices, currency)
    earlier = remembered(opened.header.key) or _NO_CHOICES
    notes = list(opened.notes)
    if not choices.mapping and choices.kind in (None, earlier.kind):
        choices = replace(choices, kind=earlier.kind, mapping=earlier.mapping)
        notes += ["The columns were read as chosen before."] if earlier.mapping else []
    plan = plan_columns(opened.table, opened.header, choices, file_name=name, sheets=opened.sheets)
    rows = Rows(opened.table, opened.header, plan, progress)
    lines, items = [], []
    try:
        dates, numbers = notation_of(rows, choices, earlier, zone=zone, currency=currency)
        if plan.layout.kind == "catalogue":
            items = read_items(rows, numbers)
        elif plan.format is SHOPIFY_ORDERS:
            lines = read_orders(rows, LineReader(rows, dates, numbers, zone), numbers, currency)
        else:
            lines = read_lines(rows, LineReader(rows, dates, numbers, zone))
    except Undecided as doubt:
        doubt.layout = plan.layout
        doubt.answers = doubt.answers or [(x, x) for x in plan.layout.header if not is_personal(x)]
        raise
    progress(1.0)
    return Reading(plan.layout, lines, items, rows.skipped, notes + rows.notes)
