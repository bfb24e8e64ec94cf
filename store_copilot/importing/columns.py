"""The fields that a file can have, their usual headings, and the formats of known tills."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal
from unicodedata import combining, normalize

from store_copilot.names import folded

Kind = Literal["sales", "catalogue"]

FIELDS: dict[Kind, dict[str, str]] = {
    "sales": {
        "date": "Date",
        "time": "Time",
        "zone": "Time zone",
        "order": "Order or receipt number",
        "sku": "SKU",
        "name": "Product name",
        "variant": "Variant",
        "category": "Category",
        "quantity": "Quantity",
        "price": "Price of one",
        "total": "Line total, after discount",
        "with_tax": "Line total, after discount and with tax",
        "gross": "Line total, before discount",
        "discount": "Discount",
        "percent_off": "Discount in percent",
        "tax": "Tax",
        "unit_cost": "Cost of one",
        "cost": "Cost of the whole line",
        "location": "Location",
        "type": "Sale or refund",
        "status": "Status, such as cancelled",
        "currency": "Currency",
    },
    "catalogue": {
        "sku": "SKU",
        "name": "Product name",
        "variant": "Variant",
        "category": "Category",
        "price": "Price of one",
        "cost": "Cost of one",
        "supplier": "Supplier",
        "lead_days": "Lead time in days",
        "stock": "Stock",
        "reorder_level": "Reorder level",
        "location": "Location",
    },
}

# Headings as `normalize_heading` writes them. Where a file has several, the earlier spelling wins.
_PRODUCT_SPELLINGS = {
    "sku": "sku productsku itemsku stockcode productcode itemcode productid itemid itemno "
    "itemnumber code plu barcode ean upc artikelnummer codigo",
    "name": "productname itemname product item productdescription itemdescription article "
    "producttitle description name title artikel produkt producto articulo produit nombre",
    "variant": "variant variation variantname variationname",
    "category": "category productcategory itemcategory categoryname department kategorie "
    "categoria categorie",
    "location": "location locationname store storename shop branch outlet warehouse",
}
_PRICE_SPELLINGS = (
    "unitprice priceeach priceperunit priceperkg priceperlb pricekg price saleprice salesprice "
    "sellingprice sellprice retailprice itemprice einzelpreis preis precio prix"
)
_UNIT_COST_SPELLINGS = (
    "unitcost costprice costeach costperunit costperitem purchaseprice buyprice cost"
)
SPELLINGS: dict[Kind, dict[str, str]] = {
    "sales": {
        "date": "date saledate salesdate dateofsale transactiondate invoicedate orderdate "
        "receiptdate datesold solddate soldat soldon datetime dateandtime timestamp createdat "
        "datum fecha day",
        "time": "time saletime transactiontime ordertime uhrzeit hora heure",
        "zone": "timezone",
        "order": "order orderid orderno ordernumber orderref invoice invoiceno invoiceid "
        "invoicenumber receipt receiptno receiptid receiptnumber transaction transactionid "
        "transactionno transactionnumber saleid ticket",
        **_PRODUCT_SPELLINGS,
        "quantity": "quantity qty quantitysold qtysold units unitssold itemssold count quantitykg "
        "qtykg menge anzahl cantidad quantite",
        "price": _PRICE_SPELLINGS,
        "total": "netsales nettotal netamount net totalexcltax totalexclvat totalexvat linetotal "
        "lineamount total totalprice totalamount totalsales revenue sales amount",
        "with_tax": "totalincltax totalinctax totalinclvat totalincvat totalwithtax",
        "gross": "grosssales gross subtotal",
        "discount": "discount discounts discountamount rabatt descuento remise",
        "percent_off": "discountpercent discountpct percentdiscount",
        "tax": "tax taxes taxamount salestax vat vatamount gst",
        "unit_cost": _UNIT_COST_SPELLINGS,
        "cost": "costofgoods costofgoodssold cogs totalcost linecost",
        "type": "eventtype receipttype transactiontype type",
        "status": "status orderstatus",
        "currency": "currency",
    },
    "catalogue": {
        **_PRODUCT_SPELLINGS,
        "price": f"{_PRICE_SPELLINGS} rrp",
        "cost": f"{_UNIT_COST_SPELLINGS} wholesaleprice coste",
        "supplier": "supplier suppliername vendor vendorname lieferant proveedor fournisseur",
        "lead_days": "leaddays leadtime leadtimedays leadtimeindays",
        "stock": "stock instock onhand stockonhand stocklevel stockquantity stockqty stockcount "
        "currentstock quantityonhand qtyonhand quantityinstock qtyinstock unitsinstock inventory "
        "currentquantity available bestand existencias quantity qty count units",
        "reorder_level": "reorderlevel reorderpoint reorderat reorder minstock minimumstock "
        "lowstock lowstockalert lowstockthreshold parlevel",
    },
}
# Headings that may hold a field that the file seems to lack. The owner is asked about them.
HINTS: dict[Kind, dict[str, str]] = {
    "sales": {
        "date": "date|when|time",
        "sku": "sku|code",
        "name": "product|item|name|descr|what|goods",
        "quantity": "quant|qty|qnt|sold$|pcs|pieces|units|weight|^kg$|howmany|^no$|^number$",
        "price": "price|each|cost|rate$",
        "total": "total|amount|value|paid|taking|revenue|sales|money|^sum|howmuch|charged",
    },
    "catalogue": {"sku": "sku|code", "name": "product|item|name|descr|what|goods"},
}
_PERSONAL = re.compile(
    "customer|client|buyer|guest|member|recipient|soldto|shipto|billto|email|phone|mobile|contact"
    "|address|postcode|zipcode|firstname|lastname|surname|fullname|cashier|employee|kunde"
    "|^billing.|^shipping(name|street|company|city|zip|province|country)|^pan(suffix)?$|last4"
    "|^card(holder.*|number|no|brand|digits)?$|creditcard"
)

_LOYVERSE_BY_LOCATION = {
    "price": "(default)?price.*|precio.*",
    "stock": "(instock|eninventario).*",
    "reorder_level": "(lowstock|existenciasbajas).*",
}

_SHOPIFY_VARIANTS = {"handle": "handle", "variant_2": "option2value", "variant_3": "option3value"}


def normalize_heading(heading: str, currency: str = "") -> str:
    """Without case, accents, spaces, punctuation or the currency's code."""
    text = normalize("NFD", folded(heading).replace("%", " percent "))
    words = re.findall(r"[^\W_]+", "".join(x for x in text if x > "\u036f" or not combining(x)))
    return "".join(word for word in words if word != currency.lower())


