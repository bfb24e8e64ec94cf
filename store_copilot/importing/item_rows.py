"""Parses a file's rows into catalogue items, each once, with its stock over all locations."""

import re
from decimal import Decimal
from math import ceil

from store_copilot.analytics.numbers import known_sum
from store_copilot.importing.notation import NumberParser
from store_copilot.importing.records import Item
from store_copilot.importing.rows import NOTATION_PROGRESS, Cells, Rows
from store_copilot.importing.tables import UnreadableCell, clean_sku, clean_text, full_name, keyword
from store_copilot.importing.tills import WOOCOMMERCE_PRODUCTS
from store_copilot.models import CATEGORY_LENGTH, MAX_LEAD_DAYS, MAX_STOCK, NAME_LENGTH
from store_copilot.names import folded
from tenants.errors import Invalid

_GROUPED_PROGRESS = 0.4  # The progress once variants are grouped by product.
_INHERITED_FIELDS = ("name", "category", "supplier", "tracked")
_UNKNOWN = {
    *("", "-", "–", "—", "?", "n/a", "na", "none", "null"),
    *("variable", "not stocked", "parent"),
}
_GROUP_TYPES = ("variable", "grouped")
_UNTRACKED = {"", "n", "no", "false"}

_Key = tuple[str, str]


def read_items(rows: Rows, numbers: NumberParser) -> list[Item]:
    parents = _parents(rows)
    items: dict[_Key, Item] = {}
    firsts: dict[_Key, tuple[str, str]] = {}  # Its first row's name, without and with a variant.
    places: dict[tuple[_Key, str, str], int] = {}
    partial = set()
    for line, given in rows.walk(_GROUPED_PROGRESS, 1, lambda line, _, why: rows.skip(line, why)):
        row = _from_woocommerce(given) if rows.plan.format is WOOCOMMERCE_PRODUCTS else given
        if row.get("handle") and not any(row[name] for name in row if name != "handle"):
            continue  # It holds only a further picture of the product.
        if row.get("product_type") in _GROUP_TYPES and not row.get("stock"):
            continue  # Its members have rows of their own.
        key = None
        try:
            _check_filled(row)
            parent = parents.get(keyword(row.get("handle", "")), {})
            row |= {name: cell for name, cell in parent.items() if not row[name]}
            sku, name = clean_sku(row.get("sku", "")), _name(row)
            if not (sku or name):
                raise ValueError("It names no product.")
            key = ("sku", folded(sku)) if sku else ("name", folded(name))
            item = _parse_item(sku, clean_text(name, "name", NAME_LENGTH), row, numbers)
            title = clean_text(row.get("name", ""), "name", NAME_LENGTH)
        except ValueError as error:
            rows.skip(line, error)
            if key and ("location" in row or row.get("variant")):
                partial.add(key)
            continue
        except Invalid as error:
            raise Invalid(f"Line {line}: {error}") from None
        first_title, first_name = firsts.setdefault(key, (folded(title), folded(name)))
        variant = folded(name) if folded(title) == first_title else first_name
        place = key, folded(row.get("location", "")), variant
        if (first := places.setdefault(place, line)) != line:
            rows.skip(line, ValueError(f"Line {first} has the same {'SKU' if sku else 'name'}."))
        elif key not in items:
            items[key] = item
        elif variant == first_name:
            rows.note("Stock was added up over the locations.")
            items[key] = _merge_rows(items[key], item)
        else:
            rows.note("Variants that share a SKU are one product, with their stock added up.")
            items[key] = _merge_rows(items[key], item)._replace(name=title)
    if "stock 2" in rows.plan.columns:
        rows.note("Stock was added up over the locations.")
    return [_finalize_stock(item, rows, is_partial=key in partial) for key, item in items.items()]


