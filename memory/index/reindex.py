"""A background job that indexes again, by passage, what an earlier version indexed.

An outdated `Wording` row marks the work that is left, so the job resumes after any crash. Recall
uses the old rows until they are replaced.
"""

from datetime import timedelta

from memory.index import writer
from memory.index.reembed import index_again
from memory.models import Wording
from tenants.jobs import Lease
from tenants.models import Job
from tenants.scope import scoped

JOB_KIND = "reindex"  # A migration queues one for each tenant.
BATCH_SIZE = 100
RETRY_DELAY = timedelta(minutes=5)


def reindex_batch(lease: Lease) -> None:
    scope = lease.scope
    # Those whose embedding failed are retried by `reembed`, which indexes them by passage too.
    retried = Job.objects.filter(tenant=scope.tenant_id, kind=writer.JOB_KIND).values("target")
    outdated = Wording.objects.filter(tenant=scope.tenant_id, end=None).exclude(memory__in=retried)
    with scoped(scope):
        ids = list(outdated.order_by("-id").values_list("memory", flat=True)[:BATCH_SIZE])
    if ids:
        _, indexing = index_again(scope, ids)
        with scoped(scope):
            lease.postpone(RETRY_DELAY * indexing.gave_up)
