"""What the routes for turns and conversations give."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from agents.kernel.messages import StopReason
from agents.models import Status
from tenants.api.routes import Media
from tenants.schemas import DecimalText, Error, Fault, Json, Reply


class Frame(Reply):
    id: str = Field(description="A cursor, to send as `Last-Event-ID`.")
    event: str = Field(description="The event's type, such as `text_delta`.")
    data: str = Field(description="Its fields, as JSON.")


EVENTS = Media(
    ("text/event-stream",), "The last frame is `response_complete`, with the run.", Frame
)


class Tokens(Reply):
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    model_calls: int


class RunUsage(Tokens):
    cost_usd: DecimalText | None = Field(description="Null when the model's price is not known.")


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
    tool_calls: list[ToolCall]
    children: list["ChildRun"]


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
    expires_at: datetime


class Attachment(Reply):
    id: UUID
    name: str
    media_type: str
    pages: int


class Run(Reply):
    id: UUID
    conversation_id: UUID
    status: Status
    message: str
    attachments: list[Attachment]
    text: str
    stop_reason: StopReason | None
    tool_calls: list[ToolCall]
    children: list[ChildRun]
    pause: Pause | None
    usage: RunUsage
    error: Fault | None
    created_at: datetime


class BudgetSpent(Error):
    run: Run | None = Field(None, description="Given if the money ran out after it began.")


class Conversation(Reply):
    id: UUID
    title: str
    user_id: str
    created_at: datetime
    updated_at: datetime


class Message(Reply):
    role: Literal["user", "assistant"]
    text: str
    run_id: UUID


class Transcript(Conversation):
    messages: list[Message]
    runs: list[Run]
