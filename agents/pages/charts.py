"""`{% chart %}` gives a chart's figures as a table, from which static/js/chart.js draws it."""

from decimal import Decimal
from itertools import zip_longest
from typing import Any

from babel.numbers import format_currency, format_decimal
from django.template import Library

from agents.kernel.messages import Chart

register = Library()


@register.filter
def figure(value: Decimal | float, currency: str | None = None) -> str:
    """A number for reading, as money when a currency is given."""
    if currency:
        return format_currency(value, currency, locale="en")
    return format_decimal(value, locale="en")


@register.inclusion_tag("parts/chart.html")
def chart(chart: Chart, *, titled: bool = True) -> dict[str, Any]:
    values = zip_longest(*(series.values for series in chart.series))
    return {"chart": chart, "rows": list(zip(chart.labels, values, strict=False)), "titled": titled}
