"""What a reviewer sees beside a skill: where it came from, and what it would replace."""

from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from django.db.models import Q

from memory.models import Hidden, Kind, Memory, SkillVersion

MAX_SOURCES = 40


@dataclass(frozen=True)
class Thread:
    conversation_id: UUID | None
    episodes: list[Memory]


def evidence_of(skill: SkillVersion) -> tuple[list[Thread], int]:
    """Its newest sources by thread, each with the rest of its turn, and how many are left out."""
    kept = Memory.objects.filter(tenant=skill.tenant_id).exclude(hidden=Hidden.FORGOTTEN)
    sources = kept.filter(uses__memory=skill.pk).order_by("-occurred_at")
    newest = dict(sources.values_list("pk", "run_id")[:MAX_SOURCES])
    turns = Q(run_id__in=[run for run in newest.values() if run], kind=Kind.EPISODE)
    rows = kept.filter(Q(pk__in=list(newest)) | turns).select_related("person")
    ordered = rows.order_by("thread", "person", "occurred_at", "sequence")
    groups = [list(group) for _, group in groupby(ordered, lambda m: (m.thread, m.person_id))]
    groups.sort(key=lambda group: group[0].occurred_at, reverse=True)
    threads = [Thread(conversation_of(group[0]), group) for group in groups]
    return threads, sources.count() - len(newest)


def conversation_of(memory: Memory) -> UUID | None:
    """Only a turn gives an episode a run. Any other thread is its writer's own name for it."""
    try:
        return UUID(memory.thread) if memory.run_id else None
    except ValueError:
        return None


def lines_of(skill: SkillVersion) -> list[str]:
    # Steps have no numbers here, or one new step would mark all that follow it.
    return [
        f"Name: {skill.name}",
        f"Purpose: {skill.description}",
        *(f"Step: {step}" for step in skill.steps),
        f"Tools: {', '.join(skill.tools) or 'none'}",
        f"First tool: {skill.first_tool or 'any'}",
        *(f"Call {before} before {after}" for before, after in skill.preconditions),
    ]
