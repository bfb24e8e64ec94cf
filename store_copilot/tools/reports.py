"""What the sales tools share: the period and selection asked for, and caveats on the data."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from agents import Chart, ToolError, ToolOutput
from store_copilot import schemas
from store_copilot.analytics.caveats import NO_SALES_YET, freshness_note, missing_prices_note
from store_copilot.analytics.coverage import Coverage
from store_copilot.analytics.numbers import format_count, format_money, format_quantity
from store_copilot.analytics.sales import Totals, data_period, totals
from store_copilot.analytics.selection import Selection
from store_copilot.analytics.windows import Window
from store_copilot.tools.arguments import resolve_selection, tool_errors
from store_copilot.tools.markdown import escape, paragraphs
from store_copilot.tools.periods import resolve_period
from tenants.schemas import Json
from tenants.scope import Scope

MAX_ROWS = 100


@dataclass(frozen=True)
class Report:
    """One question about sales, with its totals and the wording that answers share."""

    scope: Scope
    window: Window
    of: Selection
    totals: Totals
    coverage: Coverage  # Of the shop, or the location.

    @classmethod
    def from_arguments(
        cls,
        scope: Scope,
        start: date | None,
        end: date | None,
        days: int | None,
        product: str | None = None,
        location: str | None = None,
        period: str = "",
    ) -> "Report":
        with tool_errors():
            window = resolve_period(scope, period, start, end, days)
            of = resolve_selection(scope, product, location)
        return cls(scope, window, of, totals(scope, window, of), Coverage.of(scope, of.location))

    @property
    def period(self) -> Window | None:
        return self.coverage.period

    @property
    def currency(self) -> str:
        return self.scope.tenant.currency

    @property
    def subject(self) -> str | None:
        return self.of.product.name if self.of.product else self.of.category or self.of.supplier

    @property
    def when(self) -> str:
        return f"{'on' if self.window.days == 1 else 'from'} {self.window.label}"

    @property
    def where(self) -> str:
        """Markdown, such as " at Camden". Empty for the whole shop."""
        return f" at {escape(self.of.location)}" if self.of.location else ""

    @property
    def source(self) -> str:
        """Markdown, such as " for Tea at Camden". Empty for all sales."""
        return (f" for {escape(self.subject)}" if self.subject else "") + self.where

    @property
    def covered(self) -> Window:
        """The window without the days before the shop's first sale and after its last."""
        return self.window.within(self.period) or self.window

    @property
    def freshness(self) -> str:
        if self.period is None:
            return NO_SALES_YET
        return freshness_note(self.period, self.scope.tenant.today(), self.of.location)

    @property
    def headline(self) -> str:
        """The revenue, or the units where that is unknown. It has no full stop."""
        if self.totals.revenue is None:
            sold = format_count(self.totals.units, "unit")
            return f"Sales{self.source} {self.when} came to **{sold}**"
        return f"Revenue{self.source} {self.when} was **{self.money(self.totals.revenue)}**"

    def money(self, amount: Decimal | None) -> str:
        return format_money(amount, self.currency)

    def figures(self, units: Decimal, revenue: Decimal | None) -> tuple[str, str]:
        """The cells under "Units" and "Revenue"."""
        return format_quantity(units), self.money(revenue)

    def data(self, **fields: object) -> Json:
        data: Json = {**dict(schemas.Period.from_object(self.window)), "currency": self.currency}
        if self.of.product:
            data["product"] = {"sku": self.of.product.sku, "name": self.of.product.name}
        if self.of.category:
            data["category"] = self.of.category
        if self.of.supplier:
            data["supplier"] = self.of.supplier
        if self.of.location:
            data["location"] = self.of.location
        data.update(schemas.Freshness.of_period(self.period, self.scope.tenant.today()))
        return data | fields

    def answer(
        self, data: Json, *parts: str | None, chart: Chart | None = None, priced: bool = True
    ) -> ToolOutput:
        """Appends the data's freshness and, if `priced`, a caveat on missing prices."""
        has_gap = any(gap.within(self.window) for gap in self.coverage.gaps)
        notes = (
            priced and missing_prices_note(self.totals),
            has_gap and self.coverage.note(self.window),
        )
        caveat = " ".join(note for note in notes if note)
        display = paragraphs(*parts, caveat, escape(self.freshness))
        return ToolOutput(
            self.data(**data, **({"caveat": caveat} if caveat else {})), display, chart
        )

    def unanswerable(self, reason: str) -> ToolOutput:
        """For a question that the shop's data cannot answer. `reason` is Markdown."""
        return self.answer({"unknown": True, "note": reason}, reason, priced=False)

    def no_sales(self) -> ToolOutput:
        own = data_period(self.scope, self.of) if self.subject else None
        what = f" of {self.subject}" if self.subject else ""
        where = f" at {self.of.location}" if self.of.location else ""
        hint = f"Its sales cover {own.label}. " if own else ""
        note = f"There are no sales{what}{where} {self.when}. {hint}{self.freshness}"
        return ToolOutput(self.data(no_sales=True, note=note), escape(note))


def check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_ROWS:
        raise ToolError(f"The limit must be from 1 to {MAX_ROWS}.")
