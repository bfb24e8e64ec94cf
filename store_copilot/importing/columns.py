"""Which column of a sales file holds what. Any other column, such as a customer's, is not read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from store_copilot.names import folded
from tenants.errors import Invalid

# Without case, spaces or punctuation. Where a file has several, the earlier spelling wins.
_SPELLINGS = {
    "date": "date saledate salesdate dateofsale transactiondate invoicedate orderdate receiptdate "
    "datesold solddate soldat soldon datetime dateandtime timestamp createdat day",
    "time": "time saletime transactiontime ordertime",
    "order": "order orderid orderno ordernumber orderref invoice invoiceno invoiceid invoicenumber "
    "receipt receiptno receiptid receiptnumber transaction transactionid transactionno "
    "transactionnumber saleid ticket",
    "sku": "sku productsku itemsku stockcode productcode itemcode productid itemid itemno "
    "itemnumber code plu barcode",
    "name": "productname itemname product item description productdescription itemdescription "
    "article name title",
    "category": "category productcategory itemcategory department",
    "quantity": "quantity qty quantitysold qtysold units unitssold itemssold count",
    "price": "unitprice priceeach priceperunit price saleprice sellingprice itemprice",
    "total": "netsales nettotal netamount net linetotal lineamount total totalprice totalamount "
    "totalsales revenue sales amount",
    "gross": "grosssales gross subtotal",
    "discount": "discount discounts discountamount",
    "percent_off": "discountpercent discountpct percentdiscount",
    "kind": "eventtype receipttype transactiontype type",
    "status": "status orderstatus",
    "currency": "currency",
}
_KNOWN = {spelling for spellings in _SPELLINGS.values() for spelling in spellings.split()}
_NEEDED = {
    "a date (such as Date)": {"date"},
    "a product (such as SKU or Product)": {"sku", "name"},
    "money (such as Price or Total)": {"price", "total", "gross"},
}


class Cells(NamedTuple):
    """One row. None stands for a column that the file does not have."""

    date: str
    time: str | None
    order: str | None
    sku: str | None
    name: str | None
    category: str | None
    quantity: str | None
    price: str | None
    total: str | None
    gross: str | None
    discount: str | None
    percent_off: str | None
    kind: str | None
    status: str | None
    currency: str | None


def known_headings(cells: Sequence[str], currency: str) -> int:
    return len(_KNOWN.intersection(_plain(cell, currency) for cell in cells))


def columns_of(header: Sequence[str], currency: str) -> dict[str, int]:
    """The position of each field that the file has, or `Invalid`."""
    headings = [_plain(cell, currency) for cell in header]
    columns = {}
    for field, spellings in _SPELLINGS.items():
        if spelling := next((each for each in spellings.split() if each in headings), None):
            columns[field] = headings.index(spelling)
            if headings.count(spelling) > 1:
                raise Invalid(f"Two columns are named {header[columns[field]]!r}. Rename one.")
    if missing := [need for need, fields in _NEEDED.items() if not fields & columns.keys()]:
        found = ", ".join(repr(cell[:40]) for cell in header[:40])
        raise Invalid(f"The file has no column for {' or for '.join(missing)}. It has: {found}.")
    if "quantity" not in columns:
        # Each row is about to count as one unit, which is wrong if a column says otherwise.
        doubtful = "quant|qty|qnt|amount|sold$|pcs|pieces" if "price" in columns else "quant|qty"
        for cell, heading in zip(header, headings, strict=True):
            if re.search(doubtful, heading) and header.index(cell) != columns["date"]:
                raise Invalid(
                    f"It is not clear what the column {cell!r} holds. Rename it Quantity if it is "
                    "the number sold, or Total if it is the line's money."
                )
    return columns


def _plain(heading: str, currency: str) -> str:
    words = re.findall(r"[^\W_]+", folded(heading).replace("%", " percent "))
    return "".join(word for word in words if word != currency.lower())
