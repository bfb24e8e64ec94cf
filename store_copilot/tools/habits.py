"""Tools that say how customers shop: when they come, and what they buy together."""

from decimal import Decimal

from agents import Given, ToolOutput, Unlisted
from store_copilot import schemas
from store_copilot.analytics.hours import WEEKDAYS, BusyHours, busy_hours
from store_copilot.analytics.numbers import format_count, format_quantity, percent
from store_copilot.analytics.pairs import Pair, find_pairs
from store_copilot.tools.arguments import Days, End, Location, Start, read_tool
from store_copilot.tools.markdown import escape, format_percent, table
from store_copilot.tools.reports import Report, check_limit
from tenants.schemas import Json
from tenants.scope import Scope

BUSIEST_SHOWN = 5


@read_tool("What are my busiest hours?")
def busiest_hours(
    scope: Given[Scope],
    start: Start = None,
    end: End = None,
    days: Days = None,
    location: Location = None,
) -> ToolOutput:
    """Say which hours and weekdays are busiest and quietest, by default over the last 30 days."""
    report = Report.from_arguments(scope, start, end, days, location=location)
    if not report.totals.lines:
        return report.no_sales()
    found = busy_hours(scope, report.window, report.of.location)
    if not found.by_weekday:
        return report.unanswerable(f"No order was paid for{report.where} {report.when}.")
    data = dict(schemas.Hours.of(found, BUSIEST_SHOWN))
    if not found.slots:
        unknown = f"The busiest hours{report.where} {report.when} are unknown: no sale has a time."
        return report.answer(
            data | {"note": unknown}, unknown, _weekdays_sentence(found), priced=False
        )
    top, shown = found.slots[0], found.slots[:BUSIEST_SHOWN]
    rows = [(slot.day_name, slot.hours, format_quantity(slot.average)) for slot in shown]
    untimed = f"The hours leave out {format_count(found.untimed, 'sale line')} with no time."
    return report.answer(
        data,
        f"The busiest time{report.where} {report.when} was **{top.day_name}, {top.hours}**, "
        f"with {format_count(top.average, found.noun)} on average.",
        table(("Day", "Hour", f"Average {found.noun}s"), rows, align="<<>"),
        " ".join(filter(None, [_hours_sentence(found), _weekdays_sentence(found)])),
        untimed if found.untimed else None,
        priced=False,
    )


@read_tool("What sells together?")
def sold_together(
    scope: Given[Scope],
    start: Unlisted[Start] = None,
    end: Unlisted[End] = None,
    days: Unlisted[Days] = None,
    period: str = "",
    product: str | None = None,
    limit: Unlisted[int] = 5,
    location: str | None = None,
) -> ToolOutput:
    """List the products that are most often bought together."""
    check_limit(limit)
    report = Report.from_arguments(scope, start, end, days, product, location, period)
    if not report.totals.lines:
        return report.no_sales()
    found = find_pairs(scope, report.window, report.of, limit)
    during = f"{report.where} {report.when}"
    if not found.orders and report.totals.orders is None:
        return report.unanswerable(
            f"I cannot tell what sold together{during}: no sale has an order number."
        )
    data = {"orders": found.orders, "pairs": [_pair_json(pair) for pair in found.pairs]}
    partly = "Sales with no order number are left out." if report.totals.orders is None else None
    if not found.pairs:
        lead = f"Nothing was bought with {escape(report.subject or '')}"
        lead = lead if report.subject else "No two products were bought together"
        return report.answer(data, f"{lead} more than once{during}.", partly, priced=False)
    top = found.pairs[0]
    rows = [
        (x.first.name, x.second.name, f"{x.orders:,}", format_percent(_share(x)))
        for x in found.pairs
    ]
    return report.answer(
        data,
        f"**{escape(top.first.name)}** and **{escape(top.second.name)}** were bought together "
        f"most often{during}: in {top.orders:,} of the {top.orders_of_first:,} orders that had "
        f"{escape(top.first.name)}.",
        table(("Product", "Bought with", "Orders", "Share of its orders"), rows, align="<<>>"),
        partly,
        priced=False,
    )


def _hours_sentence(found: BusyHours) -> str | None:
    averages = found.by_hour
    most, least = max(averages, key=averages.__getitem__), min(averages, key=averages.__getitem__)
    if len(found.by_weekday) == 1 or averages[most] == averages[least]:
        return None
    return (
        f"Over all days, the hour from {most:02}:00 is busiest, with "
        f"{format_count(averages[most], found.noun)}, and that from {least:02}:00 quietest, with "
        f"{format_quantity(averages[least])}."
    )


def _weekdays_sentence(found: BusyHours) -> str | None:
    averages = found.by_weekday
    most, least = max(averages, key=averages.__getitem__), min(averages, key=averages.__getitem__)
    if averages[most] == averages[least]:
        return None
    return (
        f"The busiest day of the week is {WEEKDAYS[most]}, with "
        f"{format_count(averages[most], found.noun)} on average, and the quietest is "
        f"{WEEKDAYS[least]}, with {format_quantity(averages[least])}."
    )


def _share(pair: Pair) -> Decimal | None:
    return percent(pair.orders, pair.orders_of_first)


def _pair_json(pair: Pair) -> Json:
    return {
        "sku": pair.first.sku,
        "name": pair.first.name,
        "with_sku": pair.second.sku,
        "with_name": pair.second.name,
        "orders_together": pair.orders,
        "orders": pair.orders_of_first,
        "together_percent": _share(pair),
    }
