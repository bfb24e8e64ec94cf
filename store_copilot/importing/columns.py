"""The fields that a file can have, and their usual headings."""

import re
from collections.abc import Sequence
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
# English comes first, and then German, Spanish and French.
_PRODUCT_SPELLINGS = {
    "sku": "sku productsku itemsku stockcode productcode itemcode productid itemid itemno "
    "itemnumber code plu barcode ean upc artikelnummer artikelnr codigo codigos codigodebarras "
    "codearticle codebarres",
    "name": "productname itemname product item productdescription itemdescription article "
    "producttitle description name title artikel produkt bezeichnung beschreibung producto "
    "productos nombredelproducto nombreproducto articulo produit designation designationproduit "
    "libelle nombre descripcion nom",
    "variant": "variant variation variantname variationname variante",
    "category": "category productcategory itemcategory categoryname department kategorie "
    "warengruppe categoria departamento familia categorie famille",
    "location": "location locationname store storename shop branch outlet warehouse filiale "
    "tienda sucursal magasin pointdevente",
}
_PRICE_SPELLINGS = (
    "unitprice priceeach priceperunit priceperkg priceperlb pricekg price saleprice salesprice "
    "sellingprice sellprice retailprice itemprice einzelpreis verkaufspreis vk preis nettopreis "
    "preciounitario precioventa preciodeventa precio prixunitaire prixunitaireht prixdevente "
    "prixdeventeht prix"
)
_UNIT_COST_SPELLINGS = (
    "unitcost costprice costeach costperunit costperitem purchaseprice buyprice cost "
    "einkaufspreis ek costounitario preciocompra preciodecompra preciocosto costocompra "
    "prixdachat prixdachatht"
)
SPELLINGS: dict[Kind, dict[str, str]] = {
    "sales": {
        "date": "date saledate salesdate dateofsale transactiondate invoicedate orderdate "
        "receiptdate datesold solddate soldat soldon datetime dateandtime timestamp createdat "
        "datum belegdatum fecha day",
        "time": "time saletime transactiontime ordertime uhrzeit hora heure",
        "zone": "timezone",
        "order": "order orderid orderno ordernumber orderref invoice invoiceno invoiceid "
        "invoicenumber receipt receiptno receiptid receiptnumber transaction transactionid "
        "transactionno transactionnumber saleid ticket belegnr belegnummer bestellnummer pedido "
        "nodepedido idventa numeroderecibo commande venten",
        **_PRODUCT_SPELLINGS,
        "quantity": "quantity qty quantitysold qtysold units unitssold itemssold count quantitykg "
        "qtykg menge anzahl cantidad quantite qte",
        "price": _PRICE_SPELLINGS,
        "total": "netsales nettotal netamount net totalexcltax totalexclvat totalexvat linetotal "
        "lineamount gesamtnetto ventasnetas totalht total totalprice totalamount totalsales "
        "revenue sales amount gesamtpreis gesamt betrag summe importe preciototal montant "
        "montanttotal",
        "with_tax": "totalincltax totalinctax totalinclvat totalincvat totalwithtax totalttc",
        "gross": "grosssales gross subtotal ventasbrutas soustotal",
        "discount": "discount discounts discountamount rabatt descuento descuentos remise",
        "percent_off": "discountpercent discountpct percentdiscount",
        "tax": "tax taxes taxamount salestax vat vatamount gst mwst impuestos iva tva",
        "unit_cost": _UNIT_COST_SPELLINGS,
        "cost": "costofgoods costofgoodssold cogs totalcost linecost costodelosbienes costototal",
        "type": "eventtype receipttype transactiontype type tipoderecibo",
        "status": "status orderstatus estado statut etat",
        "currency": "currency wahrung waehrung moneda devise",
    },
    "catalogue": {
        **_PRODUCT_SPELLINGS,
        "sku": f"{_PRODUCT_SPELLINGS['sku']} reference",  # Beside sales, it is often an order's.
        "price": f"{_PRICE_SPELLINGS} rrp",
        "cost": f"{_UNIT_COST_SPELLINGS} wholesaleprice coste costo",
        "supplier": "supplier suppliername vendor vendorname lieferant proveedor fournisseur",
        "lead_days": "leaddays leadtime leadtimedays leadtimeindays",
        "stock": "stock instock onhand stockonhand stocklevel stockquantity stockqty stockcount "
        "currentstock quantityonhand qtyonhand quantityinstock qtyinstock unitsinstock inventory "
        "inventorytotal totalstock currentquantity available bestand lagerbestand existencias "
        "existencia stockactual inventario quantitestock quantity qty count units menge cantidad "
        "quantite",
        "reorder_level": "reorderlevel reorderpoint reorderat reorder minstock minimumstock "
        "lowstock lowstockalert lowstockthreshold parlevel mindestbestand stockminimo seuildalerte "
        "seuilalerte seuil",
    },
}
# A column of numbers with such a heading is read, or the owner is asked about it.
MONEY_HEADING = re.compile(
    "price|cost|total|amount|value|revenue|sales|taking|paid|profit|discount|refund|shipping"
    "|postage|^fees?|fees?$|^tips?$|gratuity|^tax|tax$|^vat|vat$|^net|^gross|rrp|preis|betrag|summe"
    "|umsatz|^uvp|precio|importe|valor|ventas?$|^pvp|prix|montant|^cout|valeur|ttc$"
)
STOCK_HEADING = re.compile(
    "stock|inventor|inventar|onhand|available|quantity|qty|bestand|lager|existencia|disponible"
)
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
    "|cajero|correo|telefon|direccion|adresse"
    "|^billing.|^shipping(name|street|company|city|zip|province|country)|^pan(suffix)?$|last4"
    "|^card(holder.*|number|no|brand|digits)?$|creditcard"
)


def normalize_heading(heading: str, currency: str = "") -> str:
    """Without case, accents, spaces, punctuation or the currency's code."""
    text = normalize("NFD", folded(heading).replace("%", " percent "))
    words = re.findall(r"[^\W_]+", "".join(x for x in text if x > "\u036f" or not combining(x)))
    return "".join(word for word in words if word != currency.lower())


def is_personal(heading: str) -> bool:
    """Whether the heading suggests personal data. Such a column is never read."""
    return bool(_PERSONAL.search(normalize_heading(heading)))


def find_columns(patterns: str, headings: Sequence[str]) -> list[int]:
    """The indexes of the headings that match the first pattern that any matches."""
    for pattern in map(re.compile, patterns.split()):
        if found := [at for at, heading in enumerate(headings) if pattern.fullmatch(heading)]:
            return found
    return []
