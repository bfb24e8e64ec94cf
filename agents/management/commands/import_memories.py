from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from tqdm import tqdm

from agents.worker.extraction import is_extracting
from agents.worker.message_batches import queue_episodes
from memory.importers.job import Tally
from memory.importers.runner import import_memories
from memory.models import Memory
from tenants.errors import Invalid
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
        parser.add_argument(
            "--extract", action="store_true", help="Have the model learn facts from transcripts"
        )
        parser.add_argument("--dry-run", action="store_true", help="Check and count; write nothing")
        parser.add_argument("--json", action="store_true", help="Print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        scope = Scope(tenant_by_slug(options["tenant"]).id)
        if options["extract"] and not is_extracting(scope):
            raise Invalid("--extract needs a language model, and extraction that is not off.")
        queued: list[int] = []

        def extract(episodes: QuerySet[Memory]) -> None:
            if options["extract"]:
                queued.append(queue_episodes(scope, episodes))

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
                on_episodes=extract,
            )
        extracting = {"queued": sum(queued)} if options["extract"] else {}
        if options["json"]:
            self.write_json({"dry_run": options["dry_run"], **vars(tally), **extracting})
        else:
            self.stdout.write("\n".join(_lines(tally, options["dry_run"])))
            if extracting:
                self.stdout.write(f"Queued for the background worker to read: {sum(queued):,}")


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
