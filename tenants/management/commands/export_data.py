import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tenants.management.base import ProductCommand
from tenants.privacy.export import export_data
from tenants.private_files import open_output
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope


class Command(ProductCommand):
    help = "Write all that is held about one person, or a whole tenant, as one JSON document."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", metavar="SLUG", required=True)
        parser.add_argument("--user-id", help="One person's data, and not the whole tenant's")
        parser.add_argument("--output", type=Path, metavar="FILE", help="A new file to write to")
        parser.add_argument("--json", action="store_true", help="With --output: its name and size")

    def handle(self, *args: Any, **options: Any) -> None:
        scope, path = Scope(tenant_by_slug(options["tenant"]).pk), options["output"]
        with open_output(path, self.stdout) as write:
            for chunk in export_data(scope, user_id=options["user_id"]):
                write(chunk)
        if path and options["json"]:
            self.write_json({"output": os.fspath(path), "bytes": path.stat().st_size})
        elif path:
            self.stdout.write(f"Wrote {path.stat().st_size:,} bytes to {path}.")
