"""A worker's hold on a run: every write checks that the run is still this attempt's."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import DatabaseError

from agents.kernel import events as e
from agents.kernel.journal import Journal
from agents.models import Run, Status
from agents.runs import transitions
from agents.runs.deltas import joined, text_of
from agents.runs.log import append_events, conversation_group
from tenants.live import publish
from tenants.scope import Scope, scoped
from tenants.text import storable

logger = logging.getLogger(__name__)

SAVE_SECONDS = 0.5


class RunLost(Exception):
    """The run was cancelled, deleted or given to another worker."""


class RunJournal(Journal):
    """Deltas go to readers at once, and to the log in coarse pieces."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self._attempt = run.attempt
        self._piece: e.Delta | None = None  # Sent, and not yet saved.
        self._lock = threading.RLock()

    def record(self, event: e.Event) -> None:
        with self._lock:
            if self.stop.asked:
                raise RunLost
            if isinstance(event, e.Delta):
                self._send(event)
                return
            with self.held() as run:
                append_events(run, [event])
                if isinstance(event, e.PauseEvent):
                    transitions.pause(run)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        with self.held() as run:
            yield
            # The lease was not renewed while this block had the lock.
            transitions.renew_lease(run)

    @contextmanager
    def held(self) -> Iterator[Run]:
        """A transaction with the run locked, and all that was sent so far saved."""
        mine = Run.objects.filter(pk=self.run.pk, attempt=self._attempt, status=Status.RUNNING)
        with self._lock:
            before = self._piece, self.run.last_sequence
            try:
                with scoped(Scope(self.run.tenant_id)):
                    # While the attempt stands nobody else writes, so this copy of the run is fresh.
                    if not mine.select_for_update(no_key=True).values_list("pk"):
                        self.stop.ask()
                        raise RunLost
                    if self._piece:
                        append_events(self.run, [self._piece])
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

    def _keep(self, done: threading.Event) -> None:
        renewed = time.monotonic()
        while not done.wait(SAVE_SECONDS):
            if self._piece or time.monotonic() - renewed > settings.SYMFONIC_LEASE_SECONDS / 4:
                try:
                    with self.atomic():
                        renewed = time.monotonic()
                except RunLost:
                    return
                except DatabaseError as error:
                    logger.warning("The lease of run %s was not renewed: %s", self.run.pk, error)

    def _send(self, delta: e.Delta) -> None:
        if self._piece and not joined(self._piece, delta):
            with self.held():
                pass
        message = {
            "type": "run.delta",
            "run": str(self.run.pk),
            "after": self.run.last_sequence,
            "offset": len(text_of(self._piece)) if self._piece else 0,
            "event": storable(delta.model_dump()),
        }
        self._piece = joined(self._piece, delta) if self._piece else delta
        publish(conversation_group(self.run.conversation_id), message)
