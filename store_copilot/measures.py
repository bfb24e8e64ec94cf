"""What the keys of the store's results measure, and what people call it, for the figure check."""

from agents.capabilities.checking import Keys


def _phrases(*texts: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for text in texts for phrase in text.split(","))


_SALES = "sale, sold, sell, selling, seller, verkauf*, venta, vend*, vente"
_SELLS_AT = "sold for, sold at, sell it, sell them, im verkauf, se vende, se venden, se vend"
_EARNED = "made, earned, earning, generated, brought, bringing, brings, erzielt*, brachte*, gener*"
_PIECES = "unit, item, piece, stück, einheit*, artikel, unidad*, uds, artículo, unité, article"
_AMOUNT = "quantity, qty, menge, cantidad, quantité"
_REFUNDS = "refund*, returns, returned, erstatt*, rückerstatt*, retoure*, reembols*, devoluci*"
_REFUNDS += ", rembours*"
_MARGIN = "margin, marge, margen, márgenes, gewinnspanne, bruttomarge, gross margin, profit margin"
_WORTH = "worth, worth of, worth #, value, valued, wert, valor, vale*, valeur, vaut"
_COST = "cost, costing, kostet, kosten, cuesta*, coût*"
_DAYS = "# day, # tag, # tage, # tagen, # día, # jour"
_ORDER = "order, bestellung*, pedido, commande"
_LINES = "line, position*, línea, ligne"
_PRODUCTS = "product, item, line, sku, produkt*, artikel, producto, artículo, produit, article"
_PRODUCTS += ", référence, referencia, sold out, out of stock, in stock, vorrätig, en stock"

KEYS = Keys(
    money=("revenue", "refunds", "price", "order", "cost", "profit", "discounts", "tax", "value"),
    counts=(
        "units",
        "orders",
        "stock",
        "level",
        "products",
        "quantity",
        "days",
        "lines",
        "count",
        "on_order",
        "products_to_order",
    ),
    percents=("margin",),
    measures={
        "revenue": _phrases(
            "revenue, each, spen*, takings, turnover, income, took, taken, taking, take, grossed",
            "umsatz*",
            "umsätze, gesamtumsatz, tagesumsatz, einnahmen, eingenommen, umgesetzt, ingreso",
            "factur*, chiffre d'affaires, ca, recette, rapport*",
            _SALES,
            _EARNED,
            _SELLS_AT,
            "worth #, worth of, value, wert, valor, valeur",
        ),
        "refunds": _phrases(_REFUNDS, "worth of"),
        "refunded_lines": _phrases(_REFUNDS, _LINES, "item"),
        "discounts": _phrases("discount*, worth of, rabatt*, descuento, remise, réduction"),
        "tax": _phrases("tax, taxes, vat, steuer*, mwst, impuesto, iva, tva, taxe"),
        "units": _phrases(
            "volume, moved, shifted, absatz, units sold, items sold",
            _SALES,
            _SELLS_AT,
            _PIECES,
            _AMOUNT,
        ),
        "orders": _phrases(
            "transaction, customer, basket, receipt, purchase, sale, kunden, einkäufe",
            "transaktion*, ordered, visit",
            "verkäufe, ticket, transaccion*, cliente, venta, vente, client, compra, achat",
            _ORDER,
        ),
        "average_order": _phrases(
            "average order, average order value, avg order, avg. order, order value, order size",
            "aov, basket, basket value, average sale, average spend, average transaction, spen*",
            "per order, an order, each order, typical order, per transaction, per sale, per visit",
            "per customer, averaging, each, bestellwert, warenkorb*, bon, pro bestellung",
            "durchschnittsbon, durchschnittliche bestellung, ticket, pedido medio, pedido promedio",
            "por pedido, valor medio, cesta, panier, par commande, commande moyenne",
        ),
        "lines": _phrases("sale line, sales line, line item, order line", _LINES),
        "profit": _phrases(
            "profit*, kept, cleared, gewinn, rohgewinn, bruttogewinn, rohertrag, beneficio",
            "ganancia, bénéfice",
            _MARGIN,
            _EARNED,
        ),
        "margin": _phrases(_MARGIN),
        "cost": _phrases(
            "cost of goods, cost of sales, cost of goods sold, cogs, cost price, you pay, spen*",
            "wareneinsatz, einkaufspreis, gesamtkosten, coste, costo, prix d'achat, bestellwert",
            "order value, at cost, each, apiece, per unit, a unit, suppl*, buy, kauf*",
            _COST,
            _WORTH,
        ),
        "price": _phrases(
            "price*, sells for, sells at, sell for, sell at, selling at, selling for",
            "selling price, per unit, a unit",
            _SELLS_AT,
            "charge, retail*, each, apiece, shelf price, dearer, cheaper, expensive, dearest",
            "cheapest, priciest, preis*",
            "verkaufen, vendes, vendez",
            "verkaufspreis, precio, se vende a, prix, prix de vente, vendu à",
            _COST,
        ),
        "stock_value": _phrases(
            "stock value, at cost, cost price, tied up, stock, inventory, lagerwert, warenwert",
            "bestand*, einkaufspreis*, inventario, existencias, coste, precio de coste",
            "prix d'achat",
            _WORTH,
            _COST,
        ),
        "retail_value": _phrases(
            "retail*, retail value, price*, selling price, shelf price, sell for, sells for, fetch",
            "sold, charge",
            _SELLS_AT,
            "verkaufspreis*, verkaufswert, precio de venta, precios de venta, prix de vente",
            _WORTH,
        ),
        "stock": _phrases(
            "stock, in stock, en stock, stock level, inventory, left, remain*, on hand",
            "on the shelf, on the shelves",
            "have #, has #, got #, low at, available, bestand, lagerbestand, lager",
            "übrig, noch #, vorrätig, existencias",
            "qued*, inventario, reste, restent, restant*",
            _PIECES,
            _AMOUNT,
        ),
        "reorder_level": _phrases(
            "reorder level, reorder point, reorder at, reorders at, level, threshold, minimum, min",
            "reorder, meldebestand, mindestbestand, nachbestell*, nivel, umbral, mínimo, seuil",
            "punto de pedido, nivel de pedido, stock mínimo, point de commande",
            _PIECES,
        ),
        "days_of_cover": _phrases(
            "cover*, days left, day left, days of stock, days' stock, days of cover, lasts",
            "reichweite, reicht, cobertura, couverture, jours de stock, días de stock",
            _DAYS,
        ),
        "lead_days": _phrases(
            "lead time, lead days, deliver*, arrives in, lieferzeit, plazo, entrega, délai",
            "livraison",
            _DAYS,
        ),
        "quantity": _phrases(
            "to order, reorder, order quantity, order qty, buy, need, suggest*, recommend*",
            "bestell*, nachbestell*, pedir, pide, command*",
            _ORDER,
            _PIECES,
            _AMOUNT,
        ),
        "on_order": _phrases("on order, on the way, ordered, incoming, unterwegs", _PIECES),
        "products": _phrases(_PRODUCTS),
        "count": _phrases(_PRODUCTS),
    },
    loose=_phrases(
        "cost, costing, spen*, each, line, item, customer, value, worth, worth #, charge, need",
        "have #, has #, got #, take, taken, taking, kept, moved, buy, level, available, remain*",
        "ticket, suppl*, kauf*, noch #",
    ),
    undated=("stock", "price", "reorder_level", "days_of_cover", "lead_days", "on_order"),
    subjects=("name", "sku"),
    filters=("filters", "include", "product", "category", "supplier"),
    coverage="data_period",
    wholes=("shop",),
)
