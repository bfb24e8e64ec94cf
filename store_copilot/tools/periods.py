"""Reads a period that a model gives in words, so that it need not work out dates."""

import re
from datetime import date
from typing import Annotated

from pydantic import Field

from agents.providers.offline.periods import PERIOD, UnclearError, read_comparison, read_periods
from agents.providers.offline.sentences import tokenize
from store_copilot.analytics.sales import data_period
from store_copilot.analytics.windows import Window, resolve_window
from tenants.errors import Invalid
from tenants.scope import Scope

PeriodText = Annotated[
    str, Field(description="In English, as yesterday, last month, or 1 May to 9 May.")
]

MAX_LENGTH = 100
_ALL_TIME = re.compile(r"all( time)?|ever|overall|lifetime")
_BETWEEN_DATES = re.compile(r"(?<=\d{4}-\d\d-\d\d)\s*(?:/|\.\.+|[-–,:])\s*(?=\d{4}-)")
_FILLERS = {
    PERIOD,
    "the",
    "in",
    "on",
    "for",
    "of",
    "from",
    "during",
    "over",
    "so",
    "far",
    "against",
}


def resolve_period(
    scope: Scope, period: str, start: date | None, end: date | None, days: int | None
) -> Window:
    """Dates count before words, and words before a number of days."""
    today = scope.tenant.today()
    if (start and end) or not period.strip():
        return resolve_window(today, start, end, days)
    if _ALL_TIME.fullmatch(_tidy(period)):
        return data_period(scope) or resolve_window(today)
    window = _read(today, period)
    if start not in (None, window.start) or end not in (None, window.end):
        raise Invalid(f"“{period}” is {window.label}, and a date disagrees. Give only the period.")
    return window


def resolve_comparison(scope: Scope, window: Window, other: str) -> Window | None:
    if not other.strip():
        return None
    return _read(scope.tenant.today(), other, compared_with=window)


def _tidy(text: str) -> str:
    return _BETWEEN_DATES.sub(" to ", " ".join(text.lower().replace("_", " ").split()))


def _read(today: date, text: str, compared_with: Window | None = None) -> Window:
    own = f"{compared_with.start} to {compared_with.end} against " if compared_with else ""
    read, why = read_comparison if compared_with else read_periods, ""
    try:
        periods, rest = read(tokenize(own + _tidy(text[:MAX_LENGTH])), today, lambda token: False)
    except UnclearError as error:
        why = f" {error}"
    else:
        is_whole = len(text) <= MAX_LENGTH and {token.word for token in rest} <= _FILLERS
        if is_whole and len(periods) == 1 + bool(own):
            return resolve_window(today, periods[-1].start, periods[-1].end)
    raise Invalid(
        f"“{text[:MAX_LENGTH]}” is not one period.{why} Give one such as last week, last 30 days "
        f"or {today.replace(day=1)} to {today}."
    )
