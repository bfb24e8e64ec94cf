"""Which table and columns of a shop's database hold what. No other column is ever read."""

from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from store_copilot.sync.tables import Table
from tenants.errors import Invalid
from tenants.text import storable


class Field(NamedTuple):
    label: str
    kinds: tuple[str, ...]  # Of the columns that can hold it.


_TEXT, _CODE, _NUMBER = ("text",), ("text", "number"), ("number",)
SALES_FIELDS = {
    "date": Field("Date", ("date",)),
    "time": Field("Time, if it is apart", ("time",)),
    "order": Field("Order or receipt number", _CODE),
    "sku": Field("SKU", _CODE),
    "name": Field("Product name", _TEXT),
    "category": Field("Category", _TEXT),
    "quantity": Field("Quantity", _NUMBER),
    "price": Field("Price of one", _NUMBER),
    "total": Field("Line total, after discount", _NUMBER),
    "discount": Field("Discount on the line", _NUMBER),
    "tax": Field("Tax, on top of the total", _NUMBER),
    "cost": Field("Cost of one", _NUMBER),
    "location": Field("Location", _CODE),
    "status": Field("Type or status", _TEXT),
    "voided": Field("Voided", ("flag",)),
}
PRODUCT_FIELDS = {
    "sku": Field("SKU", _CODE),
    "name": Field("Product name", _TEXT),
    "category": Field("Category", _TEXT),
    "stock": Field("Stock", _NUMBER),
    "reorder_level": Field("Reorder level", _NUMBER),
    "price": Field("Price of one", _NUMBER),
    "cost": Field("Cost of one", _NUMBER),
    "supplier": Field("Supplier", _TEXT),
    "lead_days": Field("Lead time in days", _NUMBER),
}
FIELDS = {"sales": SALES_FIELDS, "products": PRODUCT_FIELDS}


@dataclass(frozen=True)
class TableMapping:
    table: str  # A `Table.label`.
    columns: dict[str, str]  # Our field to their column.


@dataclass(frozen=True)
class Mapping:
    sales: TableMapping
    products: TableMapping | None = None
    since: date | None = None  # Earlier sales are not read.
    minor_units: bool = False  # Money is held in cents or pence.

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Mapping":
        return cls(
            sales=TableMapping(**data["sales"]),
            products=TableMapping(**data["products"]) if data.get("products") else None,
            since=date.fromisoformat(str(data["since"])) if data.get("since") else None,
            minor_units=data.get("minor_units", False),
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "sales": vars(self.sales),
            "products": self.products and vars(self.products),
            "since": self.since and self.since.isoformat(),
            "minor_units": self.minor_units,
        }


def check_mapping(mapping: Mapping, tables: dict[str, Table]) -> None:
    """Against the database as it is now, so every name in a query is one that it gave us."""
    if "date" not in mapping.sales.columns:
        raise Invalid("Choose the column that holds each sale's date.")
    _check_table("sales", mapping.sales, tables)
    if mapping.products:
        _check_table("products", mapping.products, tables)


def _check_table(role: str, mapped: TableMapping, tables: dict[str, Table]) -> None:
    if mapped.table not in tables:
        raise Invalid(
            f"The database has no table {_quoted(mapped.table)} that this user may read. "
            f"Choose the {role} table again."
        )
    fields, kinds = FIELDS[role], dict(tables[mapped.table].columns)
    for name, column in mapped.columns.items():
        if name not in fields:
            raise Invalid(f"{_quoted(name)} is no field of {role}. They are: {', '.join(fields)}.")
        label, wanted = fields[name]
        if column not in kinds:
            raise Invalid(
                f"{_quoted(mapped.table)} has no column {_quoted(column)} that this user may read. "
                f"Choose another for “{label}”."
            )
        if kinds[column] not in wanted:
            raise Invalid(
                f"“{label}” needs a {' or '.join(wanted)} column, and {_quoted(column)} is a "
                f"{kinds[column]} column. A view can convert it."
            )
    if not {"sku", "name"} & mapped.columns.keys():
        raise Invalid(f"Choose a column for the SKU or the product name in the {role} table.")


def _quoted(name: str) -> str:
    return f"“{storable(name[:130])}”"
