from celery import shared_task

from memory import reembedding


@shared_task  # type: ignore[untyped-decorator]
def retry_embeddings() -> None:
    reembedding.retry_embeddings()
