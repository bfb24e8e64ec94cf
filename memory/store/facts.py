"""Facts. A newer version closes an older one, by when each was true, and overwrites nothing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self
from uuid import UUID, uuid5

from django.db.models import Q
from django.utils import timezone

from memory.models import Hidden, Kind, Layer, Memory, Origin
from memory.models.memory import GENERATED_ORIGINS
from memory.store.queries import accessible_memories
from memory.store.superseded import outdate_episodes
from memory.store.writes import Draft, WriteResult, clean_name, clean_time, validate_metadata
from memory.text.equivalence import wording
from tenants.audit import audit_each, lock_tenant
from tenants.errors import NotFound
from tenants.scope import Scope, scoped

_UPDATED_FIELDS = [
    *("occurred_at", "valid_to", "key", "lineage", "hidden", "origin", "updated_at"),
    *("label", "importance", "metadata"),
]


def fingerprint(row: Memory, text: str, *, of: str) -> UUID:
    """A hash of an owner's text that ignores case, spacing and a closing full stop."""
    words = re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text).casefold()).strip(" .!。")
    return uuid5(row.tenant_id, f"{row.person_id}/{of}/{words or text}")


@dataclass(frozen=True, kw_only=True)
class Fact(Draft):
    """One owner's facts with the same `key` are versions of each other.

    Attributes:
        supersedes: A fact of the same owner, with a key or none, of which this is a version.
    """

    key: str = ""
    valid_from: datetime | None = None
    supersedes: UUID | None = None

    layer, kind = Layer.SEMANTIC, Kind.FACT

    def build(self, scope: Scope) -> Memory:
        row = super().build(scope)
        row.key = clean_name(self.key, name="key")
        row.occurred_at = clean_time(scope, self.valid_from, name="valid_from")
        row.fingerprint = fingerprint(row, row.content, of="fact")
        row.lineage = fingerprint(row, row.key, of="key") if row.key else row.pk
        return row

    def merged_fields(self, known: Memory, new: Memory) -> dict[str, object]:
        """What a repeat adds to a known fact. A model's repeat never overrules a person's edit."""
        if known.origin == Origin.EDITED and new.origin in GENERATED_ORIGINS:
            return {}
        merged = {
            "label": known.label or new.label,
            "importance": max(known.importance, self.importance or 1),
            "metadata": validate_metadata(known.metadata | new.metadata),
        }
        return {name: value for name, value in merged.items() if value != getattr(known, name)}

    @classmethod
    def save_all(cls, scope: Scope, batch: Sequence[tuple[Self, Memory]]) -> list[WriteResult]:
        older = Memory.objects.in_bulk([draft.supersedes for draft, _ in batch if draft.supersedes])
        for draft, row in batch:
            if draft.supersedes:
                _join_lineage(row, older.get(draft.supersedes))
        related = Q(lineage__in={row.lineage for _, row in batch})
        related |= Q(fingerprint__in={row.fingerprint for _, row in batch})
        timelines = _Timelines(Memory.objects.filter(related, tenant=scope.tenant_id))
        written = [timelines.place(row) for _, row in batch]
        for (draft, row), each in zip(batch, written, strict=True):
            if not each.created and (fields := draft.merged_fields(each.memory, row)):
                timelines.change(each.memory, **fields)
        created = {each.memory.pk: each.memory for each in written if each.created}
        changed = [row for pk, row in timelines.changed.items() if pk not in created]
        Memory.objects.bulk_create(created.values())
        Memory.objects.bulk_update(changed, _UPDATED_FIELDS)
        audit_each(scope, "memory.updated", [row.pk for row in changed])
        # A fact may be closed from the start, when a later version was written first.
        told = {
            each.memory.pk: draft.sources for (draft, _), each in zip(batch, written, strict=True)
        }
        outdate_episodes([*changed, *(each.memory for each in written)], told)
        return written


def versions_of(scope: Scope, fact: Memory) -> list[Memory]:
    """A fact's timeline, oldest first."""
    if fact.lineage is None:
        return [fact]
    with scoped(scope):
        versions = accessible_memories(scope).filter(lineage=fact.lineage)
        return list(versions.order_by("occurred_at", "created_at"))


def versions_under_key(scope: Scope, draft: Fact) -> list[Memory]:
    """The facts that a draft's key would close, or that would close it."""
    row = draft.build(scope)
    unended = Q(valid_to=None) | Q(valid_to__gt=row.occurred_at)
    with scoped(scope):
        return list(Memory.objects.filter(unended, tenant=scope.tenant_id, lineage=row.lineage))


