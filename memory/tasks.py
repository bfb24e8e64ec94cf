from celery import shared_task

from memory.index import reembed, reindex


@shared_task  # type: ignore[untyped-decorator]
def retry_embeddings() -> None:
    reembed.retry_embeddings()


@shared_task  # type: ignore[untyped-decorator]
def reindex_memories() -> None:
    reindex.reindex_due()
