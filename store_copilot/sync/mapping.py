"""Which table and columns of a shop's database hold what. No other column is ever read."""

import re
from datetime import date
from typing import NamedTuple

from store_copilot.sync.source import Table
from tenants.errors import Invalid
from tenants.schemas import Reply
from tenants.text import storable

_TEXT, _CODE, _NUMBER = ("text",), ("text", "number"), ("number",)

# Without case or punctuation. Where a table has several, the earlier spelling wins.
_SHARED_SPELLINGS = {
    "sku": "sku productsku itemsku stockcode productcode itemcode plu barcode code "
    "productid itemid",
    "name": "productname itemname product item name description title article",
    "category": "category categoryname productcategory department",
    "price": "unitprice priceeach price saleprice sellingprice retailprice itemprice",
    "cost": "unitcost costprice costeach cost",
}
_SPELLINGS = {
    "sales": {
        **_SHARED_SPELLINGS,
        "date": "soldat soldon saledate datesold transactiondate invoicedate orderdate orderedat "
        "date datetime timestamp day createdat created",
        "time": "time saletime timesold transactiontime",
        "order": "orderno ordernumber orderref receiptno receiptnumber receipt invoiceno invoice "
        "invoicenumber order orderid receiptid invoiceid transactionid ticket ticketid",
        "quantity": "quantity qty quantitysold qtysold units unitssold",
        "total": "netsales nettotal netamount net linetotal lineamount total totalprice amount",
        "discount": "discount discountamount linediscount",
        "tax": "tax taxamount vat vatamount",
        "location": "location locationname store storename branch outlet shop",
        "status": "status orderstatus transactiontype type",
        "voided": "voided isvoided void isvoid cancelled iscancelled canceled deleted isdeleted",
    },
    "products": {
        **_SHARED_SPELLINGS,
        "sku": f"{_SHARED_SPELLINGS['sku']} id",
        "stock": "stock instock onhand stockonhand qtyonhand quantityonhand stocklevel stockqty "
        "stockquantity unitsinstock inventory quantity qty",
        "reorder_level": "reorderlevel reorderpoint reorderat minstock minimumstock",
        "supplier": "supplier suppliername vendor vendorname",
        "lead_days": "leaddays leadtimedays leadtime",
    },
}
_TABLE_NAMES = {
    "sales": re.compile("sale|order|receipt|transaction|invoice|ticket|till"),
    "products": re.compile("product|stock|inventory|catalog|article"),
}
_MINOR_UNITS = re.compile("(?:in)?(?:cents|pence|pennies|minor)$")


class Field(NamedTuple):
    label: str
    kinds: tuple[str, ...]  # Of the columns that can hold it.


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


class MappedTable(Reply):
    table: str  # A `Table.label`.
    columns: dict[str, str]  # Our field to their column.


class Mapping(Reply):
    # Stored as JSON in `Connection.mapping`, and given by the API.
    sales: MappedTable
    products: MappedTable | None
    since: date | None  # Earlier sales are not read.
    minor_units: bool  # Money is held in cents or pence.


def check_mapping(mapping: Mapping, tables: dict[str, Table]) -> None:
    """Against the database as it is now, so every name in a query is one that it gave us."""
    if "date" not in mapping.sales.columns:
        raise Invalid("Choose the column that holds each sale's date.")
    _check_table("sales", mapping.sales, tables)
    if mapping.products:
        _check_table("products", mapping.products, tables)


def _check_table(role: str, mapped: MappedTable, tables: dict[str, Table]) -> None:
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


def propose_mapping(tables: dict[str, Table]) -> Mapping | None:
    """None if no table looks like one of sales."""
    sales = _likeliest_table("sales", list(tables.values()), {"date"})
    if sales is None:
        return None
    others = [table for table in tables.values() if table.label != sales.table]
    products = _likeliest_table("products", others, {"stock"}, sales)
    return Mapping(sales=sales, products=products, since=None, minor_units=is_in_minor_units(sales))


def propose_columns(role: str, table: Table, sales: MappedTable | None = None) -> MappedTable:
    """Given `sales`, products are keyed by whatever those sales name them by."""
    spellings = dict(_SPELLINGS[role])
    if sales and (key := _normalize(sales.columns.get("sku", ""))):
        spellings["sku"] = f"{key} {'id' if key.endswith('id') else ''} {spellings['sku']}"
    columns = {}
    for name, field in FIELDS[role].items():
        fitting = {
            _normalize(each.name): each.name for each in table.columns if each.kind in field.kinds
        }
        if found := [fitting[each] for each in spellings[name].split() if each in fitting]:
            columns[name] = found[0]
    dates = [each.name for each in table.columns if each.kind == "date"]
    if role == "sales" and len(dates) == 1:
        columns["date"] = dates[0]
    return MappedTable(table=table.label, columns=columns)


def is_in_minor_units(sales: MappedTable) -> bool:
    money = sales.columns.get("total") or sales.columns.get("price", "")
    return bool(_MINOR_UNITS.search(money.casefold()))


def _likeliest_table(
    role: str, tables: list[Table], needed: set[str], sales: MappedTable | None = None
) -> MappedTable | None:
    def score(mapped: MappedTable) -> int:
        return len(mapped.columns) + 3 * bool(_TABLE_NAMES[role].search(mapped.table.casefold()))

    proposed = (propose_columns(role, table, sales) for table in tables)
    usable = (
        x for x in proposed if needed <= x.columns.keys() and x.columns.keys() & {"sku", "name"}
    )
    return max(usable, key=score, default=None)


def _normalize(name: str) -> str:
    return _MINOR_UNITS.sub("", re.sub(r"[\W_]", "", name.casefold()))
