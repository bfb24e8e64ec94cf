"""Applies proposals. It is consolidation's only writer, and journals each change for undo."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q

from memory.consolidation.proposals import (
    AddSource,
    Connect,
    Create,
    Drop,
    MemoryRef,
    Proposal,
    Step,
    Together,
    Update,
)
from memory.consolidation.validation import check_step, is_fresh, refs_of
from memory.index.embedding import Embedder
from memory.index.writer import IndexBatch
from memory.models import Action, Change, Link, Memory, Origin, Report, Source
from memory.store.facts import Fact
from memory.store.journal import EDITABLE_FIELDS, edit_digest, serialize_fields
from memory.store.links import links_touching, normalize_relation
from memory.store.superseded import dependent_answers
from memory.store.writes import (
    clean_name,
    validate_content,
    validate_importance,
    validate_metadata,
)
from tenants.db import fetch
from tenants.scope import Scope

VALIDATORS: dict[str, Callable[[Any], Any]] = {
    "content": validate_content,
    "importance": validate_importance,
    "metadata": validate_metadata,
    "label": lambda label: clean_name(label, name="label", limit=100),
    "key": lambda key: clean_name(key, name="key"),
}
JOURNALED_FIELDS = ("layer", "kind", "content", "label", "importance", "metadata")


class Applier:
    """One batch of a phase's proposals. It is made outside a transaction, as it embeds.

    Attributes:
        stale: How many proposals were passed over, because a row had changed or gone.
    """

    def __init__(
        self, scope: Scope, proposals: Sequence[Proposal], embedder: Embedder | None = None
    ) -> None:
        self.scope = scope
        self.groups = [each.steps if isinstance(each, Together) else [each] for each in proposals]
        self.stale = 0
        self.entries: list[Change] = []
        self.rows: dict[UUID, Memory] = {}
        steps = [step for group in self.groups for step in group]
        self.made = {
            step: replace(step.draft, origin=Origin.DERIVED).build(scope)
            for step in steps
            if isinstance(step, Create)
        }
        worded = list(self.made.values())
        for step in steps:
            if isinstance(step, Update) and "content" in step.fields:
                worded.append(copy(step.memory))
                worded[-1].content = validate_content(step.fields["content"])
        self.indexing = IndexBatch(scope, worded, embedder) if worded else None

    def write(self, report: Report, phase: str, now: datetime) -> list[Change]:
        """Call it under the tenant's lock. It gives the journal's entries, unsaved."""
        self.report, self.phase = report, phase
        named = [end for group in self.groups for step in group for end in refs_of(step)]
        ids = {self._id(end) for end in named if not isinstance(end, Create)}
        self.rows = Memory.objects.in_bulk(ids)
        groups = self._fresh_groups()
        steps = [step for group in groups for step in group]
        for step in steps:
            check_step(step, [self._row(end) for end in refs_of(step)], now)
        self._update(groups)
        cited = self._create([step for step in steps if isinstance(step, Create)])
        self._add_sources([*cited, *(step for step in steps if isinstance(step, AddSource))])
        self._link([step for step in steps if isinstance(step, Connect)])
        self._drop([step for step in steps if isinstance(step, Drop)])
        return self.entries

    def _fresh_groups(self) -> list[Sequence[Step]]:
        """Drop stale groups, and those that need a memory which a stale one would create."""
        groups = [g for g in self.groups if all(is_fresh(step, self.rows) for step in g)]
        while True:
            made = {step for group in groups for step in group if isinstance(step, Create)}
            whole = [
                group
                for group in groups
                if all(e in made for step in group for e in refs_of(step) if isinstance(e, Create))
            ]
            if len(whole) == len(groups):
                self.stale = len(self.groups) - len(groups)
                return groups
            groups = whole

    def _update(self, groups: Sequence[Sequence[Step]]) -> None:
        changed: dict[frozenset[str], list[Memory]] = defaultdict(list)
        for group in groups:
            for step in (step for step in group if isinstance(step, Update)):
                row = self._row(step.memory)
                before = serialize_fields(row, step.fields)
                for name, value in step.fields.items():
                    setattr(row, name, VALIDATORS[name](value) if name in VALIDATORS else value)
                if entry := self._journal_update(row, before, step.reason):
                    changed[frozenset(entry.after)].append(row)
                    subjects = {self._id(next(refs_of(other))) for other in group}
                    if "content" in entry.after:  # Its new words may quote its new sources.
                        added = (s for each in groups for s in each if isinstance(s, AddSource))
                        subjects |= {
                            self._id(s.evidence) for s in added if self._row(s.memory) == row
                        }
                    entry.rests_on = list(subjects - {row.pk}) or None
        for fields, rows in changed.items():
            _update_fields(rows, sorted(fields))
            if self.indexing and "content" in fields:
                self.indexing.save(rows)

    def _create(self, steps: Sequence[Create]) -> list[AddSource]:
        """It gives the sources to add to memories that turn out to be known."""
        known, created, sources = [], [], set()
        for kind in dict.fromkeys(type(step.draft) for step in steps):
            alike = [step for step in steps if type(step.draft) is kind]
            near = {
                row.pk: serialize_fields(row, EDITABLE_FIELDS) for row in self._affected_rows(alike)
            }
            batch = [(replace(s.draft, origin=Origin.DERIVED), self.made[s]) for s in alike]
            for step, written in zip(alike, kind.save_all(self.scope, batch), strict=True):
                row = self.made[step] = written.memory
                cited = list(dict.fromkeys(step.draft.sources))
                if not written.created:
                    known += [AddSource(step, source, reason=step.reason) for source in cited]
                    continue
                created.append(row)
                sources |= {(row.pk, source) for source in cited}
                entry = self._journal(Action.CREATE, step.reason, row, seal=edit_digest(row))
                entry.after = serialize_fields(row, JOURNALED_FIELDS) | {
                    "sources": [str(pk) for pk in cited]
                }
                # A real one's entry goes when forgetting deletes the memory itself.
                entry.rests_on = cited if self.report.dry_run else None
            for row in Memory.objects.filter(pk__in=near).order_by("sequence"):
                self._journal_update(row, near[row.pk], "A new memory repeats or supersedes it.")
        self._save_sources(sources)
        if self.indexing:
            self.indexing.save(created)
        return known

    def _affected_rows(self, steps: Sequence[Create]) -> list[Memory]:
        """The rows that saving these may revive, close or outdate."""
        rows = [self.made[step] for step in steps]
        facts = [step.draft for step in steps if isinstance(step.draft, Fact)]
        older = Memory.objects.filter(pk__in=[fact.supersedes for fact in facts if fact.supersedes])
        lineages = [*(row.lineage for row in rows), *older.values_list("lineage", flat=True)]
        prints = [row.fingerprint for row in rows]
        near = list(Memory.objects.filter(Q(fingerprint__in=prints) | Q(lineage__in=lineages)))
        if facts:
            told = Source.objects.filter(memory__in=near).values_list("evidence", flat=True)
            near += Memory.objects.filter(pk__in=[*told, *(s for f in facts for s in f.sources)])
            near += dependent_answers(near)
        return near

    def _add_sources(self, steps: Sequence[AddSource]) -> None:
        saved = Source.objects.filter(memory__in={self._id(step.memory) for step in steps})
        known = set(saved.values_list("memory", "evidence"))
        new = set()
        for step in steps:
            memory, evidence = self._row(step.memory), self._row(step.evidence)
            pair = (memory.pk, evidence.pk)
            if memory != evidence and pair not in known and pair not in new:
                new.add(pair)
                self._journal(Action.SOURCE, step.reason, memory, evidence)
        self._save_sources(new)

    def _save_sources(self, pairs: set[tuple[UUID, UUID]]) -> None:
        Source.objects.bulk_create(
            Source(tenant_id=self.scope.tenant_id, memory_id=memory, evidence_id=evidence)
            for memory, evidence in pairs
        )

    def _link(self, steps: Sequence[Connect]) -> None:
        saved = Link.objects.filter(source__in={self._id(step.source) for step in steps})
        known: set[object] = set(saved.values_list("source", "target", "relation", "fact"))
        relations = {
            typed: normalize_relation(typed) for typed in {step.relation for step in steps}
        }
        links = []
        for step in steps:
            source, target, *facts = (self._row(end) for end in refs_of(step))
            fact_id = facts[0].pk if facts else None
            key = (source.pk, target.pk, relations[step.relation], fact_id)
            if source != target and key not in known:
                known.add(key)
                entry = self._journal(Action.LINK, step.reason, source, target, *facts)
                link = Link(
                    tenant_id=self.scope.tenant_id,
                    person_id=entry.person_id,
                    source_id=source.pk,
                    target_id=target.pk,
                    relation=relations[step.relation],
                    weight=step.weight,
                    fact_id=fact_id,
                    origin=Origin.DERIVED,
                )
                entry.after = serialize_fields(link, ("id", "relation", "weight"))
                if fact_id and fact_id not in (source.pk, target.pk):
                    entry.rests_on = [fact_id]
                links.append(link)
        Link.objects.bulk_create(links)

    def _drop(self, steps: Sequence[Drop]) -> None:
        entries = {}
        for step in steps:
            note = self._row(step.memory)
            entry = entries[note.pk] = self._journal(Action.DROP, step.reason, note, rests_on=[])
            entry.before = serialize_fields(note) | {"links": [], "sources": []}
        ids = list(entries)
        for link in links_touching(ids).order_by("created_at"):
            for pk in entries.keys() & {link.source_id, link.target_id, link.fact_id}:
                entries[pk].before["links"].append(serialize_fields(link))
        for source in Source.objects.filter(Q(memory__in=ids) | Q(evidence__in=ids)).order_by("pk"):
            for pk in entries.keys() & {source.memory_id, source.evidence_id}:
                entries[pk].before["sources"].append(serialize_fields(source))
            if entry_of_note := entries.get(source.memory_id):
                entry_of_note.rests_on = [*(entry_of_note.rests_on or ()), source.evidence_id]
        Memory.objects.filter(pk__in=ids).delete()

    def _journal_update(self, row: Memory, before: dict[str, Any], reason: str) -> Change | None:
        after = {
            name: new for name, new in serialize_fields(row, before).items() if new != before[name]
        }
        if not after:
            return None
        before = {name: before[name] for name in after}
        return self._journal(
            Action.UPDATE, reason, row, before=before, after=after, seal=edit_digest(row)
        )

    def _journal(self, action: Action, reason: str, *ends: Memory, **fields: Any) -> Change:
        entry = Change(
            tenant_id=self.scope.tenant_id,
            report_id=self.report.pk,
            phase=self.phase,
            person_id=next((end.person_id for end in ends if end.person_id), None),
            action=action,
            reason=reason[:200],
            memory_id=ends[0].pk,
            other_id=ends[1].pk if ends[1:] else None,
            **fields,
        )
        self.entries.append(entry)
        return entry

    def _id(self, end: MemoryRef) -> UUID:
        return (
            end
            if isinstance(end, UUID)
            else (self.made[end] if isinstance(end, Create) else end).pk
        )

    def _row(self, end: MemoryRef) -> Memory:
        return self.made[end] if isinstance(end, Create) else self.rows[self._id(end)]


def _update_fields(rows: Sequence[Memory], fields: Sequence[str]) -> None:
    """`bulk_update` builds an expression for each value, and is many times slower."""
    columns = ", ".join(f'"{name}" = given."{name}"' for name in fields)
    fetch(
        f"""UPDATE memory_memory SET {columns}
        FROM jsonb_populate_recordset(NULL::memory_memory, %(rows)s::jsonb) given
        WHERE memory_memory.id = given.id RETURNING 1""",
        rows=json.dumps([serialize_fields(row, ["id", *fields]) for row in rows]),
    )
