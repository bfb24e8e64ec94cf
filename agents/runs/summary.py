"""A run as the API and the terminal show it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from decimal import Decimal
from typing import Annotated, Literal, Self
from uuid import UUID

from django.db.models import Window
from django.db.models.functions import RowNumber
from pydantic import ConfigDict, Field

from agents import models
from agents.capabilities.staff_approval import requests_in
from agents.gateway.usage import Tokens, cost_text
from agents.kernel import events as e
from agents.kernel.messages import StopReason
from agents.kernel.state import State
from agents.models import ModelCall, Status
from agents.models.calls import TOKENS
from agents.runs.log import read_logs
from tenants.schemas import DecimalText, Fault, Json, Reply
from tenants.scope import Scope, scoped

LATEST_TURNS = 6

# Text, so that a dumped run is plain JSON data, with the same format wherever it is sent.
UuidText = Annotated[str, Field(json_schema_extra={"format": "uuid"})]
TimeText = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


class RunUsage(Tokens):
    cost_usd: DecimalText | None = Field(description="Null when the model's price is not known.")

    @classmethod
    def of(cls, calls: Sequence[ModelCall]) -> Self:
        costs = [call.cost_usd for call in calls if call.cost_usd is not None]
        return cls(
            **{name: sum(getattr(call, name) for call in calls) for name in TOKENS},
            model_calls=len(calls),
            cost_usd=cost_text(sum(costs, Decimal(0)) if len(costs) == len(calls) else None),
        )


class ToolCall(Reply):
    name: str
    arguments: Json
    result: str | None = Field(description="The text that the model read. Null while it waits.")
    is_error: bool


class ChildRun(Reply):
    agent: str
    tool_call_id: str
    task: str
    status: Literal["running", "paused", "completed", "stopped"]
    text: str
    tool_calls: tuple[ToolCall, ...]
    children: tuple["ChildRun", ...]


class PendingChange(Reply):
    label: str
    before: str | None
    after: str


class Pause(Reply):
    token: str
    kind: Literal["approval", "question"]
    summary: str
    tool_call_id: str
    tool_name: str
    arguments: Json
    changes: list[PendingChange]
    options: list[str]
    agent: str = Field(description="The child that asks, if one does.")
    expires_at: TimeText

    @classmethod
    def of(cls, run: models.Run, state: State) -> Self | None:
        if run.status != Status.PAUSED or state.pause is None:
            return None
        row = run.pauses.get(sequence=run.last_sequence)
        fields = state.pause.model_dump(mode="json")
        return cls(token=row.token, expires_at=row.expires_at.isoformat(), **fields)


class StaffRequest(Reply):
    id: UuidText = Field(description="Of the approval, and later of the run with its outcome.")
    summary: str


class Attachment(Reply):
    id: UuidText
    name: str
    media_type: str
    pages: int


class Run(Reply):
    model_config = ConfigDict(use_enum_values=True)

    id: UuidText
    conversation_id: UuidText
    status: Status
    message: str = Field(description="Empty in a run that brings a decision by staff.")
    attachments: list[Attachment]
    text: str
    stop_reason: StopReason | None
    tool_calls: list[ToolCall]
    children: list[ChildRun]
    pause: Pause | None
    approvals: list[StaffRequest] = Field(description="A customer's writes, sent to staff.")
    usage: RunUsage
    error: Fault | None
    created_at: TimeText

    @classmethod
    def of(cls, run: models.Run) -> Self:
        with scoped(Scope(run.tenant_id)):
            return cls.of_many([run])[0]

    @classmethod
    def of_many(cls, runs: Sequence[models.Run]) -> list[Self]:
        """Runs of one conversation, inside a scope. The same queries however many there are."""
        logs, calls = read_logs(runs), defaultdict(list)
        for call in ModelCall.objects.filter(run_id__in=list(logs)):
            calls[call.run_id].append(call)
        return [cls._of(run, State([x.event for x in logs[run.pk]]), calls[run.pk]) for run in runs]

    @classmethod
    def _of(cls, run: models.Run, state: State, calls: Sequence[ModelCall]) -> Self:
        result = state.result()
        return cls(
            id=str(run.pk),
            conversation_id=str(run.conversation_id),
            status=Status(run.status),
            message="" if run.is_decision else state.text,
            attachments=[
                Attachment.from_object(file, id=file.ref)
                for first in state.events[:1]
                if isinstance(first, e.UserMessageEvent)
                for file in first.attachments
            ],
            text="\n\n".join(filter(None, [result.text, _unfinished_text(state)])),
            stop_reason=result.stop_reason,
            tool_calls=[ToolCall.from_object(use) for use in result.tool_calls],
            children=[ChildRun(**asdict(child)) for child in result.children],
            pause=Pause.of(run, state),
            approvals=[
                StaffRequest(id=str(pk), summary=request.summary)
                for pk, request in requests_in(state.events).items()
            ],
            usage=RunUsage.of(calls),
            error=Fault(code=run.error_code, message=run.error_message) if run.error_code else None,
            created_at=run.created_at.isoformat(),
        )


class Message(Reply):
    role: Literal["user", "assistant"]
    text: str
    run_id: UUID

    @classmethod
    def of_turn(cls, run_id: UUID | str, message: str, answer: str) -> list[Self]:
        said = (("user", message), ("assistant", answer))
        return [cls(role=role, text=text, run_id=run_id) for role, text in said if text]


def latest_messages(conversation_ids: Sequence[UUID]) -> dict[UUID, list[Message]]:
    """The words of each one's last few turns, oldest first, in two queries. Call it in a scope."""
    from_last = Window(RowNumber(), partition_by="conversation", order_by="-created_at")
    runs = models.Run.objects.filter(conversation__in=conversation_ids).alias(place=from_last)
    latest = list(runs.filter(place__lte=LATEST_TURNS).order_by("created_at"))
    rows = models.RunEvent.objects.filter(run__in=latest, type__in=["user_message", "message_end"])
    logs, messages = defaultdict(list), defaultdict[UUID, list[Message]](list)
    for run_id, data in rows.order_by("sequence").values_list("run", "data"):
        logs[run_id].append(e.parse_event(json.loads(data)))
    for run in latest:
        state = State(logs[run.pk])
        asked = "" if run.is_decision else state.text
        messages[run.conversation_id] += Message.of_turn(run.pk, asked, state.result().text)
    return messages


def summarise_run(run: models.Run) -> Json:
    """The run as plain data, for streams, sockets, commands and tests."""
    return Run.of(run).model_dump()


def _unfinished_text(state: State) -> str:
    pieces = []
    for event in reversed(state.events if state.streaming else []):
        if isinstance(event, e.MessageStartEvent):
            break
        if isinstance(event, e.TextDeltaEvent):
            pieces.append(event.text)
    return "".join(reversed(pieces))
