"""A worker's hold on a run: every write checks that the run is still this attempt's."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, DatabaseError, InterfaceError, OperationalError, connections

from agents.kernel import events as e
from agents.kernel.deltas import joined, text_of
from agents.kernel.errors import RunLost
from agents.kernel.journal import Journal
from agents.models import Run, Status
from agents.runs import transitions
from agents.runs.broadcast import conversation_group
from agents.runs.log import insert_events
from tenants.broadcast import publish
from tenants.connections import beyond_share
from tenants.scope import Scope, scoped
from tenants.text import storable

logger = logging.getLogger(__name__)

SAVE_SECONDS = 0.5
_CONNECTION_LOST = ("08", "57P")  # Classes of SQLSTATE. A connection that just ends gives none.


class RunJournal(Journal):
    """Deltas go to readers at once, and to the log in coarse pieces."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self._mine = Run.objects.filter(pk=run.pk, attempt=run.attempt, status=Status.RUNNING)
        self._piece: e.Delta | None = None  # Sent, and not yet saved.
        self._lock = threading.RLock()

    def record(self, *events: e.Event) -> None:
        with self._lock:
            if self.stop.asked:
                raise RunLost
            if len(events) == 1 and isinstance(events[0], e.Delta):
                self._send(events[0])
                return
            with self.held(*events) as run:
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
        with self.held() as run:
            yield
            # The lease was not renewed while this block had the lock.
            transitions.renew_lease(run)

    @contextmanager
    def held(self, *events: e.Event) -> Iterator[Run]:
        """A transaction with the run locked, and all that was sent so far saved, and these."""
        with self._lock:
            before = self._piece, self.run.last_sequence
            try:
                # The lease must be renewed however many of the tenant's writes are waiting.
                with beyond_share(), scoped(Scope(self.run.tenant_id)):
                    self._save([self._piece, *events] if self._piece else events)
                    self._piece = None
                    yield self.run
            except BaseException:
                self._piece, self.run.last_sequence = before
                raise

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Save pieces and renew the lease, also while the model or a tool is silent."""
        done = threading.Event()
        keeper = threading.Thread(target=self._keep, args=[done], name="run-keeper", daemon=True)
        keeper.start()
        try:
            yield
        finally:
            done.set()
            keeper.join()

    def _save(self, events: Sequence[e.Event]) -> None:
        """While the attempt stands nobody else writes, so this copy of the run is fresh."""
        run = self.run
        # One statement checks the attempt, takes the lock and saves the run.
        if not self._mine.update(last_sequence=run.last_sequence + len(events), prefix=run.prefix):
            self.stop.ask()
            raise RunLost
        if events:
            insert_events(run, events)

    def _keep(self, done: threading.Event) -> None:
        renewed = time.monotonic()
        while not done.wait(SAVE_SECONDS):
            try:
                if time.monotonic() - renewed > settings.SYMFONIC_LEASE_SECONDS / 4:
                    with self.atomic():
                        renewed = time.monotonic()
                elif self._piece:
                    self._save_piece()
            except RunLost:
                return
            except DatabaseError as error:
                logger.warning("The lease of run %s was not renewed: %s", self.run.pk, error)

    def _save_piece(self) -> None:
        with self.held():
            pass

    def _send(self, delta: e.Delta) -> None:
        if self._piece and not joined(self._piece, delta):
            self._save_piece()
        message = {
            "type": "run.delta",
            "run": str(self.run.pk),
            "after": self.run.last_sequence,
            "offset": len(text_of(self._piece)) if self._piece else 0,
            "event": storable(delta.model_dump()),
        }
        self._piece = joined(self._piece, delta) if self._piece else delta
        publish(conversation_group(self.run.conversation_id), message)
