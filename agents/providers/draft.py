"""Accumulates a streamed reply. Each addition returns its delta event."""

import json
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from pydantic_core import from_json

from agents.kernel import events as e
from agents.kernel.messages import AssistantMessage, Native, StopReason, ToolCall
from agents.kernel.provider import Request


@dataclass
class DraftCall:
    id: str
    name: str
    raw: str = ""

    def started(self) -> e.ToolCallStartEvent:
        return e.ToolCallStartEvent(tool_name=self.name, tool_call_id=self.id)

    def add(self, text: str) -> e.ToolCallDeltaEvent:
        self.raw += text
        return e.ToolCallDeltaEvent(tool_call_id=self.id, args_delta=text)

    def finished(self) -> ToolCall:
        try:
            arguments = from_json(self.raw.strip() or "{}")
            json.dumps(arguments, allow_nan=False)  # NaN and 1e999 could not be sent back.
        except ValueError:
            arguments = None
        if isinstance(arguments, dict):
            return ToolCall(id=self.id, name=self.name, arguments=arguments)
        return ToolCall(id=self.id, name=self.name, malformed=self.raw)

    def safe_arguments(self) -> str:
        """Arguments that any server takes back: many parse them, and fail the whole request."""
        return self.raw if self.finished().arguments else "{}"


@dataclass
class ReplyDraft:
    request: Request
    text: str = ""
    thinking: str = ""
    calls: list[DraftCall] = field(default_factory=list)
    stop_reason: StopReason | None = None
    items: list[dict[str, Any]] = field(default_factory=list)  # In the provider's own form.

    def add_text(self, text: str) -> e.TextDeltaEvent:
        self.text += text
        return e.TextDeltaEvent(text=text)

    def add_thinking(self, text: str) -> e.ThinkingDeltaEvent:
        self.thinking += text
        return e.ThinkingDeltaEvent(text=text)

    def add_call(self, call_id: str | None, name: str) -> DraftCall:
        """Results and approvals find their call by id, so no two in a conversation share one."""
        replies = (each for each in self.request.messages if isinstance(each, AssistantMessage))
        taken = {call.id for reply in replies for call in reply.tool_calls}
        if not call_id or call_id in taken or any(call.id == call_id for call in self.calls):
            call_id = f"call_{uuid4().hex[:24]}"
        self.calls.append(DraftCall(call_id, name))
        return self.calls[-1]

    def message(self, provider: str, model: str) -> AssistantMessage | None:
        """None until a stop reason has come."""
        if (stop_reason := self.stop_reason) is None:
            return None
        if stop_reason in ("end_turn", "tool_use"):
            # Many servers give one reason for both.
            stop_reason = "tool_use" if self.calls else "end_turn"
        whole = self.items and stop_reason in ("end_turn", "tool_use", "pause_turn")
        return AssistantMessage(
            text=self.text,
            thinking=self.thinking,
            tool_calls=tuple(call.finished() for call in self.calls),
            stop_reason=stop_reason,
            native=Native(provider=provider, model=model, items=self.items) if whole else None,
        )
