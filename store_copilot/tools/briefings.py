"""The morning briefing, on request."""

from agents import Given, ToolOutput
from store_copilot import schemas
from store_copilot.briefing import MAX_NAMED, SOON_DAYS, briefing_sentences, build_briefing
from store_copilot.tools.arguments import read_tool
from store_copilot.tools.markdown import escape, paragraphs
from tenants.scope import Scope


@read_tool("Give me my morning briefing")
def daily_briefing(scope: Given[Scope]) -> ToolOutput:
    """Give the morning briefing."""
    found, currency = build_briefing(scope), scope.tenant.currency
    data = {
        "currency": currency,
        "data_period": schemas.Period.of_window(found.period),
        "yesterday": schemas.Totals.of(found.yesterday) if found.yesterday.lines else None,
        "usual_revenue" if found.in_money else "usual_units": found.usual,
        "change_percent": found.change_percent,
        "within_days": SOON_DAYS,
        "products_running_out": len(found.running_out),
        "running_out": list(map(schemas.Cover.of, found.running_out[: 2 * MAX_NAMED])),
    }
    return ToolOutput(data, paragraphs(*map(escape, briefing_sentences(found, currency))))
