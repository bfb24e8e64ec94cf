"""The replies of memory's routes. Text is scrubbed of secrets again as it is read."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, Self
from uuid import UUID

from django.db.models import F, prefetch_related_objects
from pydantic import Field, SkipValidation
from typing_extensions import TypeAliasType

from memory import models
from memory.documents.passages import passage_text, passage_url
from memory.models import Hidden, Kind, Layer, Origin, ReviewStatus
from memory.recall import search
from memory.store.queries import accessible_memories
from memory.text.dates.mentions import told_dates
from memory.text.hygiene import scrub_data, scrub_text
from tenants.models import Person
from tenants.schemas import Json, Page, Reply
from tenants.scope import Scope, scoped

EXCERPT_LENGTH = 300
Number = SkipValidation[float]  # Validation would turn a default of 5 into 5.0.


class Source(Reply):
    id: UUID
    kind: Kind
    excerpt: str | None = Field(description="Null if it holds a fact that was forgotten.")
    speaker: str
    thread: str
    occurred_at: datetime

    @classmethod
    def of(cls, source: models.Memory) -> Self:
        # Such an episode holds a fact that was forgotten, which its excerpt would bring back.
        forgotten = source.hidden == Hidden.FORGOTTEN
        excerpt = None if forgotten else scrub_text(source.content)[:EXCERPT_LENGTH]
        return cls.from_object(source, excerpt=excerpt)


class Days(Reply):
    start: date
    end: date


class Remembered(Reply):
    id: UUID
    layer: Layer
    kind: Kind
    content: str
    label: str
    importance: Number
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

    @classmethod
    def of(cls, skill: models.SkillVersion, **fields: Any) -> Self:
        texts = {
            "content": skill.description,  # The memory's own content has the steps too.
            "first_tool": skill.first_tool or None,
            "reviewed_by": skill.reviewed_by.external_id if skill.reviewed_by else None,
            "reason": skill.reason or None,
            **{name: getattr(skill, name) for name in ("name", "steps", "tools", "preconditions")},
        }
        fields |= {name: scrub_data(value) for name, value in texts.items()}
        return cls.from_object(skill, **fields)


class Reminder(Remembered):
    due_at: datetime | None
    repeat: str | None
    on_event: str | None
    timezone: str
    status: str
    next_due_at: datetime | None
    fired_at: datetime | None

    @classmethod
    def of(cls, schedule: models.Schedule, **fields: Any) -> Self:
        repeat, on_event = schedule.repeat or None, schedule.on_event or None
        return cls.from_object(schedule, **fields, repeat=repeat, on_event=on_event)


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
_RECALLED: dict[type[Reply], type[Scored]] = {
    Fact: RecalledFact,
    Episode: RecalledEpisode,
    Note: RecalledNote,
    Skill: RecalledSkill,
    Reminder: RecalledReminder,
}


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
    weight: Number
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
    for_customers: bool
    created_at: datetime


class Passage(Reply):
    number: int
    page: int | None
    heading: str
    text: str
    url: str

    @classmethod
    def of(cls, passage: models.Memory, **fields: Any) -> Self:
        return cls(
            **passage.metadata, text=passage_text(passage), url=passage_url(passage), **fields
        )


class WholeDocument(Document):
    passages: list[Passage]


class FoundPassage(Passage):
    document_id: UUID
    title: str
    score: float


def memory_reply(scope: Scope, memory: models.Memory) -> Memory:
    return memory_replies(scope, [memory])[0]


def memory_replies(scope: Scope, memories: Sequence[models.Memory]) -> list[Memory]:
    """The reply for each memory, in the same number of queries however many there are."""
    sources: dict[UUID, list[Source]] = defaultdict(list)
    with scoped(scope):
        for kind, details in ((Kind.SKILL, "skill__reviewed_by"), (Kind.REMINDER, "schedule")):
            prefetch_related_objects([each for each in memories if each.kind == kind], details)
        people = Person.objects.filter(pk__in={memory.person_id for memory in memories})
        names: dict[UUID | None, str] = dict(people.values_list("pk", "external_id"))
        evidence = accessible_memories(scope).filter(
            uses__memory__in=[memory.pk for memory in memories]
        )
        for source in evidence.annotate(used_by=F("uses__memory")).order_by("occurred_at", "pk"):
            sources[source.used_by].append(Source.of(source))
        return [_reply(scope, x, names.get(x.person_id), sources[x.pk]) for x in memories]


def recalled_replies(scope: Scope, results: Sequence[search.Recalled]) -> list[Reply]:
    replies = memory_replies(scope, [result.memory for result in results])
    return [
        _RECALLED[type(reply)].from_object(reply, score=result.score, why=result.why)
        for reply, result in zip(replies, results, strict=True)
    ]


def _reply(
    scope: Scope, memory: models.Memory, user_id: str | None, sources: list[Source]
) -> Memory:
    fields = {name: getattr(memory, name, None) for name in Remembered.model_fields} | {
        "content": scrub_text(memory.content),
        "metadata": scrub_data(memory.metadata),
        "user_id": user_id,
        "sources": sources,
        "hidden": memory.hidden or None,
    }
    match memory.kind:
        case Kind.EPISODE | Kind.SUMMARY:
            day = memory.occurred_at.astimezone(scope.tenant.zone).date()
            # A summary was not said on its day, so its "yesterday" has no date.
            spans = told_dates(memory.content, day) if memory.kind == Kind.EPISODE else []
            dates = [Days(start=start, end=end) for start, end in spans]
            return Episode.from_object(memory, **fields, event_dates=dates)
        case Kind.FACT | Kind.ENTITY:
            return Fact.from_object(memory, **fields, valid_from=memory.occurred_at)
        case Kind.NOTE:
            return Note.from_object(memory, **fields, expires_at=memory.valid_to)
        case Kind.SKILL:
            return Skill.of(memory.skill, **fields)
    return Reminder.of(memory.schedule, **fields)
