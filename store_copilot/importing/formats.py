"""The exports of the tills that are known by their headings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from store_copilot.importing.options import Kind


@dataclass(frozen=True)
class Format:
    """Each heading is a pattern for a plain heading. With spaces between, the earlier one wins."""

    name: str
    kind: Kind
    signature: str  # Headings that the file must all have.
    columns: Mapping[str, str]  # These are proposed, and the owner may change them.
    own: Mapping[str, str] = field(default_factory=dict)  # These only this till has.
    by_location: Mapping[str, str] = field(default_factory=dict)  # One column for each location.
    day_first: str = ""  # A date that is written just so has its day first.


SQUARE_SALES = Format(
    "Square item sales",
    "sales",
    "date item qty netsales pricepointname|eventtype",
    {
        "date": "date",
        "time": "time",
        "zone": "timezone",
        "order": "transactionid",
        "sku": "sku",
        "name": "item",
        "variant": "pricepointname",
        "category": "category",
        "quantity": "qty",
        "total": "netsales",
        "gross": "grosssales",
        "discount": "discounts",
        "tax": "tax",
        "location": "location",
        "type": "eventtype",
    },
)
SQUARE_ITEMS = Format(
    "Square item library",
    "catalogue",
    "itemname variationname token|referencehandle|currentquantity.+",
    {
        "sku": "sku",
        "name": "itemname",
        "variant": "variationname",
        "category": "categories category reportingcategory",
        "price": "price price.+",
        "cost": "defaultunitcost",
        "supplier": "defaultvendorname",
        "stock": "currentquantity.*",
        "reorder_level": "stockalertcount.*",
    },
    by_location={
        "price": "price.*",
        "stock": "currentquantity.*",
        "reorder_level": "stockalertcount.*",
    },
)
LOYVERSE_SALES = Format(
    "Loyverse receipts by item",
    "sales",
    "date receiptnumber receipttype item quantity netsales",
    {
        "date": "date",
        "order": "receiptnumber",
        "sku": "sku",
        "name": "item",
        "variant": "variant",
        "category": "category",
        "quantity": "quantity",
        "total": "netsales",
        "gross": "grosssales",
        "discount": "discounts",
        "tax": "taxes",
        "cost": "costofgoods",
        "location": "store",
        "type": "receipttype",
        "status": "status",
    },
    day_first=r"\d\d/\d\d/\d{4} \d\d:\d\d",
)
_LOYVERSE_BY_LOCATION = {
    "price": "(default)?price.*|precio.*",
    "stock": "(instock|eninventario).*",
    "reorder_level": "(lowstock|existenciasbajas).*",
}
LOYVERSE_ITEMS = Format(
    "Loyverse items",
    "catalogue",
    "sku|ref name|nombre soldbyweight|trackstock|vendidoporpeso|(instock|eninventario).+ "
    "handle|ref|(lowstock|existenciasbajas).+",
    {
        "sku": "sku ref",
        "name": "name nombre",
        "variant": "option1value opcion1valor",
        "category": "category categoria",
        "cost": "cost coste costo",
        "supplier": "supplier proveedor",
        **_LOYVERSE_BY_LOCATION,
    },
    own={
        "handle": "handle",
        "variant_2": "option2value opcion2valor",
        "variant_3": "option3value opcion3valor",
        "tracked": "trackstock seguirelinventario",
    },
    by_location=_LOYVERSE_BY_LOCATION,
)
SHOPIFY_ORDERS = Format(
    "Shopify orders",
    "sales",
    "name lineitemquantity lineitemname lineitemprice",
    {
        "date": "createdat paidat",
        "order": "name",
        "sku": "lineitemsku",
        "name": "lineitemname",
        "quantity": "lineitemquantity",
        "price": "lineitemprice",
        "discount": "lineitemdiscount",
        "location": "location",
        "status": "financialstatus",
        "currency": "currency",
    },
    own={
        "order_shipping": "shipping",
        "order_tax": "taxes",
        "order_total": "total",
        "order_discount": "discountamount",
        "order_refund": "refundedamount",
        "cancelled_at": "cancelledat",
    },
)
_SHOPIFY_VARIANTS = {"handle": "handle", "variant_2": "option2value", "variant_3": "option3value"}
SHOPIFY_PRODUCTS = Format(
    "Shopify products",
    "catalogue",
    "handle title variantsku|variantprice",
    {
        "sku": "variantsku",
        "name": "title",
        "variant": "option1value",
        "category": "type",
        "price": "variantprice",
        "cost": "costperitem",
        "supplier": "vendor",
        "stock": "variantinventoryqty",
    },
    own={**_SHOPIFY_VARIANTS, "tracked": "variantinventorytracker"},
)
SHOPIFY_INVENTORY = Format(
    "Shopify inventory",
    "catalogue",
    "handle title sku location onhand(current)?",
    {
        "sku": "sku",
        "name": "title",
        "variant": "option1value",
        "stock": "onhandcurrent onhand",
        "location": "location",
    },
    own=_SHOPIFY_VARIANTS,
)
_FORMATS = (
    SQUARE_SALES,
    SQUARE_ITEMS,
    LOYVERSE_SALES,
    LOYVERSE_ITEMS,
    SHOPIFY_ORDERS,
    SHOPIFY_PRODUCTS,
    SHOPIFY_INVENTORY,
)


def format_of(headings: Sequence[str]) -> Format | None:
    for each in _FORMATS:
        if all(positions(pattern, headings) for pattern in each.signature.split()):
            return each
    return None


def positions(patterns: str, headings: Sequence[str]) -> list[int]:
    """Of the headings that fit the first pattern that any fits."""
    for pattern in map(re.compile, patterns.split()):
        if found := [at for at, heading in enumerate(headings) if pattern.fullmatch(heading)]:
            return found
    return []
