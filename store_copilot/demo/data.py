"""The demo's catalogue, and its generated sales for any day."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from decimal import Decimal
from importlib.resources import files
from random import Random
from typing import NamedTuple

from pydantic import TypeAdapter

_BY_WEEKDAY = (0.88, 0.9, 0.94, 1.0, 1.2, 1.3, 0.78)
_HOURS = range(7, 22)
_BY_HOUR = (5, 9, 6, 4, 5, 10, 9, 5, 6, 8, 11, 10, 6, 4, 2)
# When each category sells, against its usual: before 11:00, until 16:00, and later.
_BY_TIME_OF_DAY = {
    "Bakery": (1.6, 1.1, 0.5),
    "Snacks": (0.5, 1.1, 1.2),
    "Pantry": (0.6, 0.8, 1.5),
    "Household": (0.6, 0.9, 1.4),
}
_BASKET_SIZES = {1: 38, 2: 31, 3: 18, 4: 9, 6: 4}
_UNITS_A_BASKET = 2.4
_REFUND_CHANCE = 0.003


@dataclass(frozen=True)
class Item:
    sku: str
    name: str
    category: str
    price: Decimal
    stock: int
    reorder_level: int
    daily_units: int
    cost: Decimal
    supplier: str
    lead_days: int
    case_size: int


class DemoSale(NamedTuple):
    sku: str
    order: str
    sold_at: datetime
    quantity: Decimal
    amount: Decimal


def catalogue() -> list[Item]:
    text = files("store_copilot.demo").joinpath("catalogue.csv").read_text(encoding="utf-8")
    return TypeAdapter(list[Item]).validate_python(csv.DictReader(text.splitlines()))


def sales_on(day: date, items: Sequence[Item], zone: tzinfo) -> Iterator[DemoSale]:
    """Seeded by the day alone, so it does not matter when a day is added."""
    random, week = Random(f"day {day}"), Random(f"week {day:%G %V}")
    demand = [item.daily_units * week.uniform(0.8, 1.2) for item in items]
    weights = [
        [
            units * _BY_TIME_OF_DAY.get(item.category, (1, 1, 1))[part]
            for item, units in zip(items, demand, strict=True)
        ]
        for part in range(3)
    ]
    baskets = sum(demand) * _BY_WEEKDAY[day.weekday()] * random.uniform(0.9, 1.1) / _UNITS_A_BASKET
    hours = random.choices(_HOURS, _BY_HOUR, k=round(baskets))
    for number, clock in enumerate(sorted(time(hour, random.randrange(60)) for hour in hours), 1):
        order, at = f"{day:%y%m%d}-{number:03}", datetime.combine(day, clock, zone)
        [size] = random.choices(list(_BASKET_SIZES), list(_BASKET_SIZES.values()))
        chosen = random.choices(items, weights[(clock.hour >= 11) + (clock.hour >= 16)], k=size)
        for item in dict.fromkeys(chosen):
            quantity = Decimal(chosen.count(item) + (random.random() < 0.12))
            yield DemoSale(item.sku, order, at, quantity, quantity * item.price)
            if random.random() < _REFUND_CHANCE:
                yield DemoSale(item.sku, f"R{order}", at, Decimal(-1), -item.price)
