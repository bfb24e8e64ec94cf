"""`import_memories`: validates a whole file, and then writes it in batches."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from django.db.models import QuerySet

from memory.importers.drafts import DRAFTS, write_drafts
from memory.importers.export_reader import ExportReader
from memory.importers.job import ImportJob, Progress, StagingStore, Tally
from memory.importers.records import read_records
from memory.importers.restore import Restorer
from memory.importers.third_party import stage_drafts
from memory.models import Kind, Memory
from memory.store.writes import MAX_BATCH
from tenants.errors import Invalid, Refusal
from tenants.scope import Scope, scoped


def import_memories(
    scope: Scope,
    *,
    path: Path,
    user_id: str | None = None,
    dry_run: bool = False,
    progress: Progress = lambda step, done, total: None,
    on_episodes: Callable[[QuerySet[Memory]], None] = lambda episodes: None,
) -> Tally:
    """Nothing is written unless the whole file is valid. Batches commit, so a rerun resumes.

    `on_episodes` gets each batch of a transcript's messages that are here, in a scope.
    """
    with closing(StagingStore()) as stage:
        job = ImportJob(Scope(scope.tenant_id), stage, user_id, dry_run, progress)
        try:
            export = _validate_file(job, path)
        except Refusal as refusal:
            raise type(refusal)(f"{refusal} Nothing was imported.") from refusal
        write_drafts(job)
        Restorer(export).run()
        for drafts in () if dry_run else stage.batches(DRAFTS, MAX_BATCH):
            with scoped(job.scope):
                kept = Memory.objects.filter(pk__in=[x.id for x in drafts], kind=Kind.EPISODE)
                on_episodes(kept.order_by("sequence"))
    return job.tally


def _validate_file(job: ImportJob, path: Path) -> ExportReader:
    for record in read_records(path, partial(job.progress, "Reading")):
        job.stage.add(record.section, record)
    stage_drafts(job)
    if job.tally.skipped["no user_id"] and not job.stage.counts[DRAFTS]:
        raise Invalid("The file names no user_id. Say whose memories these are with --user-id.")
    export = ExportReader(job)
    export.stage()
    return export
