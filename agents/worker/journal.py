"""A worker's writes to its run's log. Each checks that the run still belongs to this attempt."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import DEFAULT_DB_ALIAS, DatabaseError, InterfaceError, OperationalError, connections

from agents.kernel import events as e
from agents.kernel.deltas import join_deltas, text_of, with_text
from agents.kernel.errors import RunLost
from agents.kernel.journal import Journal
from agents.models import Run
from agents.runs import transitions
from agents.runs.approvals import queue_approvals
from agents.runs.broadcast import conversation_group
from agents.runs.log import insert_events
from tenants.broadcast import publish
from tenants.connections import over_quota
from tenants.prepared import execute
from tenants.scope import Scope, scoped
from tenants.text import storable

logger = logging.getLogger(__name__)

SEND_SECONDS, SAVE_SECONDS = 0.05, 1.0
_SAVE = """
    UPDATE agents_run SET last_sequence = %(last)s, prefix = %(prefix)s
    WHERE id = %(id)s AND attempt = %(attempt)s AND status = 'running' RETURNING 1
"""
_CONNECTION_LOST = ("08", "57P")  # Classes of SQLSTATE. A connection that just ends gives none.


class RunJournal(Journal):
    """Deltas go to readers within 50 ms, and to the log each second."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run, self.saved_deltas = run, 0
        self._attempt = run.attempt
        self._unsaved: list[e.Event] = []  # Events that go with the next, or one growing delta.
        self._sent = 0  # Characters of that delta.
        self._sent_at = self._saved_at = 0.0
        self._lock = threading.RLock()
        self._has_news = threading.Event()

    def record(self, *events: e.Event) -> None:
        with self._lock:
            if self.stop.asked:
                raise RunLost
            if len(events) == 1 and isinstance(events[0], e.Delta):
                self._add_delta(events[0])
            elif isinstance(events[-1], e.ContextEvent | e.UsageEvent):
                # Another event follows at once, so they share its commit.
                self._send()
                self._hold([*self._unsaved, *events])
            else:
                with self.transaction(*events) as run:
                    queue_approvals(run, events)
                    if isinstance(events[-1], e.PauseEvent):
                        transitions.pause(run)

    def tool_failed(self, cause: BaseException | None) -> None:
        others = (x for x in connections.all(initialized_only=True) if x.alias != DEFAULT_DB_ALIAS)
        if any(each.errors_occurred for each in others):  # The tool's own database is down.
            return
        # An approved write must not be given up because Postgres restarted under it.
        if isinstance(cause, OperationalError | InterfaceError):
            state = getattr(cause.__cause__, "sqlstate", None)
            if state is None or state.startswith(_CONNECTION_LOST):
                raise cause

    @contextmanager
    def atomic(self) -> Iterator[None]:
        with self.transaction():
            yield

    @contextmanager
    def transaction(self, *events: e.Event) -> Iterator[Run]:
        """Lock the run, and save what is unsaved and these events."""
        with self._lock:
            before = self._unsaved, self._sent, self.run.last_sequence
            try:
                # The log must be written however many of the tenant's writes are waiting.
                with over_quota(), scoped(Scope(self.run.tenant_id)):
                    self._save([*self._unsaved, *events])
                    self._unsaved, self._sent = [], 0
                    yield self.run
            except BaseException:
                self._unsaved, self._sent, self.run.last_sequence = before
                raise

    @contextmanager
    def flushing(self) -> Iterator[None]:
        """Send and save what is held back, also while the model is silent."""
        done = threading.Event()
        thread = threading.Thread(
            target=self._flush_loop, args=[done], name="run-flush", daemon=True
        )
        thread.start()
        try:
            yield
        finally:
            done.set()
            self._has_news.set()
            thread.join()

    def _save(self, events: Sequence[e.Event]) -> None:
        """While the attempt is current nobody else writes, so this copy of the run is fresh."""
        run = self.run
        # One statement checks the attempt, takes the lock and saves the run.
        last = run.last_sequence + len(events)
        if not execute(_SAVE, id=run.pk, attempt=self._attempt, last=last, prefix=run.prefix):
            self.stop.ask()
            raise RunLost
        if events:
            insert_events(run, events)
            self.saved_deltas += isinstance(events[0], e.Delta)

    def _flush_loop(self, done: threading.Event) -> None:
        while self._has_news.wait() and not done.wait(SEND_SECONDS):
            try:
                with self._lock:
                    self._send()
                    if not self._unsaved:
                        self._has_news.clear()
                        if done.is_set():
                            return
                    elif time.monotonic() - self._saved_at > SAVE_SECONDS:
                        self._flush()
            except RunLost:
                return
            except DatabaseError as error:
                logger.warning("The text of run %s was not saved: %s", self.run.pk, error)
                done.wait(SAVE_SECONDS)

    def _flush(self) -> None:
        with self.transaction():
            pass

    def _hold(self, events: list[e.Event]) -> None:
        if not self._unsaved:
            self._saved_at = time.monotonic()
            self._has_news.set()
        self._unsaved = events

    @property
    def _delta(self) -> e.Delta | None:
        only = self._unsaved[0] if len(self._unsaved) == 1 else None
        return only if isinstance(only, e.Delta) else None

    def _add_delta(self, delta: e.Delta) -> None:
        joined = self._delta and join_deltas(self._delta, delta)
        if self._unsaved and not joined:
            self._flush()
        self._hold([joined or delta])
        if time.monotonic() - self._sent_at > SEND_SECONDS:
            self._send()

    def _send(self) -> None:
        if (delta := self._delta) is None or not (text := text_of(delta)[self._sent :]):
            return
        message = {
            "type": "run.delta",
            "run": str(self.run.pk),
            "after": self.run.last_sequence,
            "offset": self._sent,
            "event": storable(with_text(delta, text).model_dump()),
        }
        self._sent, self._sent_at = self._sent + len(text), time.monotonic()
        publish(conversation_group(self.run.conversation_id), message)
