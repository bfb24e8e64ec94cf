"""A worker's writes to its run's log. Each checks that the run still belongs to this attempt."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import DEFAULT_DB_ALIAS, DatabaseError, InterfaceError, OperationalError, connections

from agents.kernel import events as e
from agents.kernel.deltas import join_deltas, text_of
from agents.kernel.errors import RunLost
from agents.kernel.journal import Journal
from agents.models import Run, Status
from agents.runs import transitions
from agents.runs.broadcast import conversation_group
from agents.runs.log import insert_events
from tenants.broadcast import publish
from tenants.connections import over_quota
from tenants.scope import Scope, scoped
from tenants.text import storable

logger = logging.getLogger(__name__)

SAVE_SECONDS = 0.5
_CONNECTION_LOST = ("08", "57P")  # Classes of SQLSTATE. A connection that just ends gives none.


class RunJournal(Journal):
    """Deltas go to readers at once, and to the log in batches."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self._this_attempt = Run.objects.filter(
            pk=run.pk, attempt=run.attempt, status=Status.RUNNING
        )
        self._buffered: e.Delta | None = None  # Sent, and not yet saved.
        self._lock = threading.RLock()

    def record(self, *events: e.Event) -> None:
        with self._lock:
            if self.stop.asked:
                raise RunLost
            if len(events) == 1 and isinstance(events[0], e.Delta):
                self._send(events[0])
                return
            with self.transaction(*events) as run:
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
        """Lock the run, and save the buffered delta and these events."""
        with self._lock:
            before = self._buffered, self.run.last_sequence
            try:
                # The log must be written however many of the tenant's writes are waiting.
                with over_quota(), scoped(Scope(self.run.tenant_id)):
                    self._save([self._buffered, *events] if self._buffered else events)
                    self._buffered = None
                    yield self.run
            except BaseException:
                self._buffered, self.run.last_sequence = before
                raise

    @contextmanager
    def flushing(self) -> Iterator[None]:
        """Flush deltas, also while the model is silent."""
        done = threading.Event()
        thread = threading.Thread(
            target=self._flush_loop, args=[done], name="run-flush", daemon=True
        )
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _save(self, events: Sequence[e.Event]) -> None:
        """While the attempt is current nobody else writes, so this copy of the run is fresh."""
        run = self.run
        # One statement checks the attempt, takes the lock and saves the run.
        if not self._this_attempt.update(
            last_sequence=run.last_sequence + len(events), prefix=run.prefix
        ):
            self.stop.ask()
            raise RunLost
        if events:
            insert_events(run, events)

    def _flush_loop(self, done: threading.Event) -> None:
        while not done.wait(SAVE_SECONDS):
            try:
                if self._buffered:
                    self._flush()
            except RunLost:
                return
            except DatabaseError as error:
                logger.warning("The text of run %s was not saved: %s", self.run.pk, error)

    def _flush(self) -> None:
        with self.transaction():
            pass

    def _send(self, delta: e.Delta) -> None:
        if self._buffered and not join_deltas(self._buffered, delta):
            self._flush()
        message = {
            "type": "run.delta",
            "run": str(self.run.pk),
            "after": self.run.last_sequence,
            "offset": len(text_of(self._buffered)) if self._buffered else 0,
            "event": storable(delta.model_dump()),
        }
        self._buffered = join_deltas(self._buffered, delta) if self._buffered else delta
        publish(conversation_group(self.run.conversation_id), message)
