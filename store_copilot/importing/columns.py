"""What a file's columns can hold, and the headings that they usually have."""

import re
from unicodedata import combining, normalize

from store_copilot.importing.options import Kind
from store_copilot.names import folded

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

# Headings as `plain` writes them. Where a file has several, the earlier spelling wins.
_PRODUCT = {
    "sku": "sku productsku itemsku stockcode productcode itemcode productid itemid itemno "
    "itemnumber code plu barcode ean upc artikelnummer codigo",
    "name": "productname itemname product item productdescription itemdescription article "
    "producttitle description name title artikel produkt producto articulo produit nombre",
    "variant": "variant variation variantname variationname",
    "category": "category productcategory itemcategory categoryname department kategorie "
    "categoria categorie",
    "location": "location locationname store storename shop branch outlet warehouse",
}
_PRICE = (
    "unitprice priceeach priceperunit priceperkg priceperlb pricekg price saleprice salesprice "
    "sellingprice sellprice retailprice itemprice einzelpreis preis precio prix"
)
_UNIT_COST = "unitcost costprice costeach costperunit costperitem purchaseprice buyprice cost"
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
        **_PRODUCT,
        "quantity": "quantity qty quantitysold qtysold units unitssold itemssold count quantitykg "
        "qtykg menge anzahl cantidad quantite",
        "price": _PRICE,
        "total": "netsales nettotal netamount net totalexcltax totalexclvat totalexvat linetotal "
        "lineamount total totalprice totalamount totalsales revenue sales amount",
        "with_tax": "totalincltax totalinctax totalinclvat totalincvat totalwithtax",
        "gross": "grosssales gross subtotal",
        "discount": "discount discounts discountamount rabatt descuento remise",
        "percent_off": "discountpercent discountpct percentdiscount",
        "tax": "tax taxes taxamount salestax vat vatamount gst",
        "unit_cost": _UNIT_COST,
        "cost": "costofgoods costofgoodssold cogs totalcost linecost",
        "type": "eventtype receipttype transactiontype type",
        "status": "status orderstatus",
        "currency": "currency",
    },
    "catalogue": {
        **_PRODUCT,
        "price": f"{_PRICE} rrp",
        "cost": f"{_UNIT_COST} wholesaleprice coste",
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


def plain(heading: str, currency: str = "") -> str:
    """Without case, accents, spaces, punctuation or the currency's code."""
    text = normalize("NFD", folded(heading).replace("%", " percent "))
    words = re.findall(r"[^\W_]+", "".join(x for x in text if x > "\u036f" or not combining(x)))
    return "".join(word for word in words if word != currency.lower())


def is_personal(heading: str) -> bool:
    return bool(_PERSONAL.search(plain(heading)))
