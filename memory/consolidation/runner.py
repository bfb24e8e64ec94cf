"""Runs the phases. A batch commits together with its journal, watermark and audit."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from math import inf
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
from memory.consolidation.reports import JOB_KIND, end_report, find_report, queue_report
from memory.consolidation.roster import ALL_PHASES, QUICK
from memory.consolidation.session import (
    dedicated_session,
    forgotten_since_copied,
    shadow_tables,
)
from memory.index.embedding import Embedder
from memory.models import Change, PhaseResult, PhaseStatus, Report, ReportStatus, Watermark
from memory.models.reports import ACTIVE_STATUSES
from memory.store.journal import purge_journal
from tenants.audit import audit, lock_tenant
from tenants.budgets import OverBudget
from tenants.errors import Conflict, Invalid, Refusal
from tenants.job_worker import holding
from tenants.jobs import Lease, LeaseLost, limit_lock_wait, set_due, set_leased
from tenants.models import Person
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

MAX_PASSES = 6  # One phase's changes can give another more to do. What is left waits a run.
SLICE_SECONDS = 20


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
        with scoped(scope):
            report = queue_report(scope, quick=quick, dry_run=dry_run)
            lease = set_leased(scope, kind=JOB_KIND, target=report.pk)
            _start(report)
        with holding(lease):
            _run_and_end(scope, lease, report, setup, inf)
    return find_report(scope, report.pk)


def run_slice(
    lease: Lease, *, setup: Callable[[UUID], RunConfig], seconds: float | None = None
) -> None:
    """Start or go on with a queued report. After `seconds`, its job is queued again."""
    scope, reports = lease.scope, Report.objects.filter(pk=lease.target)
    with dedicated_session(), suppress(_Erased):
        with scoped(scope):
            limit_lock_wait()
            lock_tenant(scope)
            if (report := reports.filter(status__in=ACTIVE_STATUSES).first()) is None:
                return
            if report.status == ReportStatus.RUNNING and (lease.failures or not report.position):
                end_report(scope, report, ReportStatus.INTERRUPTED)
                return
            _start(report)
        # A preview's copies of the tables end with its session, so it cannot stop and go on.
        _run_and_end(
            scope, lease, report, setup, inf if report.dry_run else seconds or SLICE_SECONDS
        )


def _start(report: Report) -> None:
    report.status, report.started_at = ReportStatus.RUNNING, report.started_at or timezone.now()
    report.save()


def _run_and_end(
    scope: Scope, lease: Lease, report: Report, setup: Callable[[UUID], RunConfig], seconds: float
) -> None:
    """Unless the slice's time runs out, the report is ended whatever happens."""
    status, whole = ReportStatus.INTERRUPTED, replace(scope, person_id=None, role=None)
    try:
        status = _Run(whole, report, setup(report.pk), seconds).run()
    finally:
        if report.dry_run:
            with connection.cursor() as cursor:
                cursor.execute("DISCARD TEMP")
        if status == ReportStatus.RUNNING:
            with scoped(scope):
                Report.objects.filter(pk=report.pk).update(position=report.position)
                set_due(scope, kind=lease.kind, target=report.pk)
        else:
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
    def __init__(self, scope: Scope, report: Report, setup: RunConfig, seconds: float) -> None:
        self.scope, self.report, self.setup = scope, report, setup
        self.now, self.deadline = report.started_at or timezone.now(), perf_counter() + seconds
        self.spent = report.cost_usd or Decimal(0)
        self.people = Person.objects.filter(tenant=scope.tenant_id, created_at__lte=self.now)
        with scoped(scope):
            self.headcount = self.people.count() if report.dry_run else 0
            self.results = {each.name: each for each in report.phases.all()}

    def run(self) -> ReportStatus:
        """`RUNNING` if its time ran out first."""
        report = self.report
        if report.dry_run:
            shadow_tables(self.scope)
        phases = [p for p in self.setup.phases if not report.quick or p.__name__ in QUICK]
        step, last_change = report.position or (0, -1)
        # Until every phase has run since the last change, so a second run finds nothing.
        while step < min(last_change + 1 + len(phases), MAX_PASSES * len(phases)):
            before = report.changes
            is_done = self._run_phase(phases[step % len(phases)])
            last_change = last_change if report.changes == before else step
            step += is_done
            if perf_counter() > self.deadline:
                report.position = [step, last_change]
                return ReportStatus.RUNNING
        failed = any(result.status == PhaseStatus.FAILED for result in self.results.values())
        return ReportStatus.PARTIAL if failed else ReportStatus.COMPLETED

    def _run_phase(self, phase: Phase) -> bool:
        """False if the time ran out. The phase then begins again, from its watermarks."""
        name, setup = phase.__name__, self.setup
        new = PhaseResult(tenant_id=self.scope.tenant_id, report=self.report, name=name)
        result = self.results.setdefault(name, new)
        if result.status == PhaseStatus.FAILED:
            return True
        had_run = result.status in (PhaseStatus.RAN, PhaseStatus.RUNNING)
        calls, began, is_done = result.model_calls, perf_counter(), True
        result.status, result.reason = PhaseStatus.RUNNING, ""
        with scoped(self.scope):
            self._lock()
            result.save()
        completer = setup.completer and _CountingCompleter(setup.completer, result)
        context = Context(
            self.scope, self.now, name, completer, setup.embedder, setup.labels, setup.shared_labels
        )
        try:
            for proposals in phase(context, **setup.options.get(name, {})):
                moves_on = bool(context.taken)
                self._write(context, result, proposals)
                if moves_on and perf_counter() > self.deadline:
                    is_done = False
                    break
            else:
                self._write(context, result, [])
                result.status = PhaseStatus.RAN
        except Skip as skip:
            self._write(context, result, [])
            ran = had_run or result.changes
            result.status = PhaseStatus.RAN if ran else PhaseStatus.SKIPPED
            result.reason = "" if ran else str(skip)
        except OverBudget as refusal:  # The batch's watermark stays, so a later run takes it.
            result.status = PhaseStatus.RAN if result.changes else PhaseStatus.SKIPPED
            result.reason = str(refusal)[:500]
        except LeaseLost:
            raise
        except (CompletionError, Refusal) as error:
            result.status, result.reason = PhaseStatus.FAILED, str(error)[:500]
        except Exception as error:
            logger.exception("The phase %s failed", name)
            result.status = PhaseStatus.FAILED
            result.reason = f"It raised {type(error).__name__}. The server's log has the details."
        result.seconds += perf_counter() - began
        if result.model_calls > calls:
            self._charge(result)
        with scoped(self.scope):
            self._lock()
            result.save()
            self.report.save(update_fields=["cost_usd"])
        return is_done

    def _lock(self) -> None:
        """Take it before each write, so that none follows an erasure."""
        lock_tenant(self.scope)
        status = Report.objects.filter(pk=self.report.pk).values_list("status", flat=True).first()
        if status is None:
            raise _Erased(f"{self.report} stopped, as the tenant's data was erased.", code="erased")
        if status != ReportStatus.RUNNING:  # It was taken for dead.
            raise LeaseLost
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