def close_facts(scope: Scope, facts: Sequence[Memory], *, at: datetime) -> None:
    """End those that hold at a time, for a newer fact that cannot join their timelines."""
    with scoped(scope):
        lock_tenant(scope)
        rows = Memory.objects.filter(pk__in=[fact.pk for fact in facts])
        closed = [fact for fact in rows if is_valid_at(fact, at)]
        for fact in closed:
            fact.valid_to, fact.updated_at = at, timezone.now()
        Memory.objects.bulk_update(closed, ["valid_to", "updated_at"])
        audit_each(scope, "memory.updated", [fact.pk for fact in closed])
        outdate_episodes(closed, {})


def _join_lineage(row: Memory, older: Memory | None) -> None:
    """Put `row` in the lineage of the fact that it supersedes."""
    if older is None or older.kind != Kind.FACT or older.person_id != row.person_id:
        raise NotFound("The fact to supersede is gone, or has another owner.", code="source_gone")
    if older.key or not row.key:
        row.lineage, row.key = older.lineage, older.key
    else:
        Memory.objects.filter(lineage=older.lineage).update(lineage=row.lineage, key=row.key)


def is_valid_at(fact: Memory, at: datetime) -> bool:
    return fact.occurred_at <= at and (fact.valid_to is None or at < fact.valid_to)


def _identity(fact: Memory) -> tuple[UUID | None, str]:
    """Stored fingerprints cannot change, and alone they would take ".5 ml" for "5 ml"."""
    return fact.fingerprint, wording(fact.content)


class _Timelines:
    """Places new facts among those that are known, in memory, so that a batch takes few queries."""

    def __init__(self, known: Iterable[Memory]) -> None:
        self.by_lineage: dict[UUID | None, list[Memory]] = defaultdict(list)
        self.by_words: dict[tuple[UUID | None, str], list[Memory]] = defaultdict(list)
        self.changed: dict[UUID, Memory] = {}
        for fact in known:
            self._add(fact)

    def place(self, new: Memory) -> WriteResult:
        at, alone, words = new.occurred_at, new.lineage == new.pk, _identity(new)
        # A fact that is tied to no other is a repeat of any that has its words.
        versions = self.by_words[words] if alone else self.by_lineage[new.lineage]
        before = next((fact for fact in versions if is_valid_at(fact, at)), None)
        later = [fact for fact in versions if at < fact.occurred_at != fact.valid_to]
        after = min(later, key=lambda fact: fact.occurred_at, default=None)
        if before and _identity(before) == words:
            return self._reuse(before, new)
        if alone and after and len(self.by_lineage[after.lineage]) > 1:
            # Moving its start would overlap versions that were not read.
            return self._reuse(after, new)
        end = before.valid_to if before else after.occurred_at if after else None
        if before:
            self.change(before, valid_to=at)
        if after and _identity(after) == words and end == after.occurred_at:
            if not alone or after.lineage == after.pk:
                self.change(after, occurred_at=at)  # It was true earlier than we knew.
            return self._reuse(after, new)
        if not alone and (loose := self._unkeyed_duplicate(new)):
            self.change(loose, lineage=new.lineage, key=new.key, valid_to=end)
            self.change(loose, occurred_at=at if versions else min(at, loose.occurred_at))
            self.by_lineage[new.lineage].append(loose)
            return self._reuse(loose, new)
        new.valid_to = end
        self._add(new)
        return WriteResult(new, True)

    def _unkeyed_duplicate(self, new: Memory) -> Memory | None:
        """A fact with the same text, written earlier with no key and never superseded."""
        twins = self.by_words[_identity(new)]
        return next((f for f in twins if f.lineage == f.pk != new.lineage and not f.valid_to), None)

    def _reuse(self, known: Memory, new: Memory) -> WriteResult:
        if known.hidden == Hidden.ARCHIVED:
            self.change(known, hidden="")
        if known.origin in GENERATED_ORIGINS and new.origin == Origin.STATED:
            self.change(known, origin=Origin.STATED)
        return WriteResult(known, False)

    def _add(self, fact: Memory) -> None:
        self.by_lineage[fact.lineage].append(fact)
        self.by_words[_identity(fact)].append(fact)

    def change(self, fact: Memory, **fields: object) -> None:
        for name, value in {**fields, "updated_at": timezone.now()}.items():
            setattr(fact, name, value)
        self.changed[fact.pk] = fact
