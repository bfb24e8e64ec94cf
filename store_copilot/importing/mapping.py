"""Finds a file's header, and maps its columns: as the owner chose, by till, or by proposal."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from unicodedata import category

from store_copilot.importing.columns import (
    FIELDS,
    HINTS,
    MONEY_HEADING,
    SPELLINGS,
    STOCK_HEADING,
    Kind,
    find_columns,
    is_personal,
    normalize_heading,
)
from store_copilot.importing.records import Choices, Layout, Undecided
from store_copilot.importing.tables import MAX_COLUMNS, Row, Table
from store_copilot.importing.tills import TillFormat, detect_format
from store_copilot.names import folded
from tenants.errors import Invalid, TooLarge

_KNOWN_HEADINGS = {
    x for fields in SPELLINGS.values() for each in fields.values() for x in each.split()
}
# A figure, a date or an email address.
_DATA_CELL = re.compile(r"[\W\d_]*\d[\W\d_]*$|\d+\W\w+\W\d\d|\w+ \d\d?,? \d{4}|\S+@\S")

MONEY_FIELDS = frozenset({"price", "total", "with_tax", "gross"})
_DATE = re.compile(r"\d{1,4}([-/. ])(\d\d?|[^\W\d]{3,9})\1\d{1,4}(?![\d.])|\w{3,9} \d\d?, \d{4}")
# Sold, or in stock.
_BARE_QUANTITY = {"quantity", "qty", "count", "units", "menge", "cantidad", "quantite"}
_TAXED_TOTALS = {
    *("total", "totalprice", "totalamount", "gross"),
    *("gesamtpreis", "gesamt", "summe", "preciototal", "montanttotal"),
}
_NUMBER_CELL = re.compile(r"[^\w/:]*(?:[A-Z]{3} ?)?\d[\d.,'’\s]*(?:[A-Z]{3}|kr)?[^\w/:%]*")
_STOCK_FILE = re.compile("stock|inventory|catalog|inventa|bestand", re.IGNORECASE)

_REQUIRED_FIELDS: dict[Kind, dict[str, set[str]]] = {
    "sales": {"a date": {"date"}, "a product's name or SKU": {"sku", "name"}},
    "catalogue": {
        "a product's name or SKU": {"sku", "name"},
        "a price, cost or stock": FIELDS["catalogue"].keys() - {"sku", "name", "location"},
    },
}


@dataclass(frozen=True)
class Header:
    line: int  # The rows start below it.
    cells: list[str]  # As the file has them. Empty where it has no header.
    headings: tuple[str, ...]  # For people: none is empty, and no two are the same.
    plain: tuple[str, ...]
    is_familiar: bool

    @property
    def key(self) -> str:
        """Remembered choices are stored under this, so it must not change."""
        return sha256("\n".join(sorted(map(folded, self.headings))).encode()).hexdigest()


def find_header(tables: Sequence[Table], currency: str) -> tuple[Table, Header] | None:
    """The candidate table with the best header, and that header. None if the file is empty."""
    if not (tables := [table for table in tables if table.top]):
        return None
    score, table, row = max(
        ((_header_score(row[1], currency), table, row) for table in tables for row in table.top),
        key=lambda found: (found[0], -found[2][0]),
    )
    if score >= 2:
        return table, _make_header(row, currency, is_familiar=True)
    table = max(tables, key=_regularity)
    widest = max(_count_filled(row) for row in table.top)
    wide = [row for row in table.top if 2 * _count_filled(row) > widest]
    first_data = next((at for at, row in enumerate(wide) if _has_data(row[1])), 1)
    if first_data:
        return table, _make_header(
            max(wide[:first_data], key=_count_filled), currency, is_familiar=False
        )
    # A row of sales is never shown as the header: it may name a customer.
    width = max(len(cells) for _, cells in wide)
    _check_width(width)
    headings = tuple(f"Column {at + 1}" for at in range(width))
    return table, Header(wide[0][0] - 1, [], headings, ("",) * width, is_familiar=False)


def _header_score(cells: list[str], currency: str) -> int:
    headings = [normalize_heading(cell, currency) for cell in cells if 0 < len(cell) < 100]
    if detect_format(headings):
        return len(headings)
    known = len(_KNOWN_HEADINGS.intersection(headings))
    return known if known > 2 or not _has_data(cells) else 0


def _has_data(cells: list[str]) -> bool:
    return any(_DATA_CELL.match(cell[:100]) for cell in cells)


def _count_filled(row: Row) -> int:
    return sum(map(bool, row[1]))


def _regularity(table: Table) -> tuple[int, int]:
    """How many rows split into the same number of cells, and that number."""
    widths = Counter(len(cells) for _, cells in table.top if len(cells) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise TooLarge(f"The file is over the limit of {MAX_COLUMNS:,} columns.")


def _make_header(row: Row, currency: str, *, is_familiar: bool) -> Header:
    line, cells = row
    width = max(at for at, cell in enumerate(cells, 1) if cell)
    _check_width(width)
    texts = [" ".join(filter(str.isprintable, cell.split()))[:100] for cell in cells[:width]]
    headings: dict[str, str] = {}
    for at, text in enumerate(texts, 1):
        heading = text or f"Column {at}"
        while folded(heading) in headings:
            heading += f" (column {at})"
        headings[folded(heading)] = heading
    plains = tuple(normalize_heading(cell, currency) for cell in cells[:width])
    return Header(line, cells, tuple(headings.values()), plains, is_familiar)


@dataclass
class _Proposal:
    """A guess at the kind of file, and at the column of each field."""

    kind: Kind
    columns: dict[str, int]
    doubts: list[str] = field(default_factory=list)  # The owner must confirm a proposal with any.
    notes: list[str] = field(default_factory=list)


def _propose(table: Table, header: Header, kind: Kind | None, file_name: str) -> _Proposal:
    sales, items = (
        _match_columns(SPELLINGS[each], header.plain) for each in ("sales", "catalogue")
    )
    dated = _find_date_column(table, header)
    kind = kind or _detect_kind(sales, items, header, dated)
    proposal = _Proposal(kind or "catalogue", sales if kind == "sales" else items)
    if kind is None and not _STOCK_FILE.search(file_name):
        heading = header.headings[items["stock"]]
        proposal.doubts.append(
            f"The file has no date, so it cannot be read as sales. Is {heading!r} the stock?"
        )
    if kind == "sales":
        _refine_sales(proposal, header, dated)
    else:
        _guess(proposal, header, ("name", "sku"))
    _check_name_column(proposal, header)
    for at in proposal.columns.values():
        if header.plain[at] and header.plain.count(header.plain[at]) > 1:
            proposal.doubts.append(f"Two columns are named {header.headings[at]!r}.")
    return proposal


def _match_columns(spellings: Mapping[str, str], headings: Sequence[str]) -> dict[str, int]:
    """For each field, the first column whose heading matches its patterns."""
    return {name: at[0] for name, each in spellings.items() if (at := find_columns(each, headings))}


def _find_date_column(table: Table, header: Header) -> int | None:
    """The first column that mostly holds dates."""
    rows = [cells for line, cells in table.top if line > header.line]
    for at, heading in enumerate(header.headings):
        dates = sum(bool(_DATE.match(cells[at])) for cells in rows if at < len(cells))
        if 2 * dates > len(rows) and not is_personal(heading):
            return at
    return None


def _detect_kind(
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


def _refine_sales(proposal: _Proposal, header: Header, dated: int | None) -> None:
    columns, plain = proposal.columns, header.plain
    if "date" not in columns and dated is not None:
        if columns.get("time") == dated:
            del columns["time"]
        _suggest(proposal, header, "date", dated)
    if "unit_cost" in columns and plain[columns["unit_cost"]] == "cost":
        if not MONEY_FIELDS & columns.keys():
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
    if not MONEY_FIELDS & columns.keys():
        _guess(proposal, header, ("total", "price"))


def _guess(proposal: _Proposal, header: Header, fields: Sequence[str]) -> None:
    """If the file has none of these fields, suggest a column whose heading hints at one."""
    if proposal.columns.keys() & fields:
        return
    for name in fields:
        for at, heading in enumerate(header.plain):
            is_free = at not in proposal.columns.values() and not is_personal(heading)
            if is_free and re.search(HINTS[proposal.kind][name], heading):
                _suggest(proposal, header, name, at)
                return


def _suggest(proposal: _Proposal, header: Header, name: str, at: int) -> None:
    proposal.columns[name] = at
    label = FIELDS[proposal.kind][name].lower()
    proposal.doubts.append(
        f"It is not clear what the column {header.headings[at]!r} holds. It may be the {label}."
    )


def _check_name_column(proposal: _Proposal, header: Header) -> None:
    """Beside an email address or a phone number, a bare "Name" is as likely a customer's."""
    at = proposal.columns.get("name")
    if at is None or header.plain[at] not in ("name", "nombre", "nom", "title"):
        return
    if proposal.kind == "catalogue" and proposal.columns.keys() & {"sku", "stock", "cost"}:
        return
    personal = [heading for heading in header.plain if is_personal(heading)]
    if personal and not any(re.fullmatch("customer|client|.+name", each) for each in personal):
        del proposal.columns["name"]
        proposal.doubts.append(f"The column {header.headings[at]!r} may name products or people.")


