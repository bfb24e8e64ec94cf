"""Turns our own export's rows into this tenant's, with new ids and owners. It writes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar
from uuid import UUID

from pydantic import BaseModel

from memory.documents.library import PASSAGE_LIMIT, build_document
from memory.documents.parsers import TEXT_LIMIT, Content
from memory.documents.splitter import split
from memory.files.uploads import NAME_LIMIT
from memory.importers import export_schemas
from memory.importers.job import ImportJob, locate_errors
from memory.models import Author, Hidden, Kind, Layer, Link, Memory, ReminderStatus, Schedule
from memory.reminders import recurrence_of
from memory.skills import Skill
from memory.store.facts import fingerprint
from memory.store.writes import validate_content
from memory.text.hygiene import scrub_text
from tenants.errors import Invalid
from tenants.models import Person
from tenants.people import MEMBER_PREFIX
from tenants.text import clean_text

Row = TypeVar("Row", bound=BaseModel)

MEMORIES, LINKS, DOCUMENTS = "memories", "links", "documents"
LAYERS = {
    **dict.fromkeys((Kind.FACT, Kind.ENTITY, Kind.SUMMARY), Layer.SEMANTIC),
    Kind.EPISODE: Layer.EPISODIC,
    Kind.NOTE: Layer.WORKING,
    Kind.SKILL: Layer.PROCEDURAL,
    Kind.REMINDER: Layer.PROSPECTIVE,
}
TRANSLATED = {"id", "tenant_id", "person_id", "lineage", "run_id", "sequence", "content"}
SKILL_WORDS = {"name", "steps", "tools", "first_tool", "preconditions"}
SKILL_STATE = {"version", "status", "enabled", "reviewed_at", "reason", "uses"}


class ExportReader:
    """Validates an export's rows, and stages them for `restore`.

    Attributes:
        places: For a memory's id in the file, its id and its owner's here.
        evidence: The sources of each memory, by their ids here.
        authors: Those of each shared memory, likewise.
    """

    def __init__(self, job: ImportJob) -> None:
        self.job = job
        self.places: dict[UUID, tuple[UUID, UUID | None]] = {}
        self.evidence: dict[UUID, list[UUID]] = defaultdict(list)
        self.authors: dict[UUID, list[Author]] = defaultdict(list)
        accounts = self._rows("accounts", export_schemas.AccountRow)
        self.usernames = {row.user_id: row.username for _, row in accounts}
        self.people = {
            row.id: row for _, row in self._rows("tenants_person", export_schemas.PersonRow)
        }
        self.skills = {
            x.memory_id: x for _, x in self._rows("memory_skillversion", export_schemas.SkillRow)
        }
        self.times = {
            x.memory_id: x for _, x in self._rows("memory_schedule", export_schemas.ScheduleRow)
        }

    def stage(self) -> None:
        for place, memory in self._rows("memory_memory", export_schemas.MemoryRow):
            with locate_errors(place):
                self._stage_memory(memory)
        for place, document in self._rows("memory_document", export_schemas.DocumentRow):
            with locate_errors(place):
                self._stage_document(document)
        for _, link in self._rows("memory_link", export_schemas.LinkRow):
            self._stage_link(link)
        for _, row in self._rows("memory_source", export_schemas.SourceRow):
            if row.memory_id in self.places and row.evidence_id in self.places:
                self.evidence[self.places[row.memory_id][0]].append(self.places[row.evidence_id][0])
        for _, author in self._rows("memory_author", export_schemas.AuthorRow):
            person_id = self._actor(author.person_id)
            if author.memory_id in self.places and bool(person_id) == bool(author.person_id):
                pk, own = self.places[author.memory_id][0], {"tenant_id": self.job.scope.tenant_id}
                self.authors[pk].append(
                    Author(**own, memory_id=pk, person_id=person_id, is_first=author.is_first)
                )

    def _rows(self, table: str, shape: type[Row]) -> Iterator[tuple[str, Row]]:
        for record in self.job.each("Checking", table):
            with locate_errors(record.place):
                row = shape.model_validate(record.fields)
            if getattr(row, "tenant_id", None) == self.job.scope.tenant_id:
                raise Invalid(
                    "This is the tenant's own export, so all that it lacks was deleted on purpose. "
                    "Import it into a new tenant."
                )
            yield record.place, row

    def _name(self, person_id: UUID) -> str:
        """A member is known by username, since an account's key means nothing elsewhere."""
        if person_id not in self.people:
            raise Invalid(f"The file has no person {person_id}.")
        name = self.people[person_id].external_id
        if name in self.usernames:
            return f"{MEMBER_PREFIX}{self.usernames[name]}"
        return f"{name} (left)" if name.startswith(MEMBER_PREFIX) else name

    def _owner(self, person_id: UUID) -> Person | None:
        person = self.job.owner(self._name(person_id))
        if person and person._state.adding:
            known = self.people[person_id]
            person.timezone, person.created_at = known.timezone, known.created_at
        return person

    def _actor(self, person_id: UUID | None) -> UUID | None:
        """Who reviewed or uploaded, if they have a counterpart here."""
        if person_id not in self.people or person_id is None:
            return None
        is_chosen = self.job.chosen and len(self.people) == 1
        person = self.job.chosen if is_chosen else self.job.person(self._name(person_id))
        return person.pk if person else None

    def _stage_memory(self, row: export_schemas.MemoryRow) -> None:
        job = self.job
        owner = self._owner(row.person_id) if row.person_id else None
        if row.person_id and owner is None:
            return
        if row.id in self.places:
            raise Invalid("An earlier memory has the same id.")
        memory = Memory(
            id=job.new_id(owner, row.id),
            tenant_id=job.scope.tenant_id,
            person_id=owner.pk if owner else None,
            layer=LAYERS[row.kind],
            content=validate_content(row.content),
            run_id=row.run_id and job.new_id(None, row.run_id),
            **row.model_dump(exclude=TRANSLATED),
        )
        if memory.layer == Layer.SEMANTIC:
            memory.fingerprint = fingerprint(memory, memory.content, of=row.kind.value)
        if row.kind == Kind.FACT:
            unkeyed = job.new_id(owner, row.lineage or row.id)
            memory.lineage = fingerprint(memory, row.key, of="key") if row.key else unkeyed
        elif row.kind == Kind.SKILL:
            self._add_skill(memory, row.id, owner)
        elif row.kind == Kind.REMINDER:
            self._add_schedule(memory, row.id)
        self.places[row.id] = memory.pk, memory.person_id
        job.stage.add(MEMORIES, memory, rank=row.sequence)

    def _add_skill(self, memory: Memory, old_id: UUID, owner: Person | None) -> None:
        if (row := self.skills.get(old_id)) is None:
            raise Invalid("The file lacks this skill's row of memory_skillversion.")
        words = row.model_dump(include=SKILL_WORDS)
        built = Skill(row.description, person_id=memory.person_id, **words).build(self.job.scope)
        skill = memory.skill = built.skill
        for name in SKILL_STATE:
            setattr(skill, name, getattr(row, name))
        skill.family = self.job.new_id(owner, row.family)
        skill.reviewed_by_id = self._actor(row.reviewed_by_id)
        memory.content, memory.hidden = built.content, "" if skill.in_use else Hidden.INACTIVE

    def _add_schedule(self, memory: Memory, old_id: UUID) -> None:
        if (row := self.times.get(old_id)) is None:
            raise Invalid("The file lacks this reminder's row of memory_schedule.")
        fields = row.model_dump(exclude={"memory_id"})
        memory.schedule = Schedule(tenant_id=memory.tenant_id, **fields)
        if row.status == ReminderStatus.PENDING and (rule := recurrence_of(memory.schedule)):
            rule.check(memory.created_at)

    def _stage_document(self, row: export_schemas.DocumentRow) -> None:
        clean_text(row.text, name="document", limit=2 * TEXT_LIMIT)  # Scrubbing may lengthen it.
        content = Content(row.format, tuple(map(scrub_text, row.text.split("\f"))))
        if len(split(content)) > PASSAGE_LIMIT:
            raise Invalid(f"The document has more than {PASSAGE_LIMIT:,} sections.")
        title = clean_text(row.title, name="title", limit=NAME_LIMIT)
        document = build_document(self.job.scope, title, content)
        document.id, document.created_at = self.job.new_id(None, row.id), row.created_at
        document.uploader_id = self._actor(row.uploader_id)
        self.job.stage.add(DOCUMENTS, (document, content))

    def _stage_link(self, row: export_schemas.LinkRow) -> None:
        ends = [self.places.get(pk) for pk in (row.source_id, row.target_id, row.fact_id) if pk]
        found = [end for end in ends if end]
        owners = {owner for _, owner in found} - {None}
        if row.person_id:
            owners = owners or {self._actor(row.person_id)}
        if len(found) < len(ends) or len(owners) > 1 or None in owners:
            self.job.tally.skipped["a link to something that is not imported"] += 1
            return
        link = Link(
            id=self.job.new_id(None, row.id, *(pk for pk, _ in found)),
            tenant_id=self.job.scope.tenant_id,
            person_id=owners.pop() if owners else None,
            author_id=self._actor(row.author_id),
            source_id=found[0][0],
            target_id=found[1][0],
            fact_id=found[2][0] if row.fact_id else None,
            **row.model_dump(include={"relation", "weight", "origin", "created_at"}),
        )
        self.job.stage.add(LINKS, link)
