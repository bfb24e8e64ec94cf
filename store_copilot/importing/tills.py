"""The formats of known tills' exports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from store_copilot.importing.columns import Kind, find_columns
from store_copilot.importing.records import DateOrder

_LOYVERSE_BY_LOCATION = {
    "price": "(default)?price.*|precio.*",
    "stock": "(instock|eninventario).*",
    "reorder_level": "(lowstock|existenciasbajas).*",
}

_SHOPIFY_VARIANTS = {
    "handle": "(url)?handle",
    "variant_2": "option2value",
    "variant_3": "option3value",
}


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
    date_order: tuple[str, DateOrder] | None = None  # That of a date which matches the pattern.
    stock_after: str = ""  # Each column after this one is a location's stock.
    has_order_figures: bool = False  # Its shipping, discount and tax belong to whole orders.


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
    "date|fecha receiptnumber|numeroderecibo receipttype|tipoderecibo item|articulo "
    "quantity|cantidad netsales|ventasnetas",
    {
        "date": "date fecha",
        "order": "receiptnumber numeroderecibo",
        "sku": "sku ref",
        "name": "item articulo",
        "variant": "variant variante",
        "category": "category categoria",
        "quantity": "quantity cantidad",
        "total": "netsales ventasnetas",
        "gross": "grosssales ventasbrutas",
        "discount": "discounts descuentos",
        "tax": "taxes impuestos",
        "cost": "costofgoods cost[eo]delosbienes",
        "location": "store tienda",
        "type": "receipttype tipoderecibo",
        "status": "status estado",
    },
    date_order=(r"\d\d/\d\d/\d{4} \d\d:\d\d", "dmy"),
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
    "name lineitemquantity lineitemname",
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
    has_order_figures=True,
)
ETSY_ORDER_ITEMS = TillFormat(
    "Etsy order items",
    "sales",
    "saledate itemname quantity price orderid listingid|order(shipping|delivery)",
    {
        "date": "saledate",
        "order": "orderid",
        "sku": "sku",
        "name": "itemname",  # Its Variations are left out: they hold what buyers have typed.
        "quantity": "quantity",
        "price": "price",
        "currency": "currency",
    },
    own={
        "order_shipping": "order(shipping|delivery)",
        "order_shipping_discount": "(shipping|delivery)discount",
        "order_tax": "ordersalestax",
        "order_discount": "discountamount",
        "paid_at": "datepaid",
        "shipped_at": "date(shipped|posted)",
    },
    date_order=(r"\d\d/\d\d/\d\d", "mdy"),
    has_order_figures=True,
)
SHOPIFY_PRODUCTS = TillFormat(
    "Shopify products",
    "catalogue",
    "(url)?handle title variantsku|variantprice|urlhandle",
    {
        "sku": "variantsku sku",
        "name": "title",
        "variant": "option1value",
        "category": "type",
        "price": "variantprice price",
        "cost": "costperitem",
        "supplier": "vendor",
        "stock": "variantinventoryqty inventoryquantity",
    },
    own={**_SHOPIFY_VARIANTS, "tracked": "(variant)?inventorytracker"},
)
SHOPIFY_INVENTORY = TillFormat(
    "Shopify inventory",
    "catalogue",
    "handle title location onhand(current)?|available.*",
    {
        "sku": "sku",
        "name": "title",
        "variant": "option1value",
        "stock": "onhandcurrent onhand available.*",
        "location": "location",
    },
    own=_SHOPIFY_VARIANTS,
)
SHOPIFY_STOCK_BY_LOCATION = TillFormat(
    "Shopify inventory by location",
    "catalogue",
    "handle title sku hscode coo",
    {"sku": "sku", "name": "title", "variant": "option1value"},
    own=_SHOPIFY_VARIANTS,
    stock_after="coo",
)
WOOCOMMERCE_PRODUCTS = TillFormat(
    "WooCommerce products",
    "catalogue",
    "type|tipo name|nombre regularprice|precionormal",
    {
        "sku": "sku",
        "name": "name nombre",
        "category": "categories categorias",
        "price": "regularprice precionormal",
        "cost": "costofgoods meta.*cog.*cost",
        "stock": "stock inventario",
        "reorder_level": "lowstockamount cantidaddebajoinventario",
    },
    own={
        "id": "id",
        "product_type": "type tipo",
        "parent": "parent superior",
        "price offer": "saleprice preciorebajado",
        "offer_starts": "datesalepricestarts diaenqueempiezaelpreciorebajado",
        "offer_ends": "datesalepriceends diaenqueterminaelpreciorebajado",
    },
)
_FORMATS = (
    SQUARE_SALES,
    SQUARE_ITEMS,
    LOYVERSE_SALES,
    LOYVERSE_ITEMS,
    SHOPIFY_ORDERS,
    SHOPIFY_PRODUCTS,
    SHOPIFY_INVENTORY,
    SHOPIFY_STOCK_BY_LOCATION,
    ETSY_ORDER_ITEMS,
    WOOCOMMERCE_PRODUCTS,
)


def detect_format(headings: Sequence[str]) -> TillFormat | None:
    for each in _FORMATS:
        if all(find_columns(pattern, headings) for pattern in each.signature.split()):
            return each
    return None