def _check_unread_figures(
    proposal: _Proposal, table: Table, header: Header, known: TillFormat | None
) -> None:
    """Ask about money or stock that would be left out.

    A known till has such columns on purpose, so only if none of that sort is read.
    """
    columns = proposal.columns
    own = _match_columns(known.own, header.plain) if known else {}
    rows = [cells for line, cells in table.top if line > header.line]
    for at, heading in enumerate(header.plain):
        cells = [row[at][:40] for row in rows if at < len(row) and row[at]]
        numbers = list(filter(_NUMBER_CELL.fullmatch, cells))
        if at in (*columns.values(), *own.values()) or 2 * len(numbers) <= len(cells):
            continue
        has_symbol = any(category(x) == "Sc" for x in f"{header.headings[at]}{numbers[0]}")
        if proposal.kind == "catalogue" and STOCK_HEADING.search(heading):
            sort, is_read = "stock", "stock" in columns
        elif has_symbol or MONEY_HEADING.search(heading):
            sort, is_read = "money", bool(MONEY_FIELDS & columns.keys())
        else:
            continue
        if not (is_personal(heading) or (known and is_read)):
            name = header.headings[at]
            proposal.doubts.append(f"The column {name!r} looks like {sort}, and would not be read.")


@dataclass(frozen=True)
class ColumnPlan:
    """The columns that will be read."""

    layout: Layout
    format: TillFormat | None
    # A field with a column for each location also has "stock 2", "stock 3" and so on.
    columns: dict[str, int]
    is_confirmed: bool  # The mapping is the owner's.
    notes: list[str]


