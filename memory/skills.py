"""Skills, or procedural memory: drafting, matching, review and deduplication.

Only a version that is approved and enabled is ever recalled.
"""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import Any, Self
from uuid import UUID

from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from memory.index.embedding import Embedder
from memory.index.similarity import max_similarity
from memory.models import Hidden, Kind, Layer, Memory, Origin, ReviewStatus, SkillVersion
from memory.models.memory import GENERATED_ORIGINS
from memory.recall.search import recall
from memory.store.deletion import forget
from memory.store.facts import fingerprint
from memory.store.queries import accessible_memories, visible_q
from memory.store.writes import Draft, WriteResult, clean_name, write_memory
from memory.text.equivalence import sentence_keys
from tenants.audit import audit, lock_tenant
from tenants.errors import Conflict, Forbidden, Invalid, NotFound
from tenants.prepared import prepared
from tenants.scope import Scope, scoped

LIST_LIMIT = 50
TEXT_LIMIT = 8000  # A prompt carries a skill whole.

MIN_SIMILARITY = 0.6  # A question this like a sentence of a description is what the skill is for.
MAX_COMPARED = 100
TOOL_NAME = re.compile(r"[\w.-]{1,128}", re.ASCII)

_tool_sources: list[Callable[[Scope], Collection[str]]] = []


@dataclass(frozen=True, kw_only=True)
class Skill(Draft):
    """It is written as a draft, and its `sources` are its evidence.

    A derived or extracted skill whose pattern is known, even as rejected, gives the known one.

    Attributes:
        tools: Those that it calls, in order. They are its pattern; with none, its words are.
        preconditions: Pairs of tools, of which the first must be called before the second.
        revises: The skill of which this is a new version.
    """

    name: str = ""
    steps: Sequence[str] = ()
    tools: Sequence[str] = ()
    first_tool: str = ""
    preconditions: Sequence[tuple[str, str]] = ()
    revises: UUID | None = None

    layer, kind = Layer.PROCEDURAL, Kind.SKILL

    def build(self, scope: Scope) -> Memory:
        row = super().build(scope)
        for name in ("steps", "tools", "preconditions"):
            items = getattr(self, name)
            if isinstance(items, str) or len(items) > LIST_LIMIT:
                raise Invalid(f"A skill's {name} are a list of at most {LIST_LIMIT}.")
        skill = row.skill = SkillVersion(
            tenant_id=scope.tenant_id,
            family=row.pk,
            name=clean_name(self.name, name="name"),
            description=row.content,
            steps=[clean_name(s, name="step", limit=1000) for s in self.steps if s.strip()],
            tools=[_validate_tool(name) for name in self.tools],
            first_tool=_validate_tool(self.first_tool) if self.first_tool else "",
            preconditions=_validate_preconditions(self.preconditions, self.first_tool),
        )
        row.content, row.hidden = _full_text(skill), Hidden.INACTIVE
        if len(row.content) > TEXT_LIMIT:
            raise Invalid(
                f"The skill has {len(row.content):,} characters. The limit is {TEXT_LIMIT:,}."
            )
        pattern = " > ".join(skill.tools) or row.content
        skill.signature = fingerprint(row, pattern, of="skill")
        return row

    @classmethod
    def save_all(cls, scope: Scope, batch: Sequence[tuple[Self, Memory]]) -> list[WriteResult]:
        versions = SkillVersion.objects.filter(tenant=scope.tenant_id).select_related("memory")
        written = []
        for draft, row in batch:
            skill, known = row.skill, None
            if draft.revises:
                skill.family = find_skill(scope, draft.revises).family
                family = versions.filter(family=skill.family)
                if family.first().memory.person_id != row.person_id:  # type: ignore[union-attr]
                    raise Invalid("A skill's new version has the same owner as the old one.")
                skill.version = family.aggregate(last=Max("version"))["last"] + 1
                known = family.filter(
                    status=ReviewStatus.DRAFT,
                    memory__content=row.content,
                    memory__label=row.label,
                    memory__importance=row.importance,
                    memory__metadata=row.metadata,
                    tools=skill.tools,
                    first_tool=skill.first_tool,
                ).first()
            elif draft.origin in GENERATED_ORIGINS:
                known = versions.filter(signature=skill.signature).order_by("version").last()
            if known is None:
                Memory.objects.bulk_create([row])
                skill.save(force_insert=True)
            written.append(WriteResult(known.memory if known else row, known is None))
        return written


def set_tool_source(names_for: Callable[[Scope], Collection[str]]) -> None:
    """Say where the names of a tenant's tools come from."""
    _tool_sources[:] = [names_for]


def unknown_tools(scope: Scope, skill: SkillVersion) -> str:
    """A sentence on the tools that it names and the tenant's agent lacks, or nothing."""
    named = {*skill.tools, skill.first_tool, *chain(*skill.preconditions)} - {""}
    real = sorted(_tool_sources[0](scope) if named and _tool_sources else named)
    if not (unknown := sorted(named.difference(real))):
        return ""
    near = "".join(f" Did you mean {x}?" for x in get_close_matches(unknown[0], real, 1))
    return f"There is no tool {', '.join(unknown)}.{near} The tools are: {', '.join(real)}."


