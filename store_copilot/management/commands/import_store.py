from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from uuid import UUID

from store_copilot.analytics.numbers import format_money
from store_copilot.analytics.windows import Window
from store_copilot.importing.jobs import import_file
from store_copilot.importing.records import ALLOWED_CHOICES, Undecided, parse_choices
from store_copilot.importing.result import Changes, ImportResult
from store_copilot.importing.tables import MAX_BYTES
from store_copilot.importing.undo import undo_import
from tenants.errors import Invalid
from tenants.management.base import ProductCommand
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope

MAX_SKIPPED_SHOWN = 20


class Command(ProductCommand):
    help = "Import a CSV or XLSX file of sales, or of products and stock."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, nargs="?")
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--dry-run", action="store_true", help="Report, and write nothing")
        parser.add_argument("--json", action="store_true", help="Print one JSON object")
        parser.add_argument("--undo", type=UUID, metavar="ID", help="Take this import back")
        parser.add_argument("--kind", choices=ALLOWED_CHOICES["kind"], help="What the file lists")
        parser.add_argument(
            "--map",
            action="append",
            default=[],
            metavar="FIELD=HEADING",
            help="Which column holds a field. Give one for each column to read.",
        )
        parser.add_argument(
            "--date-order",
            choices=ALLOWED_CHOICES["date_order"],
            help="For dates such as 01/02/2025",
        )
        parser.add_argument(
            "--decimal", choices=ALLOWED_CHOICES["decimal"], help="For numbers such as 1,250"
        )
        parser.add_argument(
            "--tax", choices=ALLOWED_CHOICES["tax"], help="Whether Loyverse's prices include tax"
        )
        parser.add_argument(
            "--overlap",
            choices=ALLOWED_CHOICES["overlap"],
            help="Where the file and the record differ: replace the record, keep it, add to it, or "
            "mirror the file, which also removes the orders that it lacks",
        )
        parser.add_argument("--encoding", help="Such as cp1252. Default: utf-8")
        parser.add_argument("--sheet", help="The sheet of a workbook")

    def handle(self, *args: Any, file: Path | None, undo: UUID | None, **options: Any) -> None:
        scope = Scope(tenant_by_slug(options["tenant"]).id)
        if file and not undo:
            self._import(scope, file, options)
        elif file or not undo:
            raise Invalid("Give either a file to import, or --undo and an import's id.")
        elif options["dry_run"]:
            raise Invalid("--dry-run goes with a file, and not with --undo.")
        else:
            self._undo(scope, undo, as_json=options["json"])

    def _import(self, scope: Scope, file: Path, options: dict[str, Any]) -> None:
        choices, dry_run = parse_choices(options, options["map"]), options["dry_run"]
        try:
            with file.open("rb") as stream:
                content = stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise Invalid(f"{file} cannot be read: {error.strerror}.") from error
        try:
            result, job = import_file(
                scope, content=content, name=file.name, dry_run=dry_run, **choices
            )
        except Undecided as doubt:
            raise Invalid(f"{doubt} {_advice(doubt)}") from doubt
        if options["json"]:
            self.write_json({**result.as_json(), "id": job and job.pk})
            return
        self._describe(result, scope.tenant.currency, dry_run=dry_run)
        if job is None:
            self.stdout.write("This was a dry run. Nothing was written.")
        elif job.batch_id:
            self.stdout.write(f"To undo: import_store --tenant {scope.tenant.slug} --undo {job.pk}")

    def _undo(self, scope: Scope, job_id: UUID, *, as_json: bool) -> None:
        job = undo_import(scope, job_id=job_id)
        if as_json:
            self.write_json({"id": job.pk, "status": job.status, "undone": job.undoing})
            return
        for name, count in (job.undoing or {}).items():
            self.stdout.write(f"{name.replace('_', ' ').capitalize()}: {count:,}")

    def _describe(self, result: ImportResult, currency: str, *, dry_run: bool) -> None:
        facts = {}
        if result.start and result.end:
            facts["Period"] = Window(result.start, result.end).label
            facts["Net total"] = format_money(result.net_total, currency)
        facts |= {
            "Rows": f"{result.rows:,}",
            "To import" if dry_run else "Imported": f"{result.imported:,}",
            "Already on record": f"{result.duplicates:,}",
            "New products": f"{result.new_products:,}",
            "Stock counts": f"{result.stock_counts:,}" if result.stock_counts else "",
            "In revenue, but not ranked as products": ", ".join(result.new_charges),
            **(_changes(result.changes, currency, dry_run=dry_run) if result.changes else {}),
            "Skipped": f"{result.skipped:,}",
        }
        if result.skipped_total is not None:
            facts["Skipped rows come to"] = format_money(result.skipped_total, currency)
        for label, value in facts.items():
            if value:
                self.stdout.write(f"{label}: {value}")
        for row in result.skipped_rows[:MAX_SKIPPED_SHOWN]:
            amount = "" if row.amount is None else f" ({format_money(row.amount, currency)})"
            self.stdout.write(f"  Line {row.line}: {row.reason}{amount}")
        if result.skipped > MAX_SKIPPED_SHOWN:
            self.stdout.write(
                f"  And {result.skipped - MAX_SKIPPED_SHOWN:,} more, which --json lists."
            )
        for note in result.notes:
            self.stdout.write(f"Note: {note}")


def _changes(changes: Changes, currency: str, *, dry_run: bool) -> dict[str, str]:
    tallies = {
        "Orders added": changes.added,
        "Orders changed": changes.changed,
        "Orders removed": changes.removed,
        "Left as a later export has them (--overlap replace overrules it)": changes.outdated,
        "On record, not in the file, and kept (--overlap mirror removes them)": changes.missing,
    }
    facts = {
        label: f"{tally.orders:,} ({format_money(tally.amount, currency)})"
        for label, tally in tallies.items()
        if tally.orders
    }
    shows = "would show" if dry_run else "shows"
    return facts | {
        f"Insights {shows} for the period": format_money(changes.revenue_after, currency)
    }


def _advice(doubt: Undecided) -> str:
    if doubt.option == "mapping":
        return "Name each column to read with --map FIELD=HEADING."
    flag = f"--{doubt.option.replace('_', '-')}"
    answers = " or ".join(f"{flag} {value} ({label})" for value, label in doubt.answers)
    return f"Give {answers or flag}."
