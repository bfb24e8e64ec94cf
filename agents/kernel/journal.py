"""Where a turn's events are kept."""

from contextlib import AbstractContextManager, nullcontext

from agents.kernel.cancellation import Stop
from agents.kernel.events import Event


class Journal:
    """This one keeps none. `record` may raise, to stop the turn."""

    def __init__(self) -> None:
        self.stop = Stop()

    def record(self, *events: Event) -> None:
        """Keep all of them, or none."""

    def tool_failed(self, cause: BaseException | None) -> None:
        """Raise if the fault is not the tool's, so that a later attempt makes the call again."""

    def atomic(self) -> AbstractContextManager[object]:
        """A block whose database writes and events are all kept, or all dropped."""
        return nullcontext()
