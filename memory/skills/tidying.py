"""Deletes skills, and sets aside those that repeat another."""

from collections.abc import Hashable
from dataclasses import replace
from uuid import UUID

from memory.models import ReviewStatus, SkillVersion
from memory.skills import find_skill, reject_skill, skills_of
from memory.store.deletion import forget
from memory.text.equivalence import read
from tenants.audit import lock_tenant
from tenants.errors import Forbidden
from tenants.scope import Scope, scoped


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
            first = kept.setdefault(_meaning(skill), skill)
            # A draft that only renames its own skill is an edit, and waits for review.
            if first.family != skill.family:
                duplicates[skill.pk] = first.pk
                if not dry_run:
                    reject_skill(scope, memory_id=skill.pk, reason=f"It repeats {first.pk}.")
    return duplicates


def _precedence(skill: SkillVersion) -> tuple[bool, bool, int, int]:
    is_draft = skill.status == ReviewStatus.DRAFT
    return not skill.in_use, is_draft, -skill.uses, skill.memory.sequence


def _meaning(skill: SkillVersion) -> Hashable:
    """The same tools are not enough: a morning brief and a weekly report may share them."""
    return (
        skill.memory.person_id,
        tuple(read(text).gist for text in (skill.description, *skill.steps)),
        tuple(skill.tools),
        skill.first_tool,
        frozenset(map(tuple, skill.preconditions)),
    )
