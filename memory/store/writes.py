"""The write path for memories of every layer: validate, scrub, embed, then save atomically."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, ClassVar, Self
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from memory.index.embedding import Embedder
from memory.index.writer import IndexBatch
from memory.models import Author, Hidden, Kind, Layer, Memory, Origin, Source
from memory.models.memory import GENERATED_ORIGINS
from memory.text.hygiene import scrub_data, scrub_text
from tenants.audit import audit_each, lock_tenant
from tenants.db import insert_rows
from tenants.errors import Conflict, Forbidden, Invalid, NotFound
from tenants.models import Person
from tenants.prepared import is_any, prepared
from tenants.scope import Scope, scoped
from tenants.text import clean_text, storable

MAX_BATCH = 1000
MAX_CONTENT = 32_000
METADATA_LIMIT = 16_000
METADATA_DEPTH = 32


@dataclass(frozen=True)
class WriteResult:
    memory: Memory
    created: bool  # False: it was known already.


@dataclass(frozen=True)
class Draft:
    """The input for a new memory. Each kind of memory has a subclass.

    Attributes:
        importance: From 1 to 10. With none, a new memory gets 5 and a known fact keeps its own.
        shared: For the whole tenant, even when the scope has a person.
        person_id: Whom it belongs to, when the scope has no person.
        author_id: Who wrote a shared one, when the scope has no person.
        sources: The memories that it came from. If one is gone by now, nothing is written.
    """

    content: str
    label: str = field(default="", kw_only=True)
    importance: float | None = field(default=None, kw_only=True)
    metadata: dict[str, Any] = field(default_factory=dict, kw_only=True)
    shared: bool = field(default=False, kw_only=True)
    person_id: UUID | None = field(default=None, kw_only=True)
    author_id: UUID | None = field(default=None, kw_only=True)
    origin: Origin = field(default=Origin.STATED, kw_only=True)
    sources: Sequence[UUID] = field(default=(), kw_only=True)

    layer: ClassVar[Layer]
    kind: ClassVar[Kind]

    def build(self, scope: Scope) -> Memory:
        """The unsaved row, or `Invalid`."""
        if scope.person_id and self.person_id not in (None, scope.person_id):
            raise Invalid("A person cannot write another person's memory.")
        return Memory(
            tenant_id=scope.tenant_id,
            person_id=None if self.shared else self.person_id or scope.person_id,
            layer=self.layer,
            kind=self.kind,
            origin=self.origin,
            content=validate_content(self.content),
            label=clean_name(self.label, name="label", limit=100),
            importance=validate_importance(5 if self.importance is None else self.importance),
            metadata=validate_metadata(self.metadata),
        )

    @classmethod
    def save_all(cls, scope: Scope, batch: Sequence[tuple[Self, Memory]]) -> list[WriteResult]:
        """Save built rows of this class, in order, under the tenant's lock."""
        return [
            WriteResult(row, True) for row in Memory.objects.bulk_create(row for _, row in batch)
        ]


def write_memory(scope: Scope, draft: Draft, *, embedder: Embedder | None = None) -> WriteResult:
    return write_memories(scope, [draft], embedder=embedder)[0]


def write_memories(
    scope: Scope,
    drafts: Sequence[Draft],
    *,
    embedder: Embedder | None = None,
    new_people: Sequence[Person] = (),
) -> list[WriteResult]:
    """Write up to 1,000, all or none. They can be recalled when this returns.

    `new_people` are unsaved owners, who are saved with their memories or not at all.
    """
    return Writing(scope, drafts, embedder).save(new_people)


class Writing:
    """Validates and embeds when it is made, so that a caller can then take a lock and `save`."""

    def __init__(self, scope: Scope, drafts: Sequence[Draft], embedder: Embedder | None) -> None:
        if len(drafts) > MAX_BATCH:
            raise Invalid(
                f"There are {len(drafts):,} memories. The limit is {MAX_BATCH:,} at a time."
            )
        if scope.is_customer and any(draft.shared for draft in drafts):
            raise Forbidden("A customer cannot write shared memory.")
        self._scope, self._drafts = scope, drafts
        self._rows = [_build_row(scope, draft, n, len(drafts)) for n, draft in enumerate(drafts)]
        self._indexing = IndexBatch(scope, self._rows, embedder)

    def save(self, new_people: Sequence[Person] = ()) -> list[WriteResult]:
        scope, drafts, rows = self._scope, self._drafts, self._rows
        by_place: dict[int, WriteResult] = {}
        with scoped(scope):
            lock_tenant(scope)
            add_people(new_people)
            for kind in dict.fromkeys(type(draft) for draft in drafts):
                places = [place for place, draft in enumerate(drafts) if type(draft) is kind]
                saved = kind.save_all(scope, [(drafts[place], rows[place]) for place in places])
                by_place |= zip(places, saved, strict=True)
            written = [by_place[place] for place in range(len(drafts))]
            _add_sources(scope, drafts, written)
            _add_authors(scope, drafts, written)
            created = [each.memory for each in written if each.created]
            self._indexing.save(created, new=True)
            audit_each(scope, "memory.created", [memory.pk for memory in created])
        return written


