"""Exports whose headings or layout are not the usual ones."""

from datetime import date
from decimal import Decimal

import pytest

from store_copilot.importing.records import Item, Undecided
from tests.store_copilot.tills import export, read


def total(reading):
    return sum(line.amount for line in reading.lines)


def goods(reading):
    return [(line.name, line.quantity) for line in reading.lines if line.price is not None]


@pytest.mark.parametrize("step", [1, -1], ids=["as exported", "sorted"])
def test_an_etsy_orders_discount_and_postage_count_once(step):
    header, *lines = export("etsy-order-discount").splitlines()
    reading = read("\n".join([header, *lines[::step]]), currency="USD")
    assert (total(reading), reading.skipped) == (42, [])
    assert sorted(goods(reading)) == [
        ("Linen Apron", 1),
        ("Linen Coaster", 1),
        ("Linen Coaster", 2),
    ]


def test_etsy_dates_have_the_month_first_and_free_postage_is_no_revenue():
    text = export("etsy-order-discount").replace("03/2", "03/0").replace(",0,3.00,0,", ",3,3.00,1,")
    reading = read(text, currency="USD")
    assert (reading.lines[0].day, total(reading)) == (date(2024, 3, 1), 39)


def test_sizes_that_share_a_sku_are_one_product_with_all_their_stock():
    reading = read(export("shopify-sizes-share-sku"))
    assert reading.items == [Item("MB-1", "Moor Boot", "Boots", 90, None, "Tarn", stock=9)]
    assert reading.skipped == []


def test_shopifys_present_product_template():
    items = read(export("shopify-products-new-headings")).items
    assert [(x.sku, x.name, x.price, x.cost, x.stock) for x in items] == [
        ("M-OAT", "Mug - Oat", 28, 9, 5),
        ("M-MOS", "Mug - Moss", 28, 9, 7),
        ("", "Bowl - Small", 20, 6, None),
        ("", "Bowl - Large", 30, 8, None),
    ]


def test_shopify_stock_with_a_column_for_each_location():
    items = read(export("shopify-stock-by-location")).items
    assert [(item.sku, item.stock) for item in items] == [("MB-38", 7), ("MB-39", 1)]


@pytest.mark.parametrize("currency", ["CAD", "GBP"])
def test_shopify_orders_with_no_money_give_units(currency):
    lines = read(export("shopify-orders-no-money"), currency=currency).lines
    assert [(line.quantity, line.amount) for line in lines] == [(2, None), (1, None)]


def test_woocommerce_products_are_their_variations():
    reading = read(export("woocommerce-products"))
    assert reading.items == [
        Item("SM-S", "Smock - S", "Tops", 40, stock=4, reorder_level=2),
        Item("SM-L", "Smock - L", "Tops", 35, stock=0),
        Item("", "Pattern sheet", "Books, maps", Decimal("3.5")),
    ]
    assert reading.skipped == []


def test_a_spanish_price_list():
    items = read(export("spanish-price-list")).items
    assert [(item.price, item.cost) for item in items] == [(750, 300), (500, 200)]


@pytest.mark.parametrize(
    "header",
    [
        "Artikelnummer;Bezeichnung;Warengruppe;EK;VK;Lagerbestand;Mindestbestand",
        "Référence;Désignation;Famille;Prix d'achat HT;Prix de vente HT;Stock;Seuil d'alerte",
        "Código;Descripción;Departamento;Costo;Precio venta;Existencia;Stock mínimo",
    ],
)
def test_catalogues_in_other_languages(header):
    [item] = read(f"{header}\nA1;Yoyo;Toys;2,50;4,00;12;3").items
    assert item == Item("A1", "Yoyo", "Toys", 4, Decimal("2.5"), stock=12, reorder_level=3)


@pytest.mark.parametrize(
    ("header", "cancelled"),
    [
        ("Belegdatum;Belegnr;Bezeichnung;Menge;Einzelpreis;Gesamtpreis;Status", "Storniert"),
        ("Date;Vente n°;Article;Quantité;Prix unitaire (€);Montant (€);État", "Annulée"),
        ("Fecha;N.º de pedido;Producto;Cantidad;Precio unitario;Importe;Estado", "Anulado"),
    ],
)
def test_sales_in_other_languages(header, cancelled):
    text = f"{header}\n14.06.2025;7;Yoyo;2;1,50;3,00;\n14.06.2025;8;Yoyo;1;1,50;1,50;{cancelled}"
    reading = read(text, currency="EUR")
    assert [(line.order, line.quantity, line.amount) for line in reading.lines] == [("7", 2, 3)]
    assert [(row.is_cancelled, row.amount) for row in reading.skipped] == [(True, Decimal("1.5"))]


def test_stock_columns_that_are_not_read_are_a_question_with_a_proposal():
    with pytest.raises(Undecided, match="'inventory_north' looks like stock") as doubt:
        read(export("stock-total-column"))
    items = read(export("stock-total-column"), mapping=doubt.value.layout.mapping).items
    assert [item.stock for item in items] == [7, 2]


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("Date,Item,Qty,Price,Shipping\n2025-06-14,Tea,1,2.00,3.50", "Shipping"),
        ("Date,Item,Qty,Price,Extra\n2025-06-14,Tea,1,2.00,£3.50", "Extra"),
        ("SKU,Name,Stock,Hinta €\nT1,Tea,5,2.00", "Hinta €"),
        ("Handle,Title,Variant SKU,Stock left\ntea,Tea,T1,4", "Stock left"),
    ],
)
def test_a_column_of_money_or_stock_is_read_or_asked_about(text, column):
    with pytest.raises(Undecided, match=f"'{column}' looks like"):
        read(text)


def test_a_date_or_a_word_under_such_a_heading_is_no_question():
    reading = read("Date,Item,Price,Paid at,Price band\n2025-06-14,Tea,2.00,14/06/2025 10:00,low")
    assert total(reading) == 2