def plan_columns(
    table: Table, header: Header, choices: Choices, *, file_name: str, sheets: tuple[str, ...]
) -> ColumnPlan:
    """Raises `Undecided`, with the best proposal, unless the file can be read without a guess."""
    known = detect_format(header.plain)
    if known and choices.kind in (None, known.kind):
        proposal = _Proposal(known.kind, _match_columns(known.columns, header.plain))
        for name, found in _location_columns(known, header).items():
            proposal.columns.setdefault(name, found[0])
        _check_unread_figures(proposal, table, header, known)
    else:
        proposal = _propose(table, header, choices.kind, file_name)
        _check_unread_figures(proposal, table, header, None)
    if choices.mapping:
        proposal = _from_owner_mapping(choices.mapping, choices.kind, proposal.kind, header)
    kind, columns = proposal.kind, proposal.columns
    known = known if known and known.kind == kind else None
    mapping = {name: header.headings[columns[name]] for name in FIELDS[kind] if name in columns}
    layout = Layout(kind, known.name if known else "", header.headings, header.key, mapping, sheets)
    if doubts := proposal.doubts + _missing_fields(proposal, header):
        answers = [(heading, heading) for heading in header.headings if not is_personal(heading)]
        message = f"{' '.join(doubts)} Say which column holds what."
        raise Undecided(message, "mapping", answers, layout)
    if known:
        columns = (
            columns
            | _match_columns(known.own, header.plain)
            | _other_locations(known, columns, header)
        )
    elif not choices.mapping:
        proposal.notes += _unread_columns_note(columns, header)
    return ColumnPlan(layout, known, columns, bool(choices.mapping), proposal.notes)


def _from_owner_mapping(
    mapping: Mapping[str, str], kind: Kind | None, likely: Kind, header: Header
) -> _Proposal:
    mapping = {name: heading for name, heading in mapping.items() if heading}
    fitting = [each for each in (likely, *FIELDS) if mapping.keys() <= FIELDS[each].keys()]
    kind = kind or next(iter(fitting), likely)
    proposal = _Proposal(kind, {})
    places = {folded(heading): at for at, heading in enumerate(header.headings)}
    for name, heading in mapping.items():
        if name not in FIELDS[kind]:
            raise Invalid(f"{name!r} is not a field of {kind}. They are {', '.join(FIELDS[kind])}.")
        if folded(heading) not in places:
            proposal.doubts.append(f"The file has no column {heading!r}.")
        elif is_personal(heading):
            proposal.doubts.append(f"The column {heading!r} is about people, and is never read.")
        else:
            proposal.columns[name] = places[folded(heading)]
    return proposal


def _missing_fields(proposal: _Proposal, header: Header) -> list[str]:
    """Messages for the required fields that have no column."""
    fields = proposal.columns.keys()
    needs = [
        need for need, any_of in _REQUIRED_FIELDS[proposal.kind].items() if not any_of & fields
    ]
    if proposal.kind == "catalogue" and {"sku", "name"} <= fields:
        return []
    if needs and not header.cells:
        return ["The file has no row of headings."]
    if needs:
        found = ", ".join(map(repr, header.headings[:40]))
        return [f"No column was found for {' or for '.join(needs)}. The file has: {found}."]
    return []


def _location_columns(known: TillFormat, header: Header) -> dict[str, list[int]]:
    found = {name: find_columns(each, header.plain) for name, each in known.by_location.items()}
    if known.stock_after:
        found["stock"] = list(range(header.plain.index(known.stock_after) + 1, len(header.plain)))
    return {name: places for name, places in found.items() if places}


def _other_locations(
    known: TillFormat, columns: Mapping[str, int], header: Header
) -> dict[str, int]:
    more: dict[str, int] = {}
    for name, found in _location_columns(known, header).items():
        if columns.get(name) in found:
            found.remove(columns[name])
            more |= {f"{name} {number}": at for number, at in enumerate(found, 2)}
    return more


def _unread_columns_note(columns: Mapping[str, int], header: Header) -> list[str]:
    unread = [
        repr(heading)
        for at, heading in enumerate(header.headings)
        if header.plain[at] and at not in columns.values() and not is_personal(heading)
    ]
    return [f"These columns were not read: {', '.join(unread[:40])}."] if unread else []
