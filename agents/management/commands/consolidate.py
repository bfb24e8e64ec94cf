from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from django.core.management import CommandError

from agents.api.schemas import consolidation as schemas
from agents.worker.consolidation import consolidate_now, perform_queued_consolidation
from memory.consolidation.undo import undo_report
from memory.models import PhaseStatus, Report
from tenants.errors import Refusal
from tenants.management.base import ProductCommand
from tenants.models import Tenant
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope


class Command(ProductCommand):
    help = "Consolidate memory now, preview that, or undo a report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_tenant_choice(parser)
        parser.add_argument("--quick", action="store_true", help="Only the phases of a quick nap")
        parser.add_argument("--dry-run", action="store_true", help="Report, and change nothing")
        parser.add_argument(
            "--undo", type=UUID, metavar="REPORT", help="Undo the report of this id"
        )
        parser.add_argument("--json", action="store_true", help="Print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["undo"]:
            if options["all"] or options["quick"] or options["dry_run"]:
                raise CommandError("--undo takes --tenant, and not --all, --quick or --dry-run.")
            self._undo(tenant_by_slug(options["tenant"]), options["undo"], options["json"])
            return
        refused, reports = [], []
        for tenant in self.chosen_tenants(options):
            if not options["dry_run"]:
                perform_queued_consolidation(Scope(tenant.pk))
            try:
                report = consolidate_now(
                    Scope(tenant.pk), quick=options["quick"], dry_run=options["dry_run"]
                )
            except Refusal as refusal:  # It must not cost the other tenants their runs.
                refused.append(f"{tenant.slug}: {refusal}")
                continue
            reports.append(schemas.Report.of(report).model_dump() | {"tenant": tenant.slug})
            if not options["json"]:
                self._describe(tenant, report)
            for phase in report.phases.all():
                if phase.status == PhaseStatus.FAILED:
                    self.stderr.write(f"{tenant.slug}: {phase.name} failed. {phase.reason}")
        if options["json"] and options["all"]:
            self.write_json({"changes": sum(r["changes"] for r in reports), "tenants": reports})
        elif options["json"] and reports:
            self.write_json(reports[0])
        if refused:
            raise CommandError(" ".join(refused))

    def _describe(self, tenant: Tenant, report: Report) -> None:
        cost = "an unknown cost" if report.cost_usd is None else f"${report.cost_usd:.4f}"
        self.stdout.write(
            f"{tenant.slug}: {report} is {report.status}. "
            f"Changes: {report.changes:,}, for {cost}. Report: {report.pk}"
        )
        for phase in report.phases.all():
            figures = f"{phase.name:22}{phase.status:8}{phase.changes:8,}{phase.seconds:8.2f} s"
            self.stdout.write(f"  {figures}  {phase.reason}".rstrip())

    def _undo(self, tenant: Tenant, report_id: UUID, as_json: bool) -> None:
        undone = undo_report(Scope(tenant.pk), report_id=report_id)
        if as_json:
            self.write_json(
                schemas.UndoneReport.of_undo(undone).model_dump() | {"tenant": tenant.slug}
            )
            return
        self.stdout.write(f"{tenant.slug}: {undone.report} is undone.")
        for memory in undone.refused:
            self.stdout.write(f"  Left as it is, since it was edited: {memory.pk} {str(memory)!r}")
