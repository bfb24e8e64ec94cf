"""The parts of a turn on the page. Each has the template chat/blocks/<its class name>.html."""

import json
import re
from dataclasses import dataclass
from hashlib import blake2s
from typing import Literal

from django.template.loader import render_to_string
from django.utils.functional import cached_property

from agents.kernel.events import ToolResultEvent
from agents.kernel.messages import Attachment, Chart, ToolCall
from agents.kernel.pauses import Pause, Resolution
from agents.pages.figures import Figure, link_figures, tool_call_anchor

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Block:
    key: str  # Its place in the turn, which stays while its content changes.

    @cached_property
    def version(self) -> str:
        return blake2s(repr(self).encode(), digest_size=8).hexdigest()

    def html(self) -> str:
        return render_to_string(f"chat/blocks/{type(self).__name__.lower()}.html", {"it": self})


@dataclass(frozen=True)
class Said(Block):
    """The person's message."""

    text: str
    attachments: tuple[Attachment, ...] = ()


@dataclass(frozen=True)
class Mention:
    """A memory that a block links to."""

    id: str
    text: str
    tag: str = ""


@dataclass(frozen=True)
class Recalled(Block):
    memories: tuple[Mention, ...]


@dataclass(frozen=True)
class Learned(Block):
    facts: tuple[Mention, ...]
    entities: tuple[Mention, ...]


@dataclass(frozen=True)
class Thinking(Block):
    text: str


@dataclass(frozen=True)
class Answer(Block):
    text: str
    figures: tuple[Figure, ...] = ()

    @property
    def prose(self) -> str:
        return link_figures(self.text, self.figures)


@dataclass(frozen=True)
class Compacted(Block):
    summary: str


@dataclass(frozen=True)
class Delegated(Block):
    """A child's turn."""

    agent: str
    parts: tuple[Block, ...]


@dataclass(frozen=True)
class Tool(Block):
    call: ToolCall
    state: Literal["running", "waiting", "done", "error", "skipped"] = "running"
    result: ToolResultEvent | None = None
    repeated: bool = False  # An answer holds the result's display, word for word.

    @property
    def anchor(self) -> str:
        return tool_call_anchor(self.call.id)

    @property
    def label(self) -> str:
        return self.call.name.replace("_", " ")

    @property
    def arguments(self) -> list[tuple[str, str]]:
        """Without lists of ids, which tell a person nothing."""
        return [
            (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            for name, value in self.call.arguments.items()
            if not (isinstance(value, list) and all(_UUID.fullmatch(str(x)) for x in value))
        ]


@dataclass(frozen=True)
class Drawing(Block):
    chart: Chart


@dataclass(frozen=True)
class Request(Block):
    """A pause: an approval or a question."""

    pause: Pause
    token: str = ""  # Only while it can be answered.
    resolution: Resolution | None = None
    failed: bool = False

    @property
    def replaces(self) -> bool:
        return any(change.before is not None for change in self.pause.changes)


@dataclass(frozen=True)
class Ending(Block):
    """Why a turn ended without a complete answer."""

    kind: Literal["failed", "budget", "stopped", "max_tokens", "refusal", "silent"]
    detail: str = ""


@dataclass(frozen=True)
class Working(Block):
    """Shown while the run is queued or running."""
