"""The frames that a socket accepts, and what each does."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from agents.models import Run
from agents.runs.control import MESSAGE_LIMIT, cancel_run, resume_run, retry_run, start_run
from tenants.errors import Invalid, TooLarge
from tenants.rate_limits import Rate
from tenants.scope import Scope

# JSON may spend twelve characters on one, so every message within its own limit fits.
FRAME_LIMIT = 12 * MESSAGE_LIMIT + 1_000


class _Frame(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Send(_Frame):
    type: Literal["message"]
    message: str
    key: str = ""


class Decide(_Frame):
    type: Literal["approve", "decline"]
    token: str


class Answer(_Frame):
    type: Literal["answer"]
    token: str
    answer: str


class Stop(_Frame):
    type: Literal["stop"]
    run_id: UUID


class Retry(_Frame):
    type: Literal["retry"]
    run_id: UUID


Command = Send | Decide | Answer | Stop | Retry
_ADAPTER: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="type")])


def rate_limit_turn(scope: Scope) -> None:
    """One rate limit for all of a person's pages and sockets."""
    Rate("turn", "messages", scope.person_id).spend()


def dispatch_command(scope: Scope, conversation_id: UUID, frame: str | None) -> Run:
    command = _parse(frame)
    if not isinstance(command, Stop):
        rate_limit_turn(scope)
    match command:
        case Send():
            return start_run(
                scope,
                message=command.message,
                conversation_id=conversation_id,
                idempotency_key=command.key,
            )
        case Decide():
            return resume_run(scope, token=command.token, approved=command.type == "approve")
        case Answer():
            return resume_run(scope, token=command.token, answer=command.answer)
        case Retry():
            return retry_run(scope, run_id=command.run_id)
        case Stop():
            return cancel_run(scope, run_id=command.run_id)


def _parse(frame: str | None) -> Command:
    if frame is None:
        raise Invalid("A frame must be JSON text, not bytes.")
    if len(frame) > FRAME_LIMIT:
        raise TooLarge(f"The frame has {len(frame):,} characters. The limit is {FRAME_LIMIT:,}.")
    try:
        return _ADAPTER.validate_json(frame)
    except ValidationError as error:
        fault = error.errors()[0]
        field = f"`{fault['loc'][-1]}`: " if fault["loc"] else ""
        raise Invalid(f"The frame cannot be read. {field}{fault['msg']}"[:300]) from error
