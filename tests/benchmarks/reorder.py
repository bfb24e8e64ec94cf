"""Half a year of the demo's demand, met by weekly orders: from the list, and by an older rule."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta
from math import ceil, floor

import time_machine

from store_copilot.demo.data import catalogue, sales_on
from store_copilot.stock import purchase_orders
from store_copilot.stock.catalogue import add_product, edit_product
from store_copilot.stock.reorder import reorder_list
from tests.benchmarks.measuring import new_scope, verdict
from tests.store_copilot.shop import sell

FIRST_MONDAY, DAYS, HISTORY = date(2026, 1, 5), 182, 28
ITEMS = {item.sku: item for item in catalogue()}


class ByTheList:
    """The product itself. Each evening's sales are imported, and each order is received."""

    def __init__(self):
        self.scope = new_scope("reorder")

    def open(self):
        for x in ITEMS.values():
            add_product(self.scope, name=x.name, sku=x.sku, price=x.price, stock=x.stock)
            fields = ("supplier", "lead_days", "reorder_level", "case_size")
            edit_product(self.scope, sku=x.sku, **{name: getattr(x, name) for name in fields})

    def record(self, day, sold):
        sell(self.scope, *(f"{day} 12:00,1,{sku},{sku},{n},1" for sku, n in sold.items() if n))

    def order(self, stock):
        wanted = {line.cover.item.sku: line.quantity for line in reorder_list(self.scope).lines}
        for order in purchase_orders.create_orders(self.scope, quantities=wanted):
            yield order.pk, {line.product.sku: int(line.quantity) for line in order.lines.all()}

    def receive(self, order_id):
        purchase_orders.receive_order(self.scope, order_id=order_id)


class ByTheOlderRule:
    """Version 0.1: 14 days' sales, once the stock is low or within two days of the lead time."""

    def __init__(self):
        self.days = []

    def open(self):
        pass

    def record(self, day, sold):
        self.days.append(sold)

    def order(self, stock):
        for sku, x in ITEMS.items():
            rate = sum(sold[sku] for sold in self.days[-HISTORY:]) / HISTORY
            if (rate and floor(stock[sku] / rate) <= x.lead_days + 2) or stock[
                sku
            ] <= x.reorder_level:
                on_arrival = max(stock[sku] - rate * x.lead_days, 0)
                yield None, {sku: max(ceil(max(rate * 14, x.reorder_level + 1) - on_arrival), 0)}

    def receive(self, order_id):
        pass


def demand(day):
    wanted = Counter()
    for sale in sales_on(day, list(ITEMS.values()), UTC):
        wanted[sale.sku] += max(int(sale.quantity), 0)
    return wanted


def at(day, hour):
    return time_machine.travel(datetime.combine(day, time(hour), UTC))


def replay(shop):
    """A delivery comes before opening. A sold-out day is one on which a product's sale was lost."""
    with at(FIRST_MONDAY, 5):
        shop.open()
        for day in (FIRST_MONDAY - timedelta(back) for back in range(HISTORY, 0, -1)):
            shop.record(day, demand(day))
    stock, due = Counter({sku: x.stock for sku, x in ITEMS.items()}), defaultdict(list)
    sold_out = lost = held = 0
    for day in (FIRST_MONDAY + timedelta(n) for n in range(DAYS)):
        with at(day, 6):
            for order_id, lines in shop.order(stock) if day.weekday() == 0 else ():
                due[day + timedelta(ITEMS[next(iter(lines))].lead_days)].append((order_id, lines))
            for order_id, lines in due.pop(day, ()):
                shop.receive(order_id)
                stock.update(lines)
        wanted = demand(day)
        sold = wanted & stock
        stock.subtract(sold)
        with at(day + timedelta(1), 1):
            shop.record(day, sold)
        sold_out, lost = sold_out + len(wanted - sold), lost + (wanted - sold).total()
        held += stock.total()
    print(f"{type(shop).__name__}: {sold_out} sold-out days of {DAYS * len(ITEMS):,}, ", end="")
    print(f"{lost:,} units lost, mean stock {held / DAYS:,.0f} units", flush=True)
    return sold_out


def run():
    older, listed = replay(ByTheOlderRule()), replay(ByTheList())
    return verdict(f"{listed} sold-out days, fewer than {older}", listed < older)
