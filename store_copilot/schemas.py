"""Results as JSON, the same for a model and for the API. Money is a decimal string."""

from datetime import date
from decimal import Decimal
from typing import Any

from store_copilot.analytics.caveats import age_in_days
from store_copilot.analytics.changes import Changes
from store_copilot.analytics.hours import WEEKDAYS, Rhythm
from store_copilot.analytics.margins import Margin
from store_copilot.analytics.numbers import json_quantity, percent
from store_copilot.analytics.sales import Point, Totals
from store_copilot.analytics.sellers import Seller
from store_copilot.analytics.shares import Share
from store_copilot.analytics.stock import StockItem
from store_copilot.analytics.windows import Window

Json = dict[str, Any]


def text_or_none(number: object) -> str | None:
    return None if number is None else str(number)


def percent_of(part: Decimal | None, whole: Decimal | None) -> str | None:
    return text_or_none(percent(part, whole))


def window_json(window: Window) -> Json:
    return {"start": window.start.isoformat(), "end": window.end.isoformat()}


def totals_json(totals: Totals) -> Json:
    return {
        **window_json(totals.window),
        "revenue": text_or_none(totals.revenue),
        "refunds": text_or_none(totals.refunds),
        "discounts": text_or_none(totals.discounts),
        "tax": text_or_none(totals.tax),
        "units": json_quantity(totals.units),
        "orders": totals.orders,
        "average_order": text_or_none(totals.average_order),
        "lines": totals.lines,
        "unpriced_lines": totals.unpriced,
    }


def changes_json(now: Totals, before: Totals | None, changes: Changes) -> Json:
    """A difference is given only beside its percentage, which says that the two compare."""
    data: Json = dict.fromkeys(("revenue_change", "units_change", "orders_change"))
    if before and changes.revenue is not None:
        data["revenue_change"] = str((now.revenue or 0) - (before.revenue or 0))
    if before and changes.units is not None:
        data["units_change"] = json_quantity(now.units - before.units)
    if before and changes.orders is not None:
        data["orders_change"] = (now.orders or 0) - (before.orders or 0)
    return data | {f"{name}_change_percent": text_or_none(x) for name, x in vars(changes).items()}


def freshness_json(period: Window | None, today: date) -> Json:
    return {
        "data_period": period and window_json(period),
        "data_age_days": period and age_in_days(period, today),
    }


def point_json(point: Point) -> Json:
    return {
        **window_json(Window(point.start, point.end)),
        "revenue": text_or_none(point.revenue),
        "units": json_quantity(point.units),
    }


def seller_json(seller: Seller) -> Json:
    return {
        "sku": seller.sku,
        "name": seller.name,
        "units": json_quantity(seller.units),
        "revenue": text_or_none(seller.revenue),
    }


def top_seller_json(seller: Seller, totals: Totals) -> Json:
    """Its share is of the revenue, or of the units where no revenue is known."""
    if totals.revenue is None:
        return seller_json(seller) | {"share_percent": percent_of(seller.units, totals.units)}
    return seller_json(seller) | {"share_percent": percent_of(seller.revenue, totals.revenue)}


def slow_seller_json(seller: Seller) -> Json:
    return seller_json(seller) | {"stock": json_quantity(seller.stock)}


def share_json(share: Share) -> Json:
    return {
        "name": share.name,
        "units": json_quantity(share.units),
        "revenue": text_or_none(share.revenue),
        "share_percent": text_or_none(share.percent),
    }


def margin_json(margin: Margin) -> Json:
    return {
        "revenue_with_known_cost": str(margin.revenue),
        "cost": str(margin.cost),
        "profit": str(margin.profit),
        "margin_percent": text_or_none(margin.percent),
        "known_cost_percent": text_or_none(margin.known_percent),
    }


def rhythm_json(rhythm: Rhythm, most_slots: int | None = None) -> Json:
    key = f"average_{rhythm.counts}"
    return {
        "counts": rhythm.counts,
        "busiest": [
            {"weekday": x.day_name, "hour": f"{x.hour:02}:00", key: json_quantity(x.average)}
            for x in rhythm.slots[:most_slots]
        ],
        "by_hour": [
            {"hour": f"{hour:02}:00", key: json_quantity(average)}
            for hour, average in rhythm.by_hour.items()
        ],
        "by_weekday": [
            {"weekday": WEEKDAYS[weekday], key: json_quantity(average)}
            for weekday, average in rhythm.by_weekday.items()
        ],
        "untimed_lines": rhythm.untimed,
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