def add_people(people: Sequence[Person]) -> None:
    if not people:
        return
    Person.objects.bulk_create(people, ignore_conflicts=True)
    if Person.objects.filter(pk__in=[person.pk for person in people]).count() < len(people):
        raise Conflict("Another request has just made this person.", code="person_exists")


def validate_content(content: str) -> str:
    return scrub_text(clean_text(content, name="content", limit=MAX_CONTENT))


def clean_name(text: str, *, name: str, limit: int = 200) -> str:
    return scrub_text(clean_text(text, name=name, limit=limit))[:limit] if text.strip() else ""


def validate_importance(importance: float) -> float:
    if not 1 <= importance <= 10:
        raise Invalid(f"Importance goes from 1 to 10, and {importance} is outside that.")
    return importance


def validate_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    # What barely fits the stack here would overflow it at every later read.
    if _is_deeper(metadata, than=METADATA_DEPTH):
        raise Invalid(f"The metadata is nested more than {METADATA_DEPTH} levels deep.")
    try:
        size = len(json.dumps(metadata, allow_nan=False, ensure_ascii=False))
    except (TypeError, ValueError) as error:
        raise Invalid(f"The metadata is not JSON: {error}") from error
    if not isinstance(metadata, dict) or size > METADATA_LIMIT:
        raise Invalid(f"The metadata must be an object of at most {METADATA_LIMIT:,} characters.")
    if json.dumps(storable(metadata)) != json.dumps(metadata):
        raise Invalid("The metadata holds NUL or half a surrogate pair, which cannot be stored.")
    return dict(scrub_data(metadata))


def clean_time(scope: Scope, moment: datetime | None, *, name: str) -> datetime:
    """Now if none is given. A time with no zone is in the tenant's."""
    if moment is None:
        return timezone.now()
    if not 1000 <= moment.year <= 9000:
        raise Invalid(f"{name} must be between the years 1000 and 9000.")
    # Postgres refuses an offset beyond 16 hours, which ISO 8601 allows.
    return (moment if moment.tzinfo else moment.replace(tzinfo=scope.tenant.zone)).astimezone(UTC)


def _is_deeper(value: Any, *, than: int) -> bool:
    if not isinstance(value, dict | list | tuple):
        return False
    items = value.values() if isinstance(value, dict) else value
    return than == 0 or any(_is_deeper(item, than=than - 1) for item in items)


def _build_row(scope: Scope, draft: Draft, place: int, count: int) -> Memory:
    try:
        return draft.build(scope)
    except Invalid as error:
        raise Invalid(f"memories.{place}: {error}" if count > 1 else str(error)) from error


def _add_sources(scope: Scope, drafts: Sequence[Draft], written: Sequence[WriteResult]) -> None:
    wanted = {source for draft in drafts for source in draft.sources}
    if not wanted:
        return
    # What was forgotten or erased while a model read it must not come back as a fact.
    if len(_unforgotten(list(wanted))) < len(wanted):
        raise NotFound("A source of this memory is gone.", code="source_gone")
    pairs = [
        (each.memory.pk, source)
        for draft, each in zip(drafts, written, strict=True)
        for source in draft.sources
        if source != each.memory.pk
    ]
    columns = {"memory_id": "uuid", "evidence_id": "uuid"}
    insert_rows(scope, Source, columns, pairs, ignore_conflicts=True)


def _add_authors(scope: Scope, drafts: Sequence[Draft], written: Sequence[WriteResult]) -> None:
    """Export and erasure go by these. What a program wrote first needs none."""
    authors = [
        Author(tenant_id=scope.tenant_id, memory=x.memory, person_id=person, is_first=x.created)
        for draft, x in zip(drafts, written, strict=True)
        if x.memory.person_id is None and draft.origin not in GENERATED_ORIGINS
        if (person := scope.person_id or draft.author_id) or not x.created
    ]
    Author.objects.bulk_create(authors, ignore_conflicts=True)


@prepared
def _unforgotten(ids: list[UUID]) -> QuerySet[Memory, UUID]:
    rows = Memory.with_passages.filter(is_any("pk", ids)).exclude(hidden=Hidden.FORGOTTEN)
    return rows.values_list("pk", flat=True)
