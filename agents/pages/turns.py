"""Folds a run's events into blocks. A reload and a live socket both take this path."""

from collections.abc import Iterable
from dataclasses import replace

from agents.capabilities.checking.capability import CHECKED
from agents.gateway.meter import CUT_BY_BUDGET
from agents.kernel import events as e
from agents.kernel.messages import AssistantMessage, ToolCall
from agents.models import WORKING, Run, Status
from agents.pages import blocks as b
from agents.pages.figures import Figure
from agents.runs.log import run_scope
from tenants import budgets
from tenants.scope import scoped

_SHORTENED = "The answer was cut short, as the budget is nearly spent. An admin can raise it."


class Turn:
    def __init__(self, run: Run, events: Iterable[e.Event] = ()) -> None:
        self.run = run
        self._blocks: dict[str, b.Block] = {}
        self._draft = AssistantMessage()  # What has streamed since the last message start.
        self._messages: list[AssistantMessage] = []
        self._open: list[b.Tool] = []  # Calls run in order, so an event is about the first.
        self._request: b.Request | None = None
        self._ended_by_pause = self._cut_by_budget = False
        self._facts: list[b.Mention] = []
        self._entities: list[b.Mention] = []
        self._figures: tuple[Figure, ...] = ()  # Of the message that ends next.
        self._child: tuple[str, Turn] | None = None  # It answers the first open call.
        for event in events:
            self.apply(event)

    def apply(self, event: e.Event) -> None:
        match event:
            case e.UserMessageEvent():
                self._put(b.Said("said", event.text, event.attachments))
            case e.CompactionEvent():
                self._put(b.Compacted("compacted", event.summary))
            case e.ExtensionEvent() if event.name == CHECKED:
                self._figures = tuple(map(Figure.of, event.payload["figures"]))
            case e.ExtensionEvent() if event.name == CUT_BY_BUDGET:
                self._cut_by_budget = True
            case e.ChildEvent():
                self._child = self._child or (event.agent, Turn(self.run))
                self._apply_to_child(event.event)
            case e.PauseEvent() | e.ResumeEvent() if self._child:
                self._apply_to_child(event)
                waits = isinstance(event, e.PauseEvent)
                self._put(replace(self._open[0], state="waiting" if waits else "running"))
                self._ended_by_pause = self._child[1]._ended_by_pause
            case e.ActivationEvent():
                earlier = self._blocks.get("recalled")
                memories = earlier.memories if isinstance(earlier, b.Recalled) else ()
                mention = b.Mention(event.node_id, event.node_label, event.layer)
                self._put(b.Recalled("recalled", (*memories, mention)))
            case e.MemoryExtractedEvent():
                tag = "shared" if event.shared else "private"
                self._facts.append(b.Mention(event.node_id, event.node_label, tag))
            case e.GraphNodeCreatedEvent():
                self._entities.append(b.Mention(event.node_id, event.node_label))
            case e.MessageStartEvent() | e.MessageDiscardedEvent():
                self._draft, self._ended_by_pause = AssistantMessage(), False
                self._figures = ()
            case e.TextDeltaEvent():
                self._update_draft(text=self._draft.text + event.text)
            case e.ThinkingDeltaEvent():
                self._update_draft(thinking=self._draft.thinking + event.text)
            case e.ToolCallStartEvent():
                call = ToolCall(id=event.tool_call_id, name=event.tool_name)
                self._update_draft(tool_calls=(*self._draft.tool_calls, call))
            case e.MessageEndEvent():
                self._end_message(event.message)
            case e.PauseEvent():
                call = self._open[0].call.model_copy(update={"arguments": event.pause.arguments})
                self._open[0] = replace(self._open[0], call=call)
                self._put(replace(self._open[0], state="waiting"))
                self._request = b.Request(f"{self._open[0].key}.request", event.pause)
                self._put(self._request)
            case e.ResumeEvent() if self._request:
                self._request = replace(self._request, resolution=event.resolution)
                self._ended_by_pause = event.resolution.outcome not in ("approved", "answered")
                self._put(self._open[0], self._request)
            case e.ToolResultEvent():
                self._end_call(event)

    def blocks(self) -> list[b.Block]:
        """The turn as it stands. For a paused run, this reads the database."""
        blocks = dict(self._blocks)
        if self.run.status == Status.PAUSED and self._open:
            with scoped(run_scope(self.run)):
                token = self.run.pauses.get(sequence=self.run.last_sequence).token
            blocks = {key: _with_pause_token(block, token) for key, block in blocks.items()}
        draft = self._parts(self._draft)
        if self.run.status in WORKING:
            return [*blocks.values(), *draft, b.Working("working")]
        said = [block for block in draft if not isinstance(block, b.Tool)]
        learned = b.Learned("learned", tuple(self._facts), tuple(self._entities))
        return [*blocks.values(), *said, *self._ending(), *([learned] if self._facts else [])]

    def _put(self, *blocks: b.Block) -> None:
        self._blocks |= {block.key: block for block in blocks}

    def _apply_to_child(self, event: e.Event) -> None:
        assert self._child
        agent, child = self._child
        child.apply(event)
        parts = [x for x in child._blocks.values() if not isinstance(x, b.Said | b.Thinking)]
        self._put(b.Delegated(f"{self._open[0].key}.child", agent, tuple(parts)))

    def _update_draft(self, **fields: object) -> None:
        self._draft = self._draft.model_copy(update=fields)

    def _parts(self, message: AssistantMessage) -> list[b.Block]:
        place, parts = len(self._messages), list[b.Block]()
        if message.thinking.strip():
            parts.append(b.Thinking(f"{place}.thinking", message.thinking))
        if message.text.strip():
            parts.append(b.Answer(f"{place}.answer", message.text, self._figures))
        calls = enumerate(message.tool_calls)
        return [*parts, *(b.Tool(f"{place}.tool{index}", call) for index, call in calls)]

    def _end_message(self, message: AssistantMessage) -> None:
        for block in list(self._blocks.values()):
            display = isinstance(block, b.Tool) and block.result and block.result.display
            if isinstance(block, b.Tool) and display and display.strip() in message.text:
                self._put(replace(block, repeated=True))
        parts = self._parts(message)
        self._put(*parts)
        self._open = [part for part in parts if isinstance(part, b.Tool)]
        self._messages.append(message)
        self._draft, self._figures = AssistantMessage(), ()

    def _end_call(self, result: e.ToolResultEvent) -> None:
        tool, request = replace(self._open.pop(0), result=result), self._request
        self._request = self._child = None
        if not result.is_error:
            self._put(replace(tool, state="done"))
        elif request and self._ended_by_pause:
            self._put(replace(tool, state="skipped"))
        else:
            self._put(replace(tool, state="error"))
            if request:
                self._put(replace(request, failed=True))
        if result.chart:
            self._put(b.Drawing(f"{tool.key}.chart", result.chart))

    def _ending(self) -> list[b.Block]:
        if self.run.error_code in budgets.CODES:
            return [b.Ending("ending", "budget", self.run.error_message)]
        if self.run.status == Status.FAILED:
            return [b.Ending("ending", "failed", self.run.error_message)]
        if self.run.status == Status.CANCELLED and not self._ended_by_pause:
            return [b.Ending("ending", "stopped")]
        if self.run.status == Status.COMPLETED and self._messages:
            reason = self._messages[-1].stop_reason
            if reason == "max_tokens" and self._cut_by_budget:
                return [b.Ending("ending", "budget", _SHORTENED)]
            if reason == "max_tokens" or reason == "refusal":
                return [b.Ending("ending", reason)]
            if not any(message.text.strip() for message in self._messages):
                return [b.Ending("ending", "silent")]
        return []


def _with_pause_token(block: b.Block, token: str) -> b.Block:
    """The open request gets the token, however deep the child is that made it."""
    if isinstance(block, b.Delegated):
        return replace(block, parts=tuple(_with_pause_token(part, token) for part in block.parts))
    is_open = isinstance(block, b.Request) and block.resolution is None
    return replace(block, token=token) if is_open else block  # type: ignore[call-arg]
