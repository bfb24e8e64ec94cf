"""A background job that indexes again, by passage, what an earlier version indexed.

An outdated `Wording` row marks the work that is left, so the job resumes after any crash. Recall
uses the old rows until they are replaced.
"""

from datetime import timedelta
from time import monotonic

from django.utils import timezone

from memory.index import writer
from memory.index.reembed import index_again
from memory.models import Wording
from tenants.jobs import clear_due, overdue, set_due
from tenants.models import DueWork
from tenants.scope import Scope, scoped

DUE_KIND = "reindex"  # A migration sets it for each tenant.
BATCH_SIZE = 100
SLICE_SECONDS = 20  # Then the thread is given back, until the next sweep.
RETRY_DELAY = timedelta(minutes=5)


def reindex_due() -> None:
    """The tenant that has waited longest goes first."""
    deadline = monotonic() + SLICE_SECONDS
    for scope, _ in overdue(DUE_KIND):
        while monotonic() < deadline and reindex_batch(scope):
            pass


def reindex_batch(scope: Scope) -> bool:
    """True if there is more to do at once."""
    # Those whose embedding failed are retried by `reembed`, which indexes them by passage too.
    retried = DueWork.objects.filter(tenant=scope.tenant_id, kind=writer.DUE_KIND).values("target")
    outdated = Wording.objects.filter(tenant=scope.tenant_id, end=None).exclude(memory__in=retried)
    with scoped(scope):
        ids = list(outdated.order_by("-id").values_list("memory", flat=True)[:BATCH_SIZE])
        if not ids:
            clear_due(kind=DUE_KIND, target=scope.tenant_id)
            return False
    _, indexing = index_again(scope, ids)
    with scoped(scope):
        at = timezone.now() + RETRY_DELAY * indexing.gave_up
        set_due(scope, kind=DUE_KIND, target=scope.tenant_id, at=at)
    return not indexing.gave_up
