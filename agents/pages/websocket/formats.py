"""What a socket sends about a run: changed blocks of HTML, or each event as JSON."""

from typing import Any, Protocol

from agents.kernel.events import public_fields
from agents.models import WORKING, Run
from agents.pages.turns import Turn
from agents.runs.feed import Frame
from agents.runs.summary import summarise_run

Message = dict[str, Any]


class Format(Protocol):
    """Follows one run. `render` may use the database, and is given each frame once.

    It is made with `seen` for an ended run that has gained events after that sequence number.
    """

    delay_seconds: float  # How long to gather frames before the next `render`.

    def render(self, run: Run, frames: list[Frame]) -> list[Message]: ...


class HtmlFormat:
    MIN_DELAY_SECONDS = 0.06
    # A growing answer is rendered and sent whole, so the longer it is, the less often.
    CHARACTERS_PER_SECOND = 40_000

    def __init__(self, run: Run, seen: int = 0) -> None:
        self.delay_seconds = self.MIN_DELAY_SECONDS
        self._turn = Turn(run)
        self._sent: dict[str, str] = {}

    def render(self, run: Run, frames: list[Frame]) -> list[Message]:
        self._turn.run = run
        for frame in frames:
            self._turn.apply(frame.event)
        blocks = self._turn.blocks()
        versions = {block.key: block.version for block in blocks}
        if versions == self._sent:
            return []
        changed = {
            block.key: {"version": block.version, "html": block.html()}
            for block in blocks
            if self._sent.get(block.key) != block.version
        }
        self._sent = versions
        size = sum(len(block["html"]) for block in changed.values())
        self.delay_seconds = self.MIN_DELAY_SECONDS + min(size / self.CHARACTERS_PER_SECOND, 2)
        about = {"run_id": str(run.pk), "status": run.status}
        return [{"type": "turn", **about, "order": list(versions), "changed": changed}]


class JsonFormat:
    delay_seconds = 0.0

    def __init__(self, run: Run, seen: int = 0) -> None:
        self._seen = seen
        self._summarised: tuple[str, int] | None = None

    def render(self, run: Run, frames: list[Frame]) -> list[Message]:
        about = {"run_id": str(run.pk)}
        frames = [frame for frame in frames if not self._seen or frame.cursor.sequence > self._seen]
        messages = [{**public_fields(f.event), **about, "cursor": str(f.cursor)} for f in frames]
        stopped = run.status not in WORKING and not self._seen
        if stopped and self._summarised != (run.status, run.last_sequence):
            self._summarised = run.status, run.last_sequence
            messages.append({"type": "response_complete", **about, "run": summarise_run(run)})
        return messages


FORMATS: dict[str, type[HtmlFormat | JsonFormat]] = {"html": HtmlFormat, "json": JsonFormat}
