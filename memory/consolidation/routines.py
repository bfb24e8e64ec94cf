"""The orders in which tools were called, within a turn and over the turns that follow it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from memory.models import Memory

MEMORY_TOOLS = frozenset({"remember", "forget", "set_reminder", "hydrate_context"})
LONGEST = 5
PAUSE = timedelta(minutes=30)  # After it, the person has moved on.

Pattern = tuple[str, ...]


class Call(NamedTuple):
    tool: str
    episode: UUID
    sequence: int
    run_id: UUID | None


Routine = list[Call]


def routines_in(episodes: QuerySet[Memory], allowed: Collection[str] | None) -> list[Routine]:
    """Call it in a scope. A pause, or a turn that called no tool, ends a routine."""
    routines: list[Routine] = []
    under_way: dict[object, tuple[int, datetime, Routine]] = {}
    fields = ("pk", "sequence", "run_id", "person", "thread", "position", "occurred_at", "tools")
    for pk, sequence, run_id, owner, thread, position, at, tools in (
        episodes.order_by("sequence").values_list(*fields).iterator()
    ):
        place, last_at, routine = under_way.get((owner, thread or pk), (0, at, []))
        if not routine or (position or 0) - place > 2 or at - last_at > PAUSE:
            routines.append(routine := [])
        for tool in tools:
            counts = tool not in MEMORY_TOOLS and (allowed is None or tool in allowed)
            if counts and (not routine or routine[-1].tool != tool):
                routine.append(Call(tool, pk, sequence, run_id))
        under_way[owner, thread or pk] = (position or 0, at, routine)
    return [routine for routine in routines if len(routine) > 1]


def unbroken(routines: Iterable[Routine]) -> dict[Pattern, list[Routine]]:
    """Each run of different tools, with its occurrences."""
    found = defaultdict(list)
    for routine in routines:
        for start in range(len(routine)):
            for end in range(start + 2, min(start + LONGEST, len(routine)) + 1):
                pattern = tuple(call.tool for call in routine[start:end])
                if len(set(pattern)) == len(pattern):
                    found[pattern].append(routine[start:end])
    return dict(found)


def occurrences(pattern: Sequence[str], routines: Iterable[Routine]) -> list[Routine]:
    """Where these were called in this order, whatever came between."""
    found = []
    for routine in routines:
        met: Routine = []
        for call in routine:
            if call.tool == pattern[len(met)]:
                met.append(call)
            if len(met) == len(pattern):
                found.append(met)
                met = []
    return found