def require_real_tools(scope: Scope, skill: SkillVersion) -> None:
    if fault := unknown_tools(scope, skill):
        raise Invalid(fault, code="unknown_tool")


def skills_of(scope: Scope) -> QuerySet[Memory]:
    return accessible_memories(scope).filter(kind=Kind.SKILL).select_related("skill")


def find_skill(scope: Scope, memory_id: UUID) -> SkillVersion:
    with scoped(scope):
        memory = skills_of(scope).filter(pk=memory_id).first()
    if memory is None:
        raise NotFound("There is no such skill.")
    return memory.skill


def matching_skills(
    scope: Scope, query: str, limit: int = 2, *, embedder: Embedder | None = None
) -> list[Memory]:
    """Skills in use that match the query, best first, each with its `skill` loaded."""
    if not (most_used := skills_in_use(scope)):
        return []
    similarities = max_similarity(query, [each.skill.description for each in most_used])
    ranked = sorted(zip(similarities, most_used, strict=True), key=lambda pair: -pair[0])
    found = recall(
        scope, query, limit=limit, layers=[Layer.PROCEDURAL], relevant_only=True, embedder=embedder
    )
    close = [memory.pk for score, memory in ranked if score >= MIN_SIMILARITY]
    ids = list(dict.fromkeys([*close, *(result.memory.pk for result in found)]))[:limit]
    with scoped(scope):
        by_id = _in_use(scope).in_bulk(ids)
    return [by_id[pk] for pk in ids if pk in by_id]


def skills_in_use(scope: Scope) -> list[Memory]:
    """The most used first, each with its `skill` loaded."""
    with scoped(scope, savepoint=False):
        return _most_used(scope)


def _in_use(scope: Scope) -> QuerySet[Memory]:
    approved = skills_of(scope).filter(skill__status=ReviewStatus.APPROVED, skill__enabled=True)
    return approved.filter(visible_q(scope), layer=Layer.PROCEDURAL)


@prepared
def _most_used(scope: Scope) -> QuerySet[Memory]:
    return _in_use(scope).order_by("-skill__uses", "created_at")[:MAX_COMPARED]


def count_uses(scope: Scope, *, memory_ids: Collection[UUID]) -> None:
    with scoped(scope):
        lock_tenant(scope)
        SkillVersion.objects.filter(tenant=scope.tenant_id, pk__in=memory_ids).update(
            uses=F("uses") + 1
        )


def edit_skill(
    scope: Scope, *, memory_id: UUID, embedder: Embedder | None = None, **changes: Any
) -> Memory:
    """A new draft, with these fields of `Skill` changed. An approved version stays in use."""
    old = find_skill(scope, memory_id)
    with scoped(scope):
        evidence = old.memory.sources.exclude(evidence__hidden=Hidden.FORGOTTEN)
        sources = list(evidence.values_list("evidence", flat=True))
    draft = Skill(
        old.description,
        name=old.name,
        steps=old.steps,
        tools=old.tools,
        first_tool=old.first_tool,
        preconditions=old.preconditions,
        label=old.memory.label,
        importance=old.memory.importance,
        metadata=old.memory.metadata,
        shared=old.memory.person_id is None,
        person_id=old.memory.person_id,
        origin=Origin.EDITED,
        sources=sources,
        revises=memory_id,
    )
    draft = replace(draft, **changes)
    require_real_tools(scope, draft.build(scope).skill)
    return write_memory(scope, draft, embedder=embedder).memory


def approve_skill(scope: Scope, *, memory_id: UUID) -> Memory:
    """Put this version in use, and retire the one that was and any earlier draft.

    A rejection can be overturned.
    """
    if scope.is_admin:  # Before the lock, since an MCP server may have to be asked.
        require_real_tools(scope, find_skill(replace(scope, person_id=None), memory_id))
    with scoped(scope):
        skill = _lock_for_review(scope, memory_id)
        if skill.status == ReviewStatus.RETIRED:
            raise Conflict("Another version has replaced this one. Edit it to make a new draft.")
        if skill.status != ReviewStatus.APPROVED:
            outdated = Q(status=ReviewStatus.DRAFT, version__lt=skill.version)
            family = SkillVersion.objects.filter(family=skill.family)
            for old in family.filter(Q(status=ReviewStatus.APPROVED) | outdated):
                # A skill that was switched off must not come on because its words changed.
                old.status, skill.enabled = ReviewStatus.RETIRED, skill.enabled and old.enabled
                _save(scope, old, "skill.retired")
            _review(scope, skill, ReviewStatus.APPROVED)
    return skill.memory


