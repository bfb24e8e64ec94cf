"""Reports that come with a reminder. One asks for it by name, in its metadata's `report`."""

import logging
from collections.abc import Callable

from memory.models import Memory
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

_reports: dict[str, Callable[[Scope], str]] = {}


def register_report(name: str, compose: Callable[[Scope], str]) -> None:
    """`compose` gives plain text about the tenant, as the reminder fires. Anyone may read it."""
    _reports[name] = compose


def compose_report(scope: Scope, reminder: Memory) -> str:
    """A report that fails must not hold back its reminder, or the write that fired it."""
    if (compose := _reports.get(str(reminder.metadata.get("report")))) is None:
        return ""
    try:
        with scoped(scope):
            return compose(scope)
    except Exception:
        logger.exception("The report of reminder %s failed", reminder.pk)
        return "The report could not be made. The server's log says why."
