"""The shop's figures as JSON, for tools and the API alike. An unknown figure is null.

A model reads the fields in the order in which they are declared here.
"""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import BeforeValidator, Field, WithJsonSchema

from store_copilot import models
from store_copilot.analytics import changes, cover, hours, margins, sales, sellers, shares
from store_copilot.analytics.caveats import age_in_days
from store_copilot.analytics.numbers import (
    json_quantity,
    known_sum,
    percent,
    rounded_or_none,
    unit_price,
)
from store_copilot.analytics.stock import StockItem as Item
from store_copilot.analytics.windows import Window
from tenants.schemas import DecimalText, Reply

# Both take a `Decimal`. Money and percentages become strings, and a whole quantity an integer.
Amount = Annotated[DecimalText, BeforeValidator(lambda x: str(x) if isinstance(x, Decimal) else x)]
Quantity = Annotated[
    int | float,
    BeforeValidator(lambda x: json_quantity(x) if isinstance(x, Decimal) else x),
    WithJsonSchema({"type": "number"}),
]
_OMIT_NONE = Field(exclude_if=lambda value: value is None)


class Period(Reply):
    start: date
    end: date

    @classmethod
    def of_window(cls, window: Window | None) -> Self | None:
        return None if window is None else cls.from_object(window)


class Freshness(Reply):
    data_period: Period | None
    data_age_days: int | None

    @classmethod
    def of_period(cls, period: Window | None, today: date) -> Self:
        age = period and age_in_days(period, today)
        return cls(data_period=Period.of_window(period), data_age_days=age)


class Point(Period):
    revenue: Amount | None
    units: Quantity


class Totals(Period):
    revenue: Amount | None
    refunds: Amount | None
    discounts: Amount | None
    tax: Amount | None
    units: Quantity
    orders: int | None
    average_order: Amount | None
    lines: int
    unpriced_lines: int

    @classmethod
    def of(cls, totals: sales.Totals) -> Self:
        return cls.from_object(totals, **vars(totals.window), unpriced_lines=totals.unpriced)


class Changes(Reply):
    revenue_change: Amount | None
    units_change: Quantity | None
    orders_change: int | None
    revenue_change_percent: Amount | None
    units_change_percent: Amount | None
    orders_change_percent: Amount | None
    average_order_change_percent: Amount | None

    @classmethod
    def between(
        cls, now: sales.Totals, before: sales.Totals | None, percents: changes.Changes
    ) -> Self:
        """A difference is given only beside its percentage, which says that the two compare."""
        fields = {f"{name}_change_percent": value for name, value in vars(percents).items()}
        for name in ("revenue", "units", "orders"):
            compares = before and getattr(percents, name) is not None
            difference = getattr(now, name) - getattr(before, name) if compares else None
            fields[f"{name}_change"] = difference
        return cls(**fields)


class Share(Reply):
    name: str
    units: Quantity
    revenue: Amount | None
    share_percent: Amount | None

    @classmethod
    def of(cls, share: shares.Share) -> Self:
        return cls.from_object(share, share_percent=share.percent)


class _Named(Reply):
    sku: str | None
    name: str


class _Seller(_Named):
    units: Quantity
    revenue: Amount | None


class TopSeller(_Seller):
    share_percent: Amount | None

    @classmethod
    def of(cls, seller: sellers.Seller, totals: sales.Totals) -> Self:
        """Its share is of the revenue, or of the units where no revenue is known."""
        if totals.revenue is None:
            return cls.from_object(seller, share_percent=percent(seller.units, totals.units))
        return cls.from_object(seller, share_percent=percent(seller.revenue, totals.revenue))


class SlowSeller(_Seller):
    stock: Quantity | None


class Margin(Reply):
    revenue_with_known_cost: Amount
    cost: Amount
    profit: Amount
    margin_percent: Amount | None
    known_cost_percent: Amount | None

    @classmethod
    def of(cls, margin: margins.Margin) -> Self:
        return cls.from_object(
            margin,
            revenue_with_known_cost=margin.revenue,
            margin_percent=margin.percent,
            known_cost_percent=margin.known_percent,
        )


