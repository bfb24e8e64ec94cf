"""The general tools: any plain question about sales, or about products and their stock."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Literal, get_args

from agents import Chart, Given, Series, ToolError, ToolOutput, Unlisted, tool
from store_copilot import schemas
from store_copilot.analytics.caveats import NO_SALES_YET, freshness_note
from store_copilot.analytics.coverage import Coverage
from store_copilot.analytics.filters import Filters
from store_copilot.analytics.numbers import (
    format_count,
    format_money,
    format_quantity,
    json_quantity,
    percent,
)
from store_copilot.analytics.query import (
    GRAINS,
    RATIOS,
    Group,
    Measure,
    Order,
    Row,
    SalesQuery,
    Sums,
    ranked,
)
from store_copilot.analytics.windows import Window
from store_copilot.charts import MAX_BARS
from store_copilot.tools.arguments import (
    Days,
    End,
    Names,
    Start,
    read_tool,
    resolve_filters,
    resolve_other_window,
    tool_errors,
)
from store_copilot.tools.markdown import escape, format_change, format_percent, paragraphs, table
from store_copilot.tools.periods import PeriodText, resolve_comparison, resolve_period
from store_copilot.tools.reports import MAX_ROWS, check_limit
from tenants.schemas import Json
from tenants.scope import Scope

ChartKind = Literal["bar", "line", "pie"]

RANKED_ROWS = 5
_NO_NAMES = {"all", "sales", *get_args(Measure)}  # A model may "include" what it wants to know.
_BESIDE_REVENUE: tuple[Measure, ...] = ("orders", "average_order", "refunds")
_CLOCK = re.compile(r"([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)(?::[0-5]\d)?")
_WHY_UNKNOWN: dict[Measure, str] = {
    "orders": "some sales have no order number",
    "average_order": "it needs sales that all have an order number and a price",
    "discounts": "the sales do not give them",
    "tax": "the sales do not give it",
    "gross_profit": "none of those sales has both a price and a cost",
    "margin": "none of those sales has both a price and a cost",
}
_DAYS_IN = {"day": Decimal(1), "week": Decimal(7), "month": Decimal("30.4375")}


@tool(effect="read", scope="internal")
def total_sales(
    scope: Given[Scope],
    period: PeriodText,
    include: Names = (),
    exclude: Names = (),
    from_time: str = "",
    to_time: str = "",
    compare_with: str = "",
) -> ToolOutput:
    """Say how much was sold: total revenue, units, orders, average order and refunds.

    Args:
        include: The products or categories that the question names, if any.
        from_time: Such as 17:00.
        compare_with: Another period, or previous.
    """
    # A small model that is offered a grouping uses it, and then answers with one row.
    with tool_errors():
        window = resolve_period(scope, period, None, None, None)
        names = [each for each in include if each.lower() not in _NO_NAMES]
        filters = resolve_filters(scope, names, exclude)
        other = resolve_comparison(scope, window, compare_with)
    query = SalesQuery(scope, window, "revenue", filters, _clock(from_time), _clock(to_time))
    answer = SalesAnswer(query)
    return answer.compared(other, None) if other else answer.total(beside=_BESIDE_REVENUE)


@read_tool("What was our worst day this month, without bakery?")
def query_sales(
    scope: Given[Scope],
    period: str = "",
    measure: Measure = "revenue",
    include: Names = (),
    exclude: Names = (),
    from_time: str = "",
    to_time: str = "",
    group_by: Group | None = None,
    order: Order | None = None,
    limit: int | None = None,
    average_per: Literal["day", "week", "month"] | None = None,
    compare_with: str = "",
    chart: ChartKind | None = None,
    start: Unlisted[Start] = None,
    end: Unlisted[End] = None,
    days: Unlisted[Days] = None,
    other_start: Unlisted[date | None] = None,
    other_end: Unlisted[date | None] = None,
) -> ToolOutput:
    """Rank, break down or chart sales: best or worst sellers, busiest times, profit."""
    check_limit(RANKED_ROWS if limit is None else limit)
    today = scope.tenant.today()
    with tool_errors():
        if not (period or start or end or days) and group_by in ("week", "month"):
            back = timedelta(weeks=12) if group_by == "week" else timedelta(days=365)
            start = Window.around(today - back, "week" if group_by == "week" else "month").start
        window = resolve_period(scope, period, start, end, days)
        filters = resolve_filters(scope, include, exclude)
        other = resolve_other_window(scope, other_start, other_end)
        other = other or resolve_comparison(scope, window, compare_with)
    if (order or (chart and not other)) and not group_by:
        group_by = "product" if order else "category" if chart == "pie" else "day"
    if other and group_by in GRAINS:
        raise ToolError("Two periods cannot be compared by day, week or month.")
    query = SalesQuery(scope, window, measure, filters, _clock(from_time), _clock(to_time))
    answer = SalesAnswer(query, order, limit, chart)
    if other:
        return answer.compared(other, group_by)
    return answer.grouped(group_by, average_per) if group_by else answer.total(average_per)


def _clock(text: str) -> time | None:
    """Midnight, at either end, is no limit."""
    if not (found := _CLOCK.fullmatch(text.strip() or "0:00")):
        raise ToolError("Give a time of day as 17:00.")
    hour, minute = (24, 0) if found[0].startswith(("24", "23:59")) else map(int, found.groups())
    return time(hour, minute) if hour % 24 or minute else None


@dataclass
class SalesAnswer:
    """Words a query's result for the person, and lays it out for the model."""

    query: SalesQuery
    order: Order | None = None
    limit: int | None = None
    chart: ChartKind | None = None

    def __post_init__(self) -> None:
        places = [x.name for x in self.query.filters.include if x.sort == "location"]
        self.coverage = Coverage.of(self.query.scope, places[0] if len(places) == 1 else None)
        self.currency = self.query.scope.tenant.currency
        self.sums = self.query.total()
        if self.query.measure == "revenue" and self.sums.lines and self.sums.revenue is None:
            self.query = replace(self.query, measure="units")
        self.title = self.query.measure.replace("_", " ").capitalize()

    def total(self, per: str | None = None, beside: Sequence[Measure] = ()) -> ToolOutput:
        query, value = self.query, self._value(self.sums)
        if refusal := self._refusal():
            return refusal
        data: Json = {query.measure: self._json(value)}
        text = f"{self._subject()}: **{self._text(value)}**."
        if value is None or query.measure in RATIOS:
            return self._output(data, text)
        if per:
            data, text = self._with_average(data, text, per)
        if query.filters != Filters() or query.is_timed:
            whole = self._value(SalesQuery(query.scope, query.window, query.measure).total())
            if (share := percent(value, whole)) is not None:
                data |= {"share_percent": share, f"shop_{query.measure}": self._json(whole)}
                text += f" That is {share}% of the whole shop's {self._text(whole)}."
        if query.measure == "refunds":
            data["refunded_lines"] = self.sums.refund_lines
            text += f" It came from {format_count(self.sums.refund_lines, 'refunded line')}."
        if query.measure == "revenue":
            data["units"] = json_quantity(self.sums.units)
            text += f" It came from {format_count(self.sums.units, 'unit')}."
        # Orders are counted only for a query that asks for them.
        counted = replace(query, measure="orders").total() if beside else self.sums
        for measure in beside:
            if (figure := counted.value(measure, self.currency)) is not None:
                data[measure] = self._json(figure, measure)
                text += f" {measure.replace('_', ' ').capitalize()}: {self._text(figure, measure)}."
        return self._output(data, text)

    def _with_average(self, data: Json, text: str, per: str) -> tuple[Json, str]:
        """Over finished days: those with sales for a day's average, and else all on record."""
        query, unfinished = self.query, self.coverage.unfinished_day
        days = self._counted_days(per)
        if unfinished in days and len(days) > 1:
            days = days[:-1]
            query = replace(query, window=Window(query.window.start, days[-1]))
        average = query.average(
            self._value(query.total()) or Decimal(0), max(len(days), 1) / _DAYS_IN[per]
        )
        data |= {f"{query.measure}_per_{per}": self._json(average), "days": len(days)}
        over = format_count(len(days), "day")
        return data, f"{text} On average that is **{self._text(average)} a {per}**, over {over}."

    def _counted_days(self, per: str) -> list[date]:
        if per == "day":
            return self.query.open_days(self.coverage)
        return self.coverage.days_in(self.query.window)

    def grouped(self, group: Group, per: str | None = None) -> ToolOutput:
        if refusal := self._refusal(needs_times=group == "hour"):
            return refusal
        query, every = self.query, self.query.rows(group, self.coverage)
        averaged = "day" if group == "weekday" else per if group not in GRAINS else None
        averaged = None if query.measure in RATIOS else averaged
        if averaged and group != "weekday":
            count = max(len(self._counted_days(averaged)), 1) / _DAYS_IN[averaged]
            every = [replace(x, value=x.value and query.average(x.value, count)) for x in every]
        rows = ranked(every, self.order) if self.order else every
        shown = rows[: self.limit or (RANKED_ROWS if self.order else MAX_ROWS)]
        whole = self._value(self.sums)
        adds_up = not averaged and query.measure not in (*RATIOS, "orders")
        heading = f"{self.title} a {averaged}" if averaged else self.title
        columns: dict[str, Callable[[Row], str]] = {heading: lambda x: self._text(x.value)}
        if query.measure in ("revenue", "units") and not averaged:
            beside: Measure = "units" if query.measure == "revenue" else "revenue"
            columns[beside.title()] = lambda x: self._text(
                x.sums.value(beside, self.currency), beside
            )
        if adds_up:
            columns["Share"] = lambda x: format_percent(percent(x.value, whole))
        cells = [
            (x.name + " (part)" * x.is_partial, *(cell(x) for cell in columns.values()))
            for x in shown
        ]
        listing = table((group.title(), *columns), cells, align="<" + ">" * len(columns))
        lead = f"{self._subject()}: **{self._text(whole)}** in all."
        if group == "name" and rows[1:] and not self.order:
            lead += f" {escape(rows[0].name)} came first." * (rows[0].value != rows[1].value)
        if self.order and shown:
            most = {"highest": "most", "lowest": "fewest"}[self.order]
            most = most if query.measure in ("units", "orders") else self.order
            tied = [x.name for x in rows if x.value == shown[0].value]
            others = f" So did {format_count(len(tied) - 1, 'other')}." * (len(tied) > 1)
            lead = (
                f"**{escape(shown[0].name)}** had the {most} "
                f"{self._subject(heading.lower())}: **{self._text(shown[0].value)}**.{others}"
            )
        data: dict[str, object] = {
            query.measure: self._json(whole),
            "group_by": group,
            **({"average_per": averaged} if averaged else {}),
            "rows": [self._row_json(x, whole if adds_up else None) for x in shown],
            "rows_in_all": len(rows),
            **({self.order: shown[0].name} if self.order and shown else {}),
        }
        if per and group in GRAINS and query.measure not in RATIOS:
            data, lead = self._with_average(data, lead, per)
        left_out = sum(x.is_partial for x in every) - sum(x.is_partial for x in rows)
        return self._output(
            data,
            lead,
            listing,
            f"These are the first {len(shown)} of {len(rows):,}."
            * (not self.order and shown != rows),
            f"I left out {format_count(left_out, group)} of which only part counts here."
            * bool(left_out),
            chart=self._chart(group, heading, shown),
            needs_times=group == "hour",
        )

    def compared(self, other: Window, group: Group | None) -> ToolOutput:
        """With an order, the rows are ranked by how much they changed."""
        if refusal := self._refusal(needs_times=group == "hour"):
            return refusal
        if (pair := self.coverage.like_for_like(self.query.window, other)) is None:
            note = f"I cannot compare that with {other.label}: no sales are on record for then."
            return self._output({"unknown": True, "note": note}, note)
        asked, queries = self.query.window, [replace(self.query, window=each) for each in pair]
        now, before = (
            {row.name: row.value for row in each.rows(group, self.coverage)} if group else {}
            for each in queries
        )
        idle = None if self.query.measure in RATIOS else Decimal(0)
        parts = [(x, now.get(x, idle), before.get(x, idle)) for x in now | before]
        if self.order:
            sign = -1 if self.order == "highest" else 1
            parts.sort(key=lambda x: sign * ((x[1] or 0) - (x[2] or 0)))
        parts = parts[: self.limit or (RANKED_ROWS if self.order else MAX_ROWS)]
        whole, was = (self._value(each.total()) for each in queries)
        change, self.query = self._change(whole, was), queries[0]
        how = "against" if change is None else format_change(change)
        cells = [
            (
                name,
                self._text(a),
                self._text(b),
                "" if (x := self._change(a, b)) is None else f"{x:+,}%",
            )
            for name, a, b in parts
        ]
        headings = (str(group).title(), pair[0].label, pair[1].label, "Change")

        def figures(a: Decimal | None, b: Decimal | None) -> Json:
            name = self.query.measure
            return {
                name: self._json(a),
                f"other_{name}": self._json(b),
                "change_percent": self._change(a, b),
            }

        return self._output(
            figures(whole, was)
            | {"other": schemas.Period.of_window(pair[1])}
            | (
                {"rows": [{"name": name, **figures(a, b)} for name, a, b in parts]} if group else {}
            ),
            f"{self._subject()}: **{self._text(whole)}**, "
            f"{how} {pair[1].label} ({self._text(was)}).",
            table(headings, cells, align="<>>>") if cells else None,
            "Both periods are cut to the same days, to be like for like."
            * (pair != (asked, other)),
        )

    def _change(self, now: Decimal | None, before: Decimal | None) -> Decimal | None:
        """A margin is a percentage already, and a percentage of that would mislead."""
        if now is None or before is None or self.query.measure == "margin":
            return None
        return percent(now - before, before)

    def _refusal(self, *, needs_times: bool = False) -> ToolOutput | None:
        query = self.query
        if not self.coverage.days_in(query.window):
            why = "no sales are on record for then"
        elif (needs_times or query.is_timed) and query.untimed_lines() >= self._shop_lines() > 0:
            why = "these sales have no time of day"
        elif self._value(self.sums) is None:
            why = _WHY_UNKNOWN.get(query.measure, "these sales came without prices")
            why = why if self.sums.lines else "nothing was sold"
        else:
            return None
        note = f"{self._subject()}: unknown, as {why}."
        return self._output({"unknown": True, "note": note}, note)

    def _shop_lines(self) -> int:
        kept = [
            tuple(x for x in names if x.sort != "products")
            for names in (self.query.filters.include, self.query.filters.exclude)
        ]
        return SalesQuery(self.query.scope, self.query.window, filters=Filters(*kept)).total().lines

    def _subject(self, name: str = "") -> str:
        query, clock = self.query, ""
        if query.from_time and query.to_time:
            clock = f", between {query.from_time:%H:%M} and {query.to_time:%H:%M}"
        elif query.is_timed:
            side = "from" if query.from_time else "before"
            clock = f", {side} {query.from_time or query.to_time:%H:%M}"
        when = f"{'on' if query.window.days == 1 else 'from'} {query.window.label}"
        return escape(f"{name or self.title}{query.filters.label} {when}{clock}")

    def _value(self, sums: Sums) -> Decimal | None:
        return sums.value(self.query.measure, self.currency)

    def _text(self, value: Decimal | None, measure: Measure | None = None) -> str:
        measure = measure or self.query.measure
        if measure in ("units", "orders"):
            return format_quantity(value)
        return format_percent(value) if measure == "margin" else format_money(value, self.currency)

    def _json(self, value: Decimal | None, measure: Measure | None = None) -> object:
        is_count = (measure or self.query.measure) in ("units", "orders")
        return json_quantity(value) if is_count else value

    def _row_json(self, row: Row, whole: Decimal | None) -> Json:
        figures = {x: row.sums.value(x, self.currency) for x in ("revenue", "units")}
        data: Json = {"name": row.name, **({"sku": row.sku} if row.sku else {})}
        if self.query.measure in figures and whole is not None:
            data |= {"revenue": figures["revenue"], "units": json_quantity(figures["units"])}
        data[self.query.measure] = self._json(row.value)
        data |= {} if whole is None else {"share_percent": percent(row.value, whole)}
        return data | ({"partial": True} if row.is_partial else {})

    def _chart(self, group: Group, heading: str, rows: Sequence[Row]) -> Chart | None:
        if not self.chart:
            return None
        is_money = self.query.measure not in ("units", "orders", "margin")
        title = f"{heading}{self.query.filters.label} by {group}, {self.query.window.label}"
        values = [(_axis_label(row.name, group), row.value) for row in rows]
        kind = "bar" if self.chart == "pie" and self.query.measure in RATIOS else self.chart
        return rows_chart(kind, title, heading, values, self.currency if is_money else None)

    def _output(
        self, data: Json, *parts: str | None, chart: Chart | None = None, needs_times: bool = False
    ) -> ToolOutput:
        query, period, sums = self.query, self.coverage.period, self.sums
        today, notes = query.scope.tenant.today(), [self.coverage.note(query.window)]
        if sums.unpriced and query.measure != "orders":
            notes.append(f"{format_count(sums.unpriced, 'sale line')} came without a price.")
        if query.measure in ("gross_profit", "margin") and sums.costed_revenue not in (
            None,
            sums.revenue,
        ):
            share = format_percent(percent(sums.costed_revenue, sums.revenue))
            notes.append(f"The cost is known for {share} of the revenue; the rest is left out.")
        if (needs_times or query.is_timed) and (untimed := query.untimed_lines()):
            notes.append(f"That leaves out {format_count(untimed, 'sale line')} with no time.")
        caveat = " ".join(filter(None, notes))
        about = {**dict(schemas.Period.from_object(query.window)), "currency": self.currency}
        about |= {"filters": query.filters.label.strip()} if query.filters.label else {}
        about |= dict(schemas.Freshness.of_period(period, today)) | data
        fresh = freshness_note(period, today, self.coverage.location) if period else NO_SALES_YET
        display = paragraphs(*parts, caveat, escape(fresh))
        return ToolOutput(about | ({"caveat": caveat} if caveat else {}), display, chart)


def _axis_label(name: str, group: Group) -> str:
    if group == "day":
        weekday, day, month, _ = name.split()
        return f"{weekday[:3]} {day} {month[:3]}"
    return name[:5] if group == "hour" else name


def rows_chart(
    kind: ChartKind,
    title: str,
    heading: str,
    values: Sequence[tuple[str, Decimal | None]],
    currency: str | None,
) -> Chart:
    """A pie cannot show what is below zero, or many parts, and is then drawn as bars."""
    known = {name: float(value) for name, value in values if value is not None}
    if kind == "pie" and (min(known.values(), default=-1) < 0 or len(known) > MAX_BARS):
        kind = "bar"
    series = Series(name=heading, values=tuple(known.values()))
    return Chart(kind=kind, title=title, labels=tuple(known), series=(series,), currency=currency)
