"""Proposes which column holds what, for a file of no known till."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from store_copilot.importing.columns import FIELDS, HINTS, SPELLINGS, is_personal
from store_copilot.importing.formats import positions
from store_copilot.importing.header import Header
from store_copilot.importing.options import Kind
from store_copilot.importing.tables import Table

MONEY = frozenset({"price", "total", "with_tax", "gross"})
_DATE = re.compile(r"\d{1,4}([-/. ])(\d\d?|[^\W\d]{3,9})\1\d{1,4}(?![\d.])|\w{3,9} \d\d?, \d{4}")
_BARE_QUANTITY = {"quantity", "qty", "count", "units"}  # Sold, or in stock.
_TAXED_TOTALS = {"total", "totalprice", "totalamount", "gross"}
_STOCK_FILE = re.compile("stock|inventory|catalog", re.IGNORECASE)


@dataclass
class Proposal:
    kind: Kind
    columns: dict[str, int]
    doubts: list[str] = field(default_factory=list)  # The owner must confirm a proposal with any.
    notes: list[str] = field(default_factory=list)


def propose(table: Table, header: Header, kind: Kind | None, file_name: str) -> Proposal:
    sales, items = (_spelled(SPELLINGS[each], header.plain) for each in ("sales", "catalogue"))
    dated = _dated_column(table, header)
    kind = kind or _kind_of(sales, items, header, dated)
    proposal = Proposal(kind or "catalogue", sales if kind == "sales" else items)
    if kind is None and not _STOCK_FILE.search(file_name):
        heading = header.headings[items["stock"]]
        proposal.doubts.append(
            f"The file has no date, so it cannot be read as sales. Is {heading!r} the stock?"
        )
    if kind == "sales":
        _refine_sales(proposal, header, dated)
    else:
        _guess(proposal, header, ("name", "sku"))
    _doubt_name(proposal, header)
    for at in proposal.columns.values():
        if header.plain[at] and header.plain.count(header.plain[at]) > 1:
            proposal.doubts.append(f"Two columns are named {header.headings[at]!r}.")
    return proposal


def _spelled(spellings: Mapping[str, str], headings: Sequence[str]) -> dict[str, int]:
    return {name: at[0] for name, each in spellings.items() if (at := positions(each, headings))}


def _dated_column(table: Table, header: Header) -> int | None:
    rows = [cells for line, cells in table.top if line > header.line]
    for at, heading in enumerate(header.headings):
        dates = sum(bool(_DATE.match(cells[at])) for cells in rows if at < len(cells))
        if 2 * dates > len(rows) and not is_personal(heading):
            return at
    return None


def _kind_of(
    sales: Mapping[str, int], items: Mapping[str, int], header: Header, dated: int | None
) -> Kind | None:
    """None for products with a quantity and nothing else to go by."""
    is_counted = "stock" in items and header.plain[items["stock"]] not in _BARE_QUANTITY
    is_stocked = is_counted or bool({"reorder_level", "lead_days"} & items.keys())
    if "date" in sales:
        is_sold = {"quantity", "order", "total", "with_tax", "gross"} & sales.keys()
        return "catalogue" if is_stocked and not is_sold else "sales"
    if is_stocked:
        return "catalogue"
    if dated is not None or "order" in sales:
        return "sales"
    if "stock" in items:
        return "catalogue" if {"cost", "supplier"} & items.keys() else None
    return "sales" if {"quantity", "total", "gross"} & sales.keys() else "catalogue"


def _refine_sales(proposal: Proposal, header: Header, dated: int | None) -> None:
    columns, plain = proposal.columns, header.plain
    if "date" not in columns and dated is not None:
        if columns.get("time") == dated:
            del columns["time"]
        _suggest(proposal, header, "date", dated)
    if "unit_cost" in columns and plain[columns["unit_cost"]] == "cost":
        if not MONEY & columns.keys():
            _suggest(proposal, header, "price", columns.pop("unit_cost"))
        elif "cost" not in columns:
            whose = "one unit" if "price" in columns else "the whole line"
            columns["unit_cost" if "price" in columns else "cost"] = columns.pop("unit_cost")
            proposal.notes.append(f"The cost was read as the shop's cost for {whose}.")
    is_amount = "total" in columns and plain[columns["total"]] == "amount"
    if is_amount and "price" in columns and "quantity" not in columns:
        _suggest(proposal, header, "quantity", columns.pop("total"))
    if "tax" in columns and "with_tax" not in columns:
        stated = "total" if "total" in columns else "gross"
        is_taxed = stated in columns and plain[columns[stated]] in _TAXED_TOTALS
        if is_taxed and (stated == "total" or "discount" not in columns):
            columns["with_tax"] = columns.pop(stated)
    for group in (("date",), ("name", "sku"), ("quantity",)):
        _guess(proposal, header, group)
    if not MONEY & columns.keys():
        _guess(proposal, header, ("total", "price"))


def _guess(proposal: Proposal, header: Header, fields: Sequence[str]) -> None:
    """If the file has none of these fields, suggest a column whose heading hints at one."""
    if proposal.columns.keys() & fields:
        return
    for name in fields:
        for at, heading in enumerate(header.plain):
            is_free = at not in proposal.columns.values() and not is_personal(heading)
            if is_free and re.search(HINTS[proposal.kind][name], heading):
                _suggest(proposal, header, name, at)
                return


def _suggest(proposal: Proposal, header: Header, name: str, at: int) -> None:
    proposal.columns[name] = at
    label = FIELDS[proposal.kind][name].lower()
    proposal.doubts.append(
        f"It is not clear what the column {header.headings[at]!r} holds. It may be the {label}."
    )


def _doubt_name(proposal: Proposal, header: Header) -> None:
    """Beside an email address or a phone number, a bare "Name" is as likely a customer's."""
    at = proposal.columns.get("name")
    if at is None or header.plain[at] not in ("name", "nombre", "title"):
        return
    if proposal.kind == "catalogue" and proposal.columns.keys() & {"sku", "stock", "cost"}:
        return
    personal = [heading for heading in header.plain if is_personal(heading)]
    if personal and not any(re.fullmatch("customer|client|.+name", each) for each in personal):
        del proposal.columns["name"]
        proposal.doubts.append(f"The column {header.headings[at]!r} may name products or people.")
