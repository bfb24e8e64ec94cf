"""Replies of the turn and conversation routes. A run's own is in `agents.runs.summary`."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import Field

from agents import models
from agents.runs.summary import Run
from tenants.api.routes import Media
from tenants.schemas import Error, Reply


class Frame(Reply):
    id: str = Field(description="A cursor, to send as `Last-Event-ID`.")
    event: str = Field(description="The event's type, such as `text_delta`.")
    data: str = Field(description="Its fields, as JSON.")


EVENTS = Media(
    ("text/event-stream",), "The last frame is `response_complete`, with the run.", Frame
)


class BudgetSpent(Error):
    run: Run | None = Field(None, description="Given if the money ran out after it began.")


class Conversation(Reply):
    id: UUID
    title: str
    user_id: str
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, conversation: models.Conversation, **fields: object) -> Self:
        return cls.from_object(conversation, user_id=conversation.person.external_id, **fields)


class Message(Reply):
    role: Literal["user", "assistant"]
    text: str
    run_id: UUID


class Transcript(Conversation):
    messages: list[Message]
    runs: list[Run]

    @classmethod
    def read(cls, conversation: models.Conversation) -> Self:
        """Call it inside a scope."""
        runs = Run.of_many(list(conversation.runs.order_by("created_at")))
        messages = [
            {"role": role, "text": text, "run_id": run.id}
            for run in runs
            for role, text in (("user", run.message), ("assistant", run.text))
            if text
        ]
        return cls.of(conversation, messages=messages, runs=runs)
