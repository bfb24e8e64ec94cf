"""What every answer about sales shares: its window, its subject, and what to say of no sales."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from agents import ToolOutput
from store_copilot.analytics import Totals, Window, data_period, format_money
from store_copilot.analytics.sales import Selection, totals
from store_copilot.analytics.windows import window_of
from store_copilot.shapes import Json, window_json
from store_copilot.tools.arguments import explained, selection
from store_copilot.tools.markdown import escape
from tenants.scope import Scope

NO_SALES_YET = "No sales have been imported yet."


@dataclass(frozen=True)
class Report:
    scope: Scope
    window: Window
    of: Selection
    totals: Totals
    period: Window | None  # When the shop has sales, of anything.

    @classmethod
    def asked(
        cls,
        scope: Scope,
        start: date | None,
        end: date | None,
        days: int | None,
        product: str | None = None,
    ) -> "Report":
        with explained():
            window = window_of(scope.tenant.today(), start, end, days)
            of = selection(scope, product)
        return cls(scope, window, of, totals(scope, window, of), data_period(scope))

    @property
    def subject(self) -> str | None:
        return self.of.product.name if self.of.product else self.of.category

    @property
    def when(self) -> str:
        return f"{'on' if self.window.days == 1 else 'from'} {self.window.label}"

    @property
    def covered(self) -> Window:
        """The window without the days before the shop's first sale and after its last."""
        period = self.period or self.window
        return Window(max(self.window.start, period.start), min(self.window.end, period.end))

    @property
    def coverage_note(self) -> str | None:
        if self.period is None or self.covered == self.window:
            return None
        return f"The shop's sales data covers {self.period.label}."

    def money(self, amount: Decimal) -> str:
        return format_money(amount, self.scope.tenant.currency)

    def data(self, **fields: object) -> Json:
        data: Json = {**window_json(self.window), "currency": self.scope.tenant.currency}
        if self.of.product:
            data["product"] = {"sku": self.of.product.sku, "name": self.of.product.name}
        if self.of.category:
            data["category"] = self.of.category
        return data | {"data_period": self.period and window_json(self.period), **fields}

    def no_sales(self) -> ToolOutput:
        own = data_period(self.scope, self.of) if self.subject else None
        if own:
            hint = f"Its sales cover {own.label}."
        elif self.period:
            hint = f"The shop's sales data covers {self.period.label}."
        else:
            hint = NO_SALES_YET
        note = (
            f"There are no sales{f' of {self.subject}' if self.subject else ''} {self.when}. {hint}"
        )
        return ToolOutput(self.data(no_sales=True, note=note), escape(note))
