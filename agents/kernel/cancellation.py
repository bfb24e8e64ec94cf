"""Cancellation: lets another thread interrupt a model call that is blocked."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Stop:
    def __init__(self) -> None:
        self._asked = threading.Event()
        self._actions: list[Callable[[], None]] = []

    def ask(self) -> None:
        self._asked.set()
        for action in list(self._actions):
            action()

    @property
    def asked(self) -> bool:
        return self._asked.is_set()

    def wait(self, seconds: float) -> None:
        self._asked.wait(seconds)

    @contextmanager
    def on_request(self, action: Callable[[], None]) -> Iterator[None]:
        """Call `action`, perhaps twice, if a stop is requested before this block ends."""
        self._actions.append(action)
        try:
            if self.asked:
                action()
            yield
        finally:
            self._actions.remove(action)
