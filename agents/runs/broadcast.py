"""Tells a conversation's readers, once it is committed, that a run has moved on."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import transaction

from agents.models import Run
from tenants.broadcast import publish, publish_on_commit

CARRIED = 32_000  # New events of up to so many characters go along, and save readers a query.


def conversation_group(conversation_id: UUID) -> str:
    return f"conversation.{conversation_id}"


def announce(run: Run) -> None:
    """Have its readers read it again."""
    message = {"type": "run.saved", "run": str(run.pk)}
    publish_on_commit(conversation_group(run.conversation_id), message)


def announce_events(run: Run, latest: Sequence[str]) -> None:
    """`latest` is the JSON of its last events, as far as readers may take them unchecked."""
    carried = list(latest) if sum(map(len, latest)) <= CARRIED else []
    news = {"last": run.last_sequence, "events": carried}
    group = conversation_group(run.conversation_id)
    # The status is the one that is committed: the run may yet pause or end in this transaction.
    transaction.on_commit(lambda: publish(group, progress_of(run) | news))


def progress_of(run: Run) -> dict[str, Any]:
    """The message that tells how far a run has come."""
    about = {"run": str(run.pk), "status": str(run.status), "last": run.last_sequence}
    return {"type": "run.saved", **about, "events": []}
