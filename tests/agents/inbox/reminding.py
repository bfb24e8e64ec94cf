from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from django.db import connection

from agents.inbox.deliveries import inbox_of
from memory.reminders import Reminder
from memory.store.writes import write_memory
from tenants.scope import scoped


def remind(scope, due=None, content="Order the milk", **fields):
    due_at = datetime.fromisoformat(f"2055-{due}") if due else None
    return write_memory(scope, Reminder(content, **{"due_at": due_at, **fields})).memory


def received(scope):
    with scoped(scope):
        return list(inbox_of(scope))[::-1]


def times(scope):
    return [f"{each.due_at:%m-%d %H:%M}{' late' * each.late}" for each in received(scope)]


def by_three_workers(task):
    def work(_):
        try:
            task()
        finally:
            connection.close()  # As Celery does after each task.

    with ThreadPoolExecutor(3) as workers:
        list(workers.map(work, range(3)))
