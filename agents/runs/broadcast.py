"""Broadcasts a run's progress to its conversation's channel group, on commit."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import transaction

from agents.models import Run
from tenants.broadcast import publish, publish_on_commit

MAX_INLINE_CHARACTERS = 32_000  # Events up to this size go in the message, saving a query.


def conversation_group(conversation_id: UUID) -> str:
    return f"conversation.{conversation_id}"


def broadcast_run(run: Run) -> None:
    """Make its readers reload it."""
    message = {"type": "run.saved", "run": str(run.pk)}
    publish_on_commit(conversation_group(run.conversation_id), message)


def broadcast_events(run: Run, latest: Sequence[str]) -> None:
    """`latest` is the JSON of its last events, as far as readers may take them unchecked."""
    inline = list(latest) if sum(map(len, latest)) <= MAX_INLINE_CHARACTERS else []
    news = {"last": run.last_sequence, "events": inline}
    group = conversation_group(run.conversation_id)
    # The status is the one that is committed: the run may yet pause or end in this transaction.
    transaction.on_commit(lambda: publish(group, progress_message(run) | news))


def progress_message(run: Run) -> dict[str, Any]:
    """The message that tells how far a run has come."""
    about = {"run": str(run.pk), "status": str(run.status), "last": run.last_sequence}
    return {"type": "run.saved", **about, "events": []}
