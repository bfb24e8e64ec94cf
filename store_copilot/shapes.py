"""Results as JSON, the same for a model and for the API. Money is a decimal string."""

from decimal import Decimal
from typing import Any

from store_copilot.analytics import Point, Seller, StockItem, Totals, Window
from store_copilot.analytics.figures import json_quantity

Json = dict[str, Any]


def text_or_none(number: object) -> str | None:
    return None if number is None else str(number)


def percent_of(part: Decimal, whole: Decimal) -> str | None:
    return str(round(part / whole * 100, 1) + 0) if whole > 0 else None


def window_json(window: Window) -> Json:
    return {"start": window.start.isoformat(), "end": window.end.isoformat()}


def totals_json(totals: Totals) -> Json:
    return {
        **window_json(totals.window),
        "revenue": str(totals.revenue),
        "refunds": str(totals.refunds),
        "units": json_quantity(totals.units),
        "orders": totals.orders,
        "average_order": text_or_none(totals.average_order),
    }


def point_json(point: Point) -> Json:
    return {
        **window_json(Window(point.start, point.end)),
        "revenue": str(point.revenue),
        "units": json_quantity(point.units),
    }


def seller_json(seller: Seller) -> Json:
    return {
        "sku": seller.sku,
        "name": seller.name,
        "units": json_quantity(seller.units),
        "revenue": str(seller.revenue),
    }


def item_json(item: StockItem) -> Json:
    return {
        "sku": item.sku,
        "name": item.name,
        "price": text_or_none(item.price),
        "stock": json_quantity(item.stock),
        "category": item.category or None,
        "reorder_level": item.reorder_level,
        "low_stock": item.is_low,
    }
