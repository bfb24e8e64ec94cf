"""A first guess at a mapping, from the names and types of tables and columns alone."""

import re

from store_copilot.sync.mapping import FIELDS, Mapping, TableMapping
from store_copilot.sync.tables import Table

# Without case or punctuation. Where a table has several, the earlier spelling wins.
_SHARED = {
    "sku": "sku productsku itemsku stockcode productcode itemcode plu barcode code "
    "productid itemid",
    "name": "productname itemname product item name description title article",
    "category": "category categoryname productcategory department",
    "price": "unitprice priceeach price saleprice sellingprice retailprice itemprice",
    "cost": "unitcost costprice costeach cost",
}
_SPELLINGS = {
    "sales": {
        **_SHARED,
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
        **_SHARED,
        "sku": f"{_SHARED['sku']} id",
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


def propose_mapping(tables: dict[str, Table]) -> Mapping | None:
    """None if no table looks like one of sales."""
    sales = _likeliest("sales", list(tables.values()), {"date"})
    if sales is None:
        return None
    others = [table for table in tables.values() if table.label != sales.table]
    products = _likeliest("products", others, {"stock"}, sales)
    return Mapping(sales, products, minor_units=is_in_minor_units(sales))


def propose_columns(role: str, table: Table, sales: TableMapping | None = None) -> TableMapping:
    """Given `sales`, products are keyed by whatever those sales name them by."""
    spellings = dict(_SPELLINGS[role])
    if sales and (key := _plain(sales.columns.get("sku", ""))):
        spellings["sku"] = f"{key} {'id' if key.endswith('id') else ''} {spellings['sku']}"
    columns = {}
    for name, field in FIELDS[role].items():
        fitting = {
            _plain(each.name): each.name for each in table.columns if each.kind in field.kinds
        }
        if found := [fitting[each] for each in spellings[name].split() if each in fitting]:
            columns[name] = found[0]
    dates = [each.name for each in table.columns if each.kind == "date"]
    if role == "sales" and len(dates) == 1:
        columns["date"] = dates[0]
    return TableMapping(table.label, columns)


def is_in_minor_units(sales: TableMapping) -> bool:
    money = sales.columns.get("total") or sales.columns.get("price", "")
    return bool(_MINOR_UNITS.search(money.casefold()))


def _likeliest(
    role: str, tables: list[Table], needed: set[str], sales: TableMapping | None = None
) -> TableMapping | None:
    def score(mapped: TableMapping) -> int:
        return len(mapped.columns) + 3 * bool(_TABLE_NAMES[role].search(mapped.table.casefold()))

    proposed = (propose_columns(role, table, sales) for table in tables)
    usable = (
        x for x in proposed if needed <= x.columns.keys() and x.columns.keys() & {"sku", "name"}
    )
    return max(usable, key=score, default=None)


def _plain(name: str) -> str:
    return _MINOR_UNITS.sub("", re.sub(r"[\W_]", "", name.casefold()))
