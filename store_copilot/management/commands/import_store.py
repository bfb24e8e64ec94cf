from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from store_copilot.analytics import Window, format_money
from store_copilot.importing import ImportResult, import_sales
from store_copilot.importing.dates import Order
from store_copilot.importing.numbers import Mark
from store_copilot.importing.table import MOST_BYTES
from tenants.commands import ProductCommand
from tenants.errors import Invalid
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope

MOST_SHOWN = 20


class Command(ProductCommand):
    help = "Import a CSV file of sales. Sales that the shop already has are not added again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--dry-run", action="store_true", help="Report, and write nothing")
        parser.add_argument("--json", action="store_true", help="Print one JSON object")
        parser.add_argument(
            "--date-order", choices=get_args(Order), help="For dates such as 01/02/2025"
        )
        parser.add_argument("--decimal", choices=get_args(Mark), help="For numbers such as 1,250")
        parser.add_argument("--encoding", default="utf-8", help="Such as cp1252. Default: utf-8")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        tenant = tenant_by_slug(options["tenant"])
        try:
            with file.open("rb") as stream:
                content = stream.read(MOST_BYTES + 1)
        except OSError as error:
            raise Invalid(f"{file} cannot be read: {error.strerror}.") from error
        chosen = {name: options[name] for name in ("dry_run", "encoding", "date_order", "decimal")}
        result = import_sales(Scope(tenant.id), content=content, name=file.name, **chosen)
        if options["json"]:
            self.write_json(asdict(result))
        else:
            self._describe(result, tenant.currency, dry_run=options["dry_run"])

    def _describe(self, result: ImportResult, currency: str, *, dry_run: bool) -> None:
        facts = {
            "Period": Window(result.start, result.end).label,
            "Net total": format_money(result.net_total, currency),
            "Rows": f"{result.rows:,}",
            "To import" if dry_run else "Imported": f"{result.imported:,}",
            "Already on record": f"{result.duplicates:,}",
            "New products": f"{result.new_products:,}",
            "In revenue, but not ranked as products": ", ".join(result.new_charges),
            "Skipped": f"{result.skipped:,}",
        }
        for label, value in facts.items():
            if value:
                self.stdout.write(f"{label}: {value}")
        for row in result.skipped_rows[:MOST_SHOWN]:
            self.stdout.write(f"  Line {row.line}: {row.reason}")
        if result.skipped > MOST_SHOWN:
            self.stdout.write(f"  And {result.skipped - MOST_SHOWN:,} more, which --json lists.")
        if dry_run:
            self.stdout.write("This was a dry run. Nothing was written.")
