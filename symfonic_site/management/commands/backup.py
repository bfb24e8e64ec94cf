from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from symfonic_site.backups import back_up
from tenants.management.base import ProductCommand


class Command(ProductCommand):
    help = "Write the embedded database and its secrets to one file. The server may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="A new file, such as shop.zip")
        parser.add_argument("--json", action="store_true", help="Print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        file = options["file"]
        manifest, size = back_up(file), file.stat().st_size
        if options["json"]:
            self.write_json({"file": str(file), "bytes": size, "created_at": manifest.created_at})
        else:
            self.stdout.write(
                f"Wrote {file} ({size:,} bytes). It holds every tenant's data and this "
                "installation's secrets, unencrypted."
            )
