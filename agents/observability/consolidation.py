"""Tells callbacks of a consolidation's start and end."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from uuid import UUID

from agents.observability.callbacks import observers_of
from agents.observability.events import ConsolidationEnded, ConsolidationStarted
from memory.consolidation.reports import find_report
from memory.consolidation.runner import Setup
from memory.models import PhaseStatus
from tenants.errors import NotFound
from tenants.scope import Scope, scoped

SetUp = Callable[[UUID], Setup]


@contextmanager
def observed(scope: Scope, setup: SetUp) -> Iterator[SetUp]:
    """Only the worker that wins a report sets it up, so only that one tells of it."""
    with ExitStack() as stack:

        def starting(report_id: UUID) -> Setup:
            stack.enter_context(_telling(scope, report_id))
            return setup(report_id)

        yield starting


@contextmanager
def _telling(scope: Scope, report_id: UUID) -> Iterator[None]:
    observers, began = observers_of(scope, run_id=report_id), time.monotonic()
    observers.tell(ConsolidationStarted())
    end, failure = None, None
    try:
        yield
        with suppress(NotFound), scoped(scope):  # Its tenant's data may have been erased.
            report = find_report(scope, report_id)
            ran = report.phases.filter(status=PhaseStatus.RAN).order_by("pk")
            names = tuple(ran.values_list("name", flat=True))
            seconds = time.monotonic() - began
            end = ConsolidationEnded(seconds, report.status, report.dry_run, names, report.changes)
    except Exception as error:
        failure = error
        raise
    finally:
        observers.tell(end or ConsolidationEnded(time.monotonic() - began, error=failure))
