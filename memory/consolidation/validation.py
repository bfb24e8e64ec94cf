"""Validates proposals: the rules that no phase can break, and whether their rows are stale."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from uuid import UUID

from memory.consolidation.proposals import AddSource, Connect, Create, Drop, MemoryRef, Step, Update
from memory.models import Hidden, Kind, Memory, Origin
from memory.store.journal import edit_digest
from tenants.errors import Invalid

_IMPORTANCE_FIELDS = {"importance", "counted_accesses", "counted_spreading_accesses", "decayed_to"}
_LABEL_FIELDS = {"label", "metadata"}
# An episode stays recallable, a fact keeps its words, and only a person puts a skill in use.
CHANGEABLE = {
    Kind.FACT: _IMPORTANCE_FIELDS
    | _LABEL_FIELDS
    | {"hidden", "key", "lineage", "occurred_at", "valid_to"},
    Kind.ENTITY: _IMPORTANCE_FIELDS | _LABEL_FIELDS | {"hidden"},
    Kind.SUMMARY: _IMPORTANCE_FIELDS
    | _LABEL_FIELDS
    | {"hidden", "content", "occurred_at", "valid_to"},
}


def refs_of(step: Step) -> Iterator[MemoryRef]:
    """The memories that a step refers to. Its subject comes first."""
    match step:
        case Create():
            yield step
            yield from step.draft.sources
        case Update() | Drop():
            yield step.memory
        case AddSource():
            yield from (step.memory, step.evidence)
        case Connect():
            yield from filter(None, (step.source, step.target, step.fact))


def is_fresh(step: Step, rows: Mapping[UUID, Memory]) -> bool:
    for end in refs_of(step):
        if isinstance(end, Create):
            continue
        row = rows.get(end if isinstance(end, UUID) else end.pk)
        if row is None or row.hidden == Hidden.FORGOTTEN:
            return False
        if isinstance(end, Memory):
            state = edit_digest if isinstance(step, Update | Drop) else _version
            if state(row) != state(end):
                return False
    return True


def check_step(step: Step, ends: list[Memory], now: datetime) -> None:
    """Raise `Invalid` for a step that breaks a rule. `ends` are the rows of `refs_of`."""
    subject = ends[0]
    owners = {end.person_id for end in ends} - {None}
    match step:
        case Connect():
            if len(owners) > 1:
                raise Invalid("A link cannot join two people's private memories.")
            if not 0 < step.weight <= 1:
                raise Invalid("A link's weight is above 0, and at most 1.")
        case Create() | AddSource():
            # A source is shown to its owner alone, and a shared skill holds nobody's words.
            adds_no_words = isinstance(step, AddSource) or subject.kind == Kind.SKILL
            if owners - {subject.person_id} and (subject.person_id or not adds_no_words):
                raise Invalid("A memory cannot be made of another person's private memories.")
        case Update():
            allowed = CHANGEABLE.get(Kind(subject.kind), _IMPORTANCE_FIELDS | _LABEL_FIELDS)
            if fixed := step.fields.keys() - allowed:
                raise Invalid(f"The {min(fixed)} of this {subject.kind} cannot be changed.")
            if step.fields.get("hidden", "") not in ("", Hidden.ARCHIVED):
                raise Invalid("Consolidation hides a memory only by archiving it.")
            if "content" in step.fields and subject.origin != Origin.DERIVED:
                raise Invalid("Words that a person wrote cannot be changed.")
        case Drop():
            if subject.kind != Kind.NOTE or not subject.valid_to or subject.valid_to > now:
                raise Invalid("Only a note that has expired can be dropped.")


def _version(memory: Memory) -> object:
    return memory.content, memory.hidden, memory.updated_at
