"""Runs the phases. A batch commits together with its journal, watermark and audit."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from time import perf_counter
from typing import Any
from uuid import UUID

from django.db import connection
from django.utils import timezone

from memory.completer import Completer, CompletionError, Shape
from memory.consolidation.applier import Applier
from memory.consolidation.audit import audit_changes
from memory.consolidation.phase import Context, Phase, Skip
from memory.consolidation.proposals import Proposal
from memory.consolidation.reports import end_report, find_report, queue_report
from memory.consolidation.roster import ALL_PHASES, QUICK
from memory.consolidation.session import (
    dedicated_session,
    forgotten_since_copied,
    hold_run_lock,
    shadow_tables,
)
from memory.index.embedding import Embedder
from memory.models import Change, PhaseResult, PhaseStatus, Report, ReportStatus, Watermark
from memory.store.journal import purge_journal
from tenants.audit import audit, lock_tenant
from tenants.budgets import OverBudget
from tenants.errors import Conflict, Invalid, Refusal
from tenants.models import Person
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

MAX_PASSES = 6  # One phase's changes can give another more to do. What is left waits a run.


class _Erased(Conflict):
    """The report was erased with its tenant, or a preview's copies hold an erased person's data."""


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """The model, embedder and options of a run.

    Attributes:
        spent: What the completer has cost so far, or None when its price is not known.
        options: Keyword arguments for phases, by their names.
        phases: In place of `ALL_PHASES`.
    """

    completer: Completer | None = None
    spent: Callable[[], Decimal | None] = lambda: None
    embedder: Embedder | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    shared_labels: Collection[str] = ()
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    phases: Sequence[Phase] = ALL_PHASES

    def __post_init__(self) -> None:
        if unknown := self.options.keys() - {
            phase.__name__ for phase in (*ALL_PHASES, *self.phases)
        }:
            raise Invalid(f"There is no phase named {min(unknown)}.")


def consolidate(
    scope: Scope, *, quick: bool = False, dry_run: bool = False, **setup: Any
) -> Report:
    """Run now, in this thread. Further arguments, such as `completer`, are those of `RunConfig`."""
    ready = RunConfig(**setup)
    return run_now(scope, quick=quick, dry_run=dry_run, setup=lambda report_id: ready)


def run_now(
    scope: Scope, *, quick: bool, dry_run: bool, setup: Callable[[UUID], RunConfig]
) -> Report:
    with dedicated_session():
        with scoped(scope):  # So that no worker finds it queued.
            report = queue_report(scope, quick=quick, dry_run=dry_run)
            _start(scope, report.pk)
        _run_and_end(scope, report, setup)
    return find_report(scope, report.pk)


def run_queued(scope: Scope, *, report_id: UUID, setup: Callable[[UUID], RunConfig]) -> None:
    """It does nothing if another worker has started the report."""
    with dedicated_session(), suppress(_Erased):
        if report := _start(scope, report_id):
            _run_and_end(scope, report, setup)


def _start(scope: Scope, report_id: UUID) -> Report | None:
    with scoped(scope):
        lock_tenant(scope)
        report = Report.objects.filter(pk=report_id, status=ReportStatus.QUEUED).first()
        if report:
            hold_run_lock(report)
            report.status, report.started_at = ReportStatus.RUNNING, timezone.now()
            report.save()
    return report


def _run_and_end(scope: Scope, report: Report, setup: Callable[[UUID], RunConfig]) -> None:
    """Run the phases, and end the report whatever happens."""
    status = ReportStatus.INTERRUPTED
    try:
        status = _Run(replace(scope, person_id=None, role=None), report, setup(report.pk)).run()
    finally:
        if report.dry_run:
            with connection.cursor() as cursor:
                cursor.execute("DISCARD TEMP")
        end_report(scope, report, status)


@dataclass
class _CountingCompleter:
    completer: Completer
    result: PhaseResult

    def complete(self, *, instructions: str, text: str, shape: type[Shape], purpose: str) -> Shape:
        self.result.model_calls += 1
        return self.completer.complete(
            instructions=instructions, text=text, shape=shape, purpose=purpose
        )


class _Run:
    def __init__(self, scope: Scope, report: Report, setup: RunConfig) -> None:
        self.scope, self.report, self.setup = scope, report, setup
        self.now = timezone.now()
        self.results: dict[str, PhaseResult] = {}
        self.spent = Decimal(0)
        self.people = Person.objects.filter(tenant=scope.tenant_id, created_at__lte=self.now)
        with scoped(scope):
            self.headcount = self.people.count() if report.dry_run else 0

    def run(self) -> ReportStatus:
        if self.report.dry_run:
            shadow_tables(self.scope)
        phases = [p for p in self.setup.phases if not self.report.quick or p.__name__ in QUICK]
        # Until every phase has run since the last change, so a second run finds nothing.
        quiet = 0
        for phase in phases * MAX_PASSES:
            before = self.report.changes
            self._run_phase(phase)
            quiet = quiet + 1 if self.report.changes == before else 0
            if quiet == len(phases):
                break
        failed = any(result.status == PhaseStatus.FAILED for result in self.results.values())
        return ReportStatus.PARTIAL if failed else ReportStatus.COMPLETED

    def _run_phase(self, phase: Phase) -> None:
        name, setup = phase.__name__, self.setup
        new = PhaseResult(tenant_id=self.scope.tenant_id, report=self.report, name=name)
        result = self.results.setdefault(name, new)
        if result.status == PhaseStatus.FAILED:
            return
        had_run, calls, began = result.status == PhaseStatus.RAN, result.model_calls, perf_counter()
        # What the report is left with, should the process die.
        result.status, result.reason = PhaseStatus.FAILED, "The run was interrupted."
        with scoped(self.scope):
            self._lock()
            result.save()
        completer = setup.completer and _CountingCompleter(setup.completer, result)
        context = Context(
            self.scope, self.now, name, completer, setup.embedder, setup.labels, setup.shared_labels
        )
        try:
            for proposals in phase(context, **setup.options.get(name, {})):
                self._write(context, result, proposals)
            self._write(context, result, [])
            result.status, result.reason = PhaseStatus.RAN, ""
        except Skip as skip:
            self._write(context, result, [])
            ran = had_run or result.changes
            result.status = PhaseStatus.RAN if ran else PhaseStatus.SKIPPED
            result.reason = "" if ran else str(skip)
        except OverBudget as refusal:  # The batch's watermark stays, so a later run takes it.
            result.status = PhaseStatus.RAN if result.changes else PhaseStatus.SKIPPED
            result.reason = str(refusal)[:500]
        except (CompletionError, Refusal) as error:
            result.reason = str(error)[:500]
        except Exception as error:
            logger.exception("The phase %s failed", name)
            result.reason = f"It raised {type(error).__name__}. The server's log has the details."
        result.seconds += perf_counter() - began
        if result.model_calls > calls:
            self._charge(result)
        with scoped(self.scope):
            self._lock()
            result.save()
            self.report.save(update_fields=["cost_usd"])

    def _lock(self) -> None:
        """Take it before each write, so that none follows an erasure."""
        lock_tenant(self.scope)
        if not Report.objects.filter(pk=self.report.pk).exists():
            raise _Erased(f"{self.report} stopped, as the tenant's data was erased.", code="erased")
        # Its copies would go on giving their words to the model.
        if self.headcount and self.people.count() < self.headcount:
            raise _Erased(f"{self.report} stopped, as a person's data was erased.", code="erased")

    def _charge(self, result: PhaseResult) -> None:
        spent = self.report.cost_usd = self.setup.spent()
        if spent is None or result.cost_usd is None:
            result.cost_usd = None
        else:
            result.cost_usd, self.spent = result.cost_usd + spent - self.spent, spent

    def _write(self, context: Context, result: PhaseResult, proposals: Sequence[Proposal]) -> None:
        if not proposals and not context.taken:
            return
        scope, report = self.scope, self.report
        applier = Applier(scope, proposals, self.setup.embedder)
        with scoped(scope):
            self._lock()
            entries = Change.objects.bulk_create(applier.write(report, result.name, self.now))
            watermarks = self._move_watermarks(context.taken) | report.watermarks
            Report.objects.filter(pk=report.pk).update(
                changes=report.changes + len(entries), watermarks=watermarks
            )
            PhaseResult.objects.filter(pk=result.pk).update(
                changes=result.changes + len(entries), model_calls=result.model_calls
            )
            if entries and report.dry_run:
                purge_journal(scope, memory_ids=forgotten_since_copied(report, entries))
            elif entries:
                audit_changes(scope, report.pk, entries)
                audit(
                    scope, "memory.consolidated", report.pk, phase=result.name, changes=len(entries)
                )
        context.taken.clear()
        report.watermarks = watermarks
        report.changes += len(entries)
        result.changes += len(entries)
        result.stale += applier.stale

    def _move_watermarks(self, taken: Mapping[str, int]) -> dict[str, int]:
        """Returns their earlier values."""
        marks = Watermark.objects.filter(tenant=self.scope.tenant_id, name__in=taken)
        before = dict.fromkeys(taken, 0) | dict(marks.values_list("name", "sequence"))
        Watermark.objects.bulk_create(
            [
                Watermark(tenant_id=self.scope.tenant_id, name=n, sequence=s)
                for n, s in taken.items()
            ],
            update_conflicts=True,
            unique_fields=["tenant", "name"],
            update_fields=["sequence"],
        )
        return before
