"""What the routes for memory give. `shapes` builds it."""

from datetime import date, datetime
from uuid import UUID

from pydantic import Field
from typing_extensions import TypeAliasType

from memory.models import Hidden, Kind, Layer, Origin, ReviewStatus
from tenants.schemas import Json, Page, Reply


class Source(Reply):
    id: UUID
    kind: Kind
    excerpt: str | None = Field(description="Null if it holds a fact that was forgotten.")
    speaker: str
    thread: str
    occurred_at: datetime


class Days(Reply):
    start: date
    end: date


class Remembered(Reply):
    id: UUID
    layer: Layer
    kind: Kind
    content: str
    label: str
    importance: float
    metadata: Json
    user_id: str | None = Field(description="Null if it is shared.")
    sources: list[Source]
    origin: Origin
    hidden: Hidden | None
    created_at: datetime


class Episode(Remembered):
    """An episode, or a summary of episodes."""

    occurred_at: datetime
    speaker: str
    thread: str
    event_dates: list[Days]


class Fact(Remembered):
    """A fact, or an entity."""

    key: str
    valid_from: datetime
    valid_to: datetime | None


class Note(Remembered):
    thread: str
    expires_at: datetime | None


class Skill(Remembered):
    name: str
    steps: list[str]
    tools: list[str]
    first_tool: str | None
    preconditions: list[list[str]]
    status: ReviewStatus
    enabled: bool
    family: UUID
    version: int
    reviewed_by: str | None
    reviewed_at: datetime | None
    reason: str | None
    uses: int


class Reminder(Remembered):
    due_at: datetime | None
    repeat: str | None
    on_event: str | None
    timezone: str
    status: str
    next_due_at: datetime | None
    fired_at: datetime | None


Memory = TypeAliasType("Memory", Fact | Episode | Note | Skill | Reminder)


class Scored(Reply):
    score: float
    why: list[str]


class RecalledFact(Scored, Fact): ...


class RecalledEpisode(Scored, Episode): ...


class RecalledNote(Scored, Note): ...


class RecalledSkill(Scored, Skill): ...


class RecalledReminder(Scored, Reminder): ...


Recalled = TypeAliasType(
    "Recalled", RecalledFact | RecalledEpisode | RecalledNote | RecalledSkill | RecalledReminder
)


class WrittenMemories(Page[Memory]):
    created: int


class MemoryCounts(Reply):
    total: int
    layers: dict[Layer, int]
    kinds: dict[Kind, int]
    superseded: int
    hidden: int
    edges: int


class Fired(Reply):
    fired: int
    reminders: list[Reminder]


class Duplicate(Reply):
    id: UUID
    duplicate_of: UUID


class Duplicates(Page[Duplicate]):
    dry_run: bool


class Edge(Reply):
    id: UUID
    source_id: UUID
    target_id: UUID
    relation: str
    weight: float
    fact_id: UUID | None
    origin: Origin
    created_at: datetime


class GraphPath(Reply):
    nodes: list[Memory]
    edges: list[Edge]


class Graph(GraphPath):
    truncated: bool


class GraphPaths(Page[GraphPath]):
    truncated: bool


class Cluster(Reply):
    size: int
    nodes: list[Memory]


class Clusters(Page[Cluster]):
    truncated: bool


class Document(Reply):
    id: UUID
    title: str
    format: str
    pages: int | None
    blank_pages: int
    created_at: datetime


class Passage(Reply):
    number: int
    page: int | None
    heading: str
    text: str
    url: str


class WholeDocument(Document):
    passages: list[Passage]


class FoundPassage(Passage):
    document_id: UUID
    title: str
    score: float