def is_personal(heading: str) -> bool:
    """Whether the heading suggests personal data. Such a column is never read."""
    return bool(_PERSONAL.search(normalize_heading(heading)))


@dataclass(frozen=True)
class TillFormat:
    """A known till's export.

    Each heading is a regex for a normalised heading. With spaces between, the first wins.
    """

    name: str
    kind: Kind
    signature: str  # Headings that the file must all have.
    columns: Mapping[str, str]  # These are proposed, and the owner may change them.
    own: Mapping[str, str] = field(default_factory=dict)  # These only this till has.
    by_location: Mapping[str, str] = field(default_factory=dict)  # One column for each location.
    day_first: str = ""  # A date that is written just so has its day first.


SQUARE_SALES = TillFormat(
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
SQUARE_ITEMS = TillFormat(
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
LOYVERSE_SALES = TillFormat(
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
LOYVERSE_ITEMS = TillFormat(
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
SHOPIFY_ORDERS = TillFormat(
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
        "paid_at": "paidat",
        "shipped_at": "fulfilledat",
    },
)
SHOPIFY_PRODUCTS = TillFormat(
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
SHOPIFY_INVENTORY = TillFormat(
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


def detect_format(headings: Sequence[str]) -> TillFormat | None:
    for each in _FORMATS:
        if all(find_columns(pattern, headings) for pattern in each.signature.split()):
            return each
    return None


def find_columns(patterns: str, headings: Sequence[str]) -> list[int]:
    """The indexes of the headings that match the first pattern that any matches."""
    for pattern in map(re.compile, patterns.split()):
        if found := [at for at, heading in enumerate(headings) if pattern.fullmatch(heading)]:
            return found
    return []
