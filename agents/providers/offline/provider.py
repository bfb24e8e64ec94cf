"""`OfflineProvider`: rules and examples behind the interface of a model.

It also adds the calls that an approved skill asks for, and caches the examples' vectors on disk.
"""

import hashlib
import json
import tempfile
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np

from agents.kernel import events as e
from agents.kernel.errors import ProviderError
from agents.kernel.messages import AssistantMessage, ToolCall
from agents.kernel.provider import Piece, Request, ToolSpec
from agents.providers.offline.dialogue import Dialogue
from agents.providers.offline.grammar import Step
from agents.providers.offline.replies import Reply
from agents.providers.offline.router import Embed, Vectors


class OfflineProvider:
    """Keep one for the life of a process: it embeds each tool's examples on first use.

    Args:
        embed: Gives one row of unit length for each text.
        folder: Where the examples' vectors are cached for the next process.
    """

    name = "offline"
    model = "offline"

    def __init__(self, *, embed: Embed, folder: Path | None = None) -> None:
        self._folder = folder
        self._vector = lru_cache(maxsize=8192)(lambda text: embed([text])[0])
        self._dialogue = lru_cache(maxsize=16)(self._build_dialogue)
        self._lock = threading.Lock()

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        if request.output_schema is not None:
            raise ProviderError("Structured output needs a language model, and none is configured.")
        reply = self._reply(request)
        if reply.text:
            yield e.TextDeltaEvent(text=reply.text)
        steps = _apply_plan([(call.tool.name, call.arguments) for call in reply.calls], request)
        calls = tuple(ToolCall(id=f"call_{uuid4().hex}", name=n, arguments=a) for n, a in steps)
        for call in calls:
            yield e.ToolCallStartEvent(tool_name=call.name, tool_call_id=call.id)
            yield e.ToolCallDeltaEvent(tool_call_id=call.id, args_delta=json.dumps(call.arguments))
        yield e.UsageEvent()
        yield AssistantMessage(
            text=reply.text, tool_calls=calls, stop_reason="tool_use" if calls else "end_turn"
        )

    def _reply(self, request: Request) -> Reply:
        with self._lock:
            dialogue = self._dialogue(tuple(tool.model_dump_json() for tool in request.tools))
        return dialogue.reply(request.messages)

    def _build_dialogue(self, tools: tuple[str, ...]) -> Dialogue:
        with _disk_cached(self._embed, self._folder) as embed:
            return Dialogue([ToolSpec.model_validate_json(tool) for tool in tools], embed)

    def _embed(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._vector(text) for text in texts], dtype=np.float32)


def _apply_plan(asked: Sequence[Step], request: Request) -> list[Step]:
    """Add a skill's preconditions and, if its first tool is called, the rest of its tools.

    Only reads that need no argument are added: nothing here may guess a value or a write.
    """
    plan, chosen = request.plan, dict(asked)
    free = {t.name for t in request.tools if not t.writes and not t.parameters.get("required")}
    steps = list(asked)
    if steps and plan.tools and steps[0][0] == plan.tools[0]:
        steps += [(name, {}) for name in plan.tools if name in free and name not in chosen]
    ordered: list[Step] = []

    def add(step: Step, waiting: frozenset[str]) -> None:
        for before, after in plan.preconditions:
            is_missing = before not in waiting and all(before != name for name, _ in ordered)
            if after == step[0] and before in free and is_missing:
                add((before, chosen.get(before, {})), waiting | {after})
        if step not in ordered or step[0] not in free:
            ordered.append(step)

    for step in steps:
        add(step, frozenset())
    return ordered


@contextmanager
def _disk_cached(embed: Embed, folder: Path | None) -> Iterator[Embed]:
    """An `embed` that caches on disk, since the examples take each new process seconds.

    Caching stops when the block ends, so that what people type is never written there.
    """
    if folder is None:
        yield embed
        return
    # Any other model gives another vector for the same words, and so has another file.
    model = hashlib.sha256(embed(["Which model is this?"]).tobytes()).hexdigest()[:16]
    file = folder / f"examples-{model}.npz"
    known, caching = _load_vectors(file), True

    def look_up(texts: Sequence[str]) -> Vectors:
        if not (caching and texts):
            return embed(texts)
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, embed(new), strict=True))
        return np.array([known[text] for text in texts])

    count = len(known)
    yield look_up
    caching = False
    if len(known) > count:
        _save_vectors(file, known)


def _load_vectors(file: Path) -> dict[str, Vectors]:
    with suppress(OSError, ValueError, EOFError, BadZipFile), file.open("rb") as opened:
        saved = np.load(opened)
        return dict(zip(saved["texts"].tolist(), saved["vectors"], strict=True))
    return {}


def _save_vectors(file: Path, known: dict[str, Vectors]) -> None:
    """Written atomically. A folder that cannot be written costs only time."""
    with suppress(OSError), tempfile.TemporaryDirectory(dir=file.parent) as drafts:
        draft = Path(drafts, file.name)
        np.savez_compressed(draft, texts=np.array([*known]), vectors=np.array([*known.values()]))
        draft.replace(file)
