"""Markdown that reads well rendered, and as it stands in a terminal."""

import re
from collections.abc import Sequence
from decimal import Decimal

from store_copilot.analytics.numbers import format_money
from store_copilot.analytics.stock import StockItem

_MARKUP = re.compile(r"[\\`*_\[\]<>|~]|&(?=#?\w+;)")


def escape(text: str) -> str:
    """Text that stays text within a line or a table's cell. It must not open a line."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], *, align: str) -> str:
    """`align` has `<` or `>` for each column. Every cell is escaped."""
    cells = [[escape(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    columns = list(zip(align, widths, strict=True))
    lines = [
        [f"{cell:{side}{width}}" for cell, (side, width) in zip(row, columns, strict=True)]
        for row in cells
    ]
    lines.insert(1, [(":" if side == ">" else "-").rjust(width, "-") for side, width in columns])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def format_percent(percent: Decimal | None) -> str:
    return "unknown" if percent is None else f"{percent:,}%"


def format_change(change: Decimal) -> str:
    """Such as "up 4.5% on", to stand before what it is compared with."""
    return f"{'up' if change > 0 else 'down'} {abs(change):,}% on" if change else "level with"


def format_price(item: StockItem, currency: str) -> str:
    return format_money(item.price, currency, exact=True)