def reject_skill(scope: Scope, *, memory_id: UUID, reason: str = "") -> Memory:
    """Refuse a draft, or withdraw an approval."""
    reason = clean_name(reason, name="reason", limit=1000)
    with scoped(scope):
        skill = _lock_for_review(scope, memory_id)
        if skill.status == ReviewStatus.RETIRED:
            raise Conflict("Another version has replaced this one, so it is not in use.")
        if skill.status != ReviewStatus.REJECTED:
            _review(scope, skill, ReviewStatus.REJECTED, reason)
    return skill.memory


def toggle_skill(scope: Scope, *, memory_id: UUID, enabled: bool | None = None) -> Memory:
    """Switch it on or off, or with no `enabled` to the opposite. This approves nothing."""
    with scoped(scope):
        skill = _lock_for_review(scope, memory_id)
        if skill.status == ReviewStatus.RETIRED:
            raise Conflict("Another version has replaced this one, so it is not in use.")
        if enabled != skill.enabled:
            skill.enabled = not skill.enabled
            _save(scope, skill, "skill.enabled" if skill.enabled else "skill.disabled")
    return skill.memory


def delete_skill(scope: Scope, *, memory_id: UUID, all_versions: bool = False) -> None:
    with scoped(scope):
        lock_tenant(scope)
        family = skills_of(scope).filter(skill__family=find_skill(scope, memory_id).family)
        ids = list(family.values_list("pk", flat=True)) if all_versions else [memory_id]
        forget(scope, memory_ids=ids)


def deduplicate_skills(scope: Scope, *, dry_run: bool = False) -> dict[UUID, UUID]:
    """Reject each skill that repeats another of its owner's, so approving it brings it back.

    It gives the id of each, with that of the one which stays.
    """
    if not scope.is_admin:
        raise Forbidden("Only an admin can deduplicate skills.")
    everyones = skills_of(replace(scope, person_id=None))
    live = everyones.filter(skill__status__in=[ReviewStatus.DRAFT, ReviewStatus.APPROVED])
    kept: dict[Hashable, SkillVersion] = {}
    duplicates = {}
    with scoped(scope):
        lock_tenant(scope)
        for skill in sorted((memory.skill for memory in live), key=_precedence):
            first = kept.setdefault(_duplicate_key(skill), skill)
            # A draft that only renames its own skill is an edit, and waits for review.
            if first.family != skill.family:
                duplicates[skill.pk] = first.pk
                if not dry_run:
                    reject_skill(scope, memory_id=skill.pk, reason=f"It repeats {first.pk}.")
    return duplicates


def _lock_for_review(scope: Scope, memory_id: UUID) -> SkillVersion:
    if not scope.is_admin:
        raise Forbidden("Only an admin can review a skill.")
    lock_tenant(scope)
    # An admin reviews everyone's skills, also when signed in as a person.
    return find_skill(replace(scope, person_id=None), memory_id)


def _review(scope: Scope, skill: SkillVersion, status: ReviewStatus, reason: str = "") -> None:
    skill.mark_reviewed(scope, status, reason)
    _save(scope, skill, f"skill.{status}")


def _save(scope: Scope, skill: SkillVersion, action: str) -> None:
    skill.save()
    skill.memory.hidden = "" if skill.in_use else Hidden.INACTIVE
    skill.memory.updated_at = timezone.now()
    skill.memory.save(update_fields=["hidden", "updated_at"])
    audit(scope, action, skill.pk)


def _full_text(skill: SkillVersion) -> str:
    lines = [f"{skill.name}: {skill.description}" if skill.name else skill.description]
    lines += [f"{number}. {step}" for number, step in enumerate(skill.steps, 1)]
    lines += [f"Call {before} before {after}." for before, after in skill.preconditions]
    return "\n".join(lines)


def _validate_tool(name: str) -> str:
    if not TOOL_NAME.fullmatch(name):
        raise Invalid(f"{name[:130]!r} is not the name of a tool.")
    return name


def _validate_preconditions(pairs: Sequence[tuple[str, str]], first_tool: str) -> list[list[str]]:
    order: TopologicalSorter[str] = TopologicalSorter()
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2:
            raise Invalid("A precondition is a pair of tools: the one before, and the one after.")
        order.add(_validate_tool(pair[1]), _validate_tool(pair[0]))
        if pair[1] == first_tool:
            raise Invalid(f"{first_tool} cannot be the first tool and come after {pair[0]}.")
    try:
        order.prepare()
    except CycleError as error:
        raise Invalid(f"The preconditions go in a circle: {', '.join(error.args[1])}.") from error
    return [list(pair) for pair in pairs]


def _precedence(skill: SkillVersion) -> tuple[bool, bool, int, int]:
    is_draft = skill.status == ReviewStatus.DRAFT
    return not skill.in_use, is_draft, -skill.uses, skill.memory.sequence


def _duplicate_key(skill: SkillVersion) -> Hashable:
    """What duplicates share. Tools are not enough: a morning brief and a weekly report may too."""
    return (
        skill.memory.person_id,
        tuple(sentence_keys(text).gist for text in (skill.description, *skill.steps)),
        tuple(skill.tools),
        skill.first_tool,
        frozenset(map(tuple, skill.preconditions)),
    )
