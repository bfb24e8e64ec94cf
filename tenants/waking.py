"""Tells the background worker of work that Postgres holds."""

from uuid import UUID

from celery import current_app
from django.db import transaction

from tenants.scope import Scope


def send_on_commit(task: str, scope: Scope, target: UUID) -> None:
    """If the broker is down or loses this, the work falls due and a sweep sends it again."""
    ids = [str(scope.tenant_id), str(target)]
    transaction.on_commit(lambda: current_app.send_task(task, ids, retry=False), robust=True)
