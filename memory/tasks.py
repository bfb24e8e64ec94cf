from celery import shared_task

from memory.index import reembed


@shared_task  # type: ignore[untyped-decorator]
def retry_embeddings() -> None:
    reembed.retry_embeddings()