class Slot(Reply):
    """An hour, a weekday or both, with the average of what `counts` names."""

    weekday: Annotated[str | None, _OMIT_NONE] = None
    hour: Annotated[str | None, _OMIT_NONE] = None
    average_orders: Annotated[Quantity | None, _OMIT_NONE] = None
    average_lines: Annotated[Quantity | None, _OMIT_NONE] = None


class Hours(Reply):
    counts: Literal["orders", "lines"]
    busiest: list[Slot]
    by_hour: list[Slot]
    by_weekday: list[Slot]
    untimed_lines: int

    @classmethod
    def of(cls, rhythm: hours.BusyHours, max_slots: int | None = None) -> Self:
        def slot(weekday: int | None, hour: int | None, average: Decimal) -> Slot:
            return Slot(
                weekday=None if weekday is None else hours.WEEKDAYS[weekday],
                hour=None if hour is None else f"{hour:02}:00",
                **{f"average_{rhythm.counts}": average},
            )

        return cls(
            counts=rhythm.counts,
            busiest=[slot(x.weekday, x.hour, x.average) for x in rhythm.slots[:max_slots]],
            by_hour=[slot(None, hour, average) for hour, average in rhythm.by_hour.items()],
            by_weekday=[slot(day, None, average) for day, average in rhythm.by_weekday.items()],
            untimed_lines=rhythm.untimed,
        )


class StockItem(_Named):
    price: Amount | None
    stock: Quantity | None
    category: str | None
    reorder_level: int | None
    low_stock: bool

    @classmethod
    def of(cls, item: Item) -> Self:
        # `supplier` is a field of `Product` only.
        named = {"category": item.category or None, "supplier": item.supplier or None}
        return cls.from_object(item, **named, low_stock=item.is_low)


class Product(StockItem):
    cost: Amount | None
    supplier: str | None
    lead_days: int | None
    case_size: int | None
    is_charge: bool


class Cover(_Named):
    stock: Quantity | None
    units_per_day: Quantity
    days_of_cover: int | None

    @classmethod
    def of(cls, source: cover.Cover, **fields: object) -> Self:
        rate = round(source.per_day, 2)
        return cls.from_object(source.item, units_per_day=rate, days_of_cover=source.days, **fields)


class OrderLine(Cover):
    stock: Quantity
    quantity: int
    cost: Amount | None
    supplier: str | None
    lead_days: int | None
    on_order: Quantity

    @classmethod
    def of_line(cls, line: cover.OrderLine) -> Self:
        return cls.of(
            line.cover,
            quantity=line.quantity,
            cost=line.cost,
            supplier=line.supplier,
            lead_days=line.cover.lead_days,
            on_order=line.cover.on_order,
        )


class PurchaseLine(_Named):
    quantity: Quantity
    received: Quantity
    unit_cost: Amount | None


class PurchaseOrder(Reply):
    id: UUID
    number: int
    supplier: str | None
    status: Literal["open", "received", "cancelled"]
    version: int
    created_at: datetime
    total_cost: Amount | None
    lines: list[PurchaseLine]

    @classmethod
    def of(cls, order: models.PurchaseOrder, currency: str) -> Self:
        """Its lines and their products must have been fetched."""
        costs = [rounded_or_none(line.cost, currency) for line in order.lines.all()]
        lines = [
            PurchaseLine.from_object(
                line,
                sku=line.product.sku,
                name=line.product.name,
                unit_cost=line.unit_cost and unit_price(line.unit_cost, currency),
            )
            for line in order.lines.all()
        ]
        total = None if None in costs else known_sum(*costs)
        return cls.from_object(
            order, supplier=order.supplier or None, total_cost=total, lines=lines
        )
