from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from memory.importers.job import Tally
from memory.importers.runner import import_memories
from tenants.management.base import ProductCommand
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope


class Command(ProductCommand):
    help = "Import Mem0's JSON, chat transcripts or an export of ours. A rerun adds nothing twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="JSON, JSON Lines, or OpenMemory's zip")
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument(
            "--user-id", help="Whose they are here, for one person's file. A member is member:NAME."
        )
        parser.add_argument("--dry-run", action="store_true", help="Check and count; write nothing")
        parser.add_argument("--json", action="store_true", help="Print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        scope = Scope(tenant_by_slug(options["tenant"]).id)
        with tqdm(unit="", unit_scale=True, leave=False, disable=None) as bar:
            steps: list[str] = []

            def show(step: str, done: int, total: int) -> None:
                if steps != [step] or bar.total != total:
                    steps[:] = [step]
                    bar.set_description(step, refresh=False)
                    bar.reset(total)
                bar.update(done - bar.n)

            tally = import_memories(
                scope,
                path=options["file"],
                user_id=options["user_id"],
                dry_run=options["dry_run"],
                progress=show,
            )
        if options["json"]:
            self.write_json({"dry_run": options["dry_run"], **vars(tally)})
        else:
            self.stdout.write("\n".join(_lines(tally, options["dry_run"])))


def _lines(tally: Tally, dry_run: bool) -> list[str]:
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in tally.added.most_common())
    counts = {
        "Here already": tally.known,
        "Left out, as forgotten or erased here": tally.deleted,
        # A reason may quote the file, which must not drive the terminal.
        **{f"Skipped ({repr(why)[1:-1]})": count for why, count in tally.skipped.items()},
        "With no date in the file": tally.undated,
    }
    added = f"{'Would add' if dry_run else 'Added'}: {tally.added.total():,}"
    return [
        f"{added} ({kinds})" if kinds else added,
        *(f"{name}: {count:,}" for name, count in counts.items() if count),
    ]