def _from_woocommerce(given: Cells) -> Cells:
    """A row of its export, with the cells that other tills' rows have."""
    row = {name: cell.removeprefix("'") for name, cell in given.items()}  # It guards a minus so.
    offer, dates = row.pop("price offer", ""), row.get("offer_starts") or row.get("offer_ends")
    row["handle"] = row.get("parent", "")
    row["product_type"] = keyword(row["product_type"].partition(",")[0])
    if "price" in row and offer and not dates:
        row["price"] = offer
    if "category" in row:  # Such as "Clothing > Hoodies, Sale".
        first = re.split(r"(?<!\\),", row["category"])[0]
        row["category"] = first.rpartition(">")[2].strip().replace("\\,", ",")
    return row


def _parents(rows: Rows) -> dict[str, Cells]:
    """By handle, the cells that a product's variants inherit from the first of them."""
    if not {"handle", "parent"} & rows.plan.columns.keys():
        return {}
    parents: dict[str, Cells] = {}
    for _, row in rows.walk(NOTATION_PROGRESS, _GROUPED_PROGRESS):
        handles = [row.get("handle", "")]
        if rows.plan.format is WOOCOMMERCE_PRODUCTS:
            row.update(_from_woocommerce(row))
            handles = [row.get("sku", ""), f"id:{row.get('id')}"]
        for handle in filter(None, handles if row.get("name") else ()):
            parents.setdefault(keyword(handle), {x: row[x] for x in _INHERITED_FIELDS if x in row})
    return parents


def _check_filled(row: Cells) -> None:
    """So that a footer, or the title of a section, does not become a product."""
    if len(row) > 2 and sum(map(bool, row.values())) == 1 and (row.get("sku") or row.get("name")):
        raise ValueError("It has only one cell filled.")


def _name(row: Cells) -> str:
    variants = (row.get(name, "") for name in ("variant", "variant_2", "variant_3"))
    return full_name(row.get("name", ""), *variants)


def _parse_item(sku: str, name: str, row: Cells, numbers: NumberParser) -> Item:
    def figures(field: str, label: str) -> list[Decimal]:
        """One for each location that has it."""
        cells = [cell for key, cell in row.items() if key.partition(" ")[0] == field]
        found = [numbers.read(cell, label) for cell in cells if keyword(cell) not in _UNKNOWN]
        if field != "stock" and any(figure < 0 for figure in found):
            raise ValueError(f"The {label} is negative.")
        return found

    lead = next(iter(figures("lead_days", "lead time")), None)
    if lead and lead > MAX_LEAD_DAYS:
        raise UnreadableCell("lead time", row["lead_days"], f"is over {MAX_LEAD_DAYS} days.")
    stock = known_sum(*figures("stock", "stock"))
    if not stock and keyword(row.get("tracked", "yes")) in _UNTRACKED:
        stock = None  # A till writes 0 for what it does not count.
    level = known_sum(*figures("reorder_level", "reorder level"))
    return Item(
        sku,
        name,
        clean_text(row.get("category", ""), "category", CATEGORY_LENGTH),
        next(iter(figures("price", "price")), None),
        next(iter(figures("cost", "cost")), None) or None,
        clean_text(row.get("supplier", ""), "supplier", NAME_LENGTH),
        None if lead is None else ceil(lead),
        stock,
        None if level is None else ceil(level),
    )


def _merge_rows(item: Item, other: Item) -> Item:
    """Combine the rows of one product at two locations, or in two sizes."""
    filled = Item._make(b if a in (None, "") else a for a, b in zip(item, other, strict=True))
    level = known_sum(item.reorder_level, other.reorder_level)
    return filled._replace(
        stock=known_sum(item.stock, other.stock),
        reorder_level=None if level is None else int(level),
    )


def _finalize_stock(item: Item, rows: Rows, *, is_partial: bool) -> Item:
    if max(item.stock or 0, item.reorder_level or 0) > MAX_STOCK:
        raise Invalid(f"{item.sku or item.name} has a count over the limit of {MAX_STOCK:,}.")
    if item.stock is None:
        return item
    if is_partial:
        rows.note("Stock is unknown for a product with a skipped row for a location or variant.")
        return item._replace(stock=None)
    if item.stock < 0:
        rows.note("Stock below zero was read as zero.")
    return item._replace(stock=round(max(item.stock, Decimal(0)), 3))
