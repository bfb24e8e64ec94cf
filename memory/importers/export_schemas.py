"""The rows of our own export. A file can be edited, so each is checked as any write is."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from memory.models import Document, Hidden, Kind, Origin, ReminderStatus, ReviewStatus
from memory.reminders import event_name
from memory.store.links import normalize_relation
from memory.store.writes import clean_name, validate_importance, validate_metadata
from tenants.timezones import clean_zone


def _name(name: str, limit: int) -> AfterValidator:
    return AfterValidator(lambda text: clean_name(text, name=name, limit=limit))


def _in_range(moment: AwareDatetime) -> AwareDatetime:
    if not 1000 <= moment.year <= 9000:
        raise ValueError("It must be between the years 1000 and 9000")
    return moment


def _naive_time(text: str) -> str:
    return datetime.fromisoformat(text).replace(tzinfo=None).isoformat(timespec="seconds")


Count = Annotated[int, Field(ge=0, lt=2**31)]
Time = Annotated[AwareDatetime, AfterValidator(_in_range)]
Zone = Annotated[str, AfterValidator(lambda name: clean_zone(name).key)]


class AccountRow(BaseModel):
    user_id: str
    username: str


class PersonRow(BaseModel):
    id: UUID
    external_id: str
    timezone: Literal[""] | Zone
    created_at: Time


class MemoryRow(BaseModel):
    id: UUID
    tenant_id: UUID
    person_id: UUID | None
    lineage: UUID | None
    run_id: UUID | None
    sequence: int = Field(ge=0, lt=2**63)

    kind: Kind
    origin: Origin
    hidden: Literal[""] | Hidden
    content: str
    label: Annotated[str, _name("label", 100)]
    importance: Annotated[float, AfterValidator(validate_importance)]
    metadata: Annotated[dict[str, Any], AfterValidator(validate_metadata)]
    key: Annotated[str, _name("key", 200)]
    speaker: Annotated[str, _name("speaker", 200)]
    thread: Annotated[str, _name("thread", 200)]
    position: Count | None
    tools: list[Annotated[str, _name("tool", 200)]]
    occurred_at: Time
    valid_to: Time | None
    created_at: Time
    updated_at: Time
    accessed_at: Time | None
    decayed_to: Time | None
    accesses: Count
    spreading_accesses: Count
    counted_accesses: Count
    counted_spreading_accesses: Count


class SkillRow(BaseModel):
    memory_id: UUID
    family: UUID
    reviewed_by_id: UUID | None

    description: str
    name: str
    steps: list[str]
    tools: list[str]
    first_tool: str
    preconditions: list[tuple[str, str]]

    version: Count
    status: ReviewStatus
    enabled: bool
    reviewed_at: Time | None
    reason: Annotated[str, _name("reason", 1000)]
    uses: Count


class ScheduleRow(BaseModel):
    memory_id: UUID
    due_at: Time | None
    local_start: Annotated[str, AfterValidator(_naive_time)]
    timezone: Zone
    repeat: Annotated[str, _name("repeat", 300)]
    on_event: Annotated[str, AfterValidator(event_name)]
    status: ReminderStatus
    next_due_at: Time | None
    fired_at: Time | None


class LinkRow(BaseModel):
    id: UUID
    person_id: UUID | None
    source_id: UUID
    target_id: UUID
    fact_id: UUID | None
    relation: Annotated[str, AfterValidator(normalize_relation)]
    weight: float = Field(gt=0, le=1)
    author_id: UUID | None = None
    origin: Origin
    created_at: Time


class SourceRow(BaseModel):
    memory_id: UUID
    evidence_id: UUID


class DocumentRow(BaseModel):
    id: UUID
    tenant_id: UUID
    uploader_id: UUID | None
    title: str
    format: Document.Format
    text: str
    created_at: Time


class AuthorRow(BaseModel):
    memory_id: UUID
    person_id: UUID | None
    is_first: bool
