from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from symfonic_site.backups import restore
from symfonic_site.home import home
from tenants.management.base import ProductCommand


class Command(ProductCommand):
    help = "Make this home's embedded database and secrets from a file that `backup` wrote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace",
            action="store_true",
            help="Go on though this home has a database, which is moved aside and kept",
        )
        parser.add_argument("--json", action="store_true", help="Print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        done = restore(options["file"], replace=options["replace"])
        if done.key_differs:
            self.stderr.write(
                "SECRET_KEY is not the backup's key, so sealed data will not open. "
                "Unset it to use the restored key."
            )
        if options["json"]:
            places = {"home": str(home()), "kept_in": str(done.kept_in)}
            self.write_json({**places, "created_at": done.created_at})
        else:
            self.stdout.write(
                f"Restored the backup of {done.created_at:%Y-%m-%d %H:%M} UTC into {home()}.\n"
                f"What the home held before is in {done.kept_in.name}."
            )
