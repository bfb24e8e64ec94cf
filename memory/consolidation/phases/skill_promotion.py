"""Drafts shared skills from repeated sequences of tool calls. It reads nobody's words."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple
from uuid import UUID

from django.db.models import Max, QuerySet
from pydantic import BaseModel, Field

from memory.completer import CompletionError
from memory.consolidation.model_calls import ask_model, require_grounded, validate_reply
from memory.consolidation.phase import Batches, Context, Skip
from memory.consolidation.proposals import Create
from memory.models import Kind, Memory, Origin, ReviewStatus, SkillVersion
from memory.skills import TOOL_NAME, Skill
from memory.store.episodes import USER
from tenants.scope import scoped

MEMORY_TOOLS = frozenset({"remember", "forget", "set_reminder", "hydrate_context"})
MAX_PATTERN_LENGTH = 5
MAX_GAP = timedelta(minutes=30)  # After it, the person has moved on.

Pattern = tuple[str, ...]

MAX_CONSIDERED, MAX_SHOWN, MAX_CITED = 20, 50, 10
DRAFT_TASK = (
    "`routines` lists orders in which an assistant called its `tools`, and how often. Report each "
    "order of 2 to 5 tools that makes up one task, also where other calls came between. Give it a "
    "short name, and say in a sentence when to use it, in the words of the tools' descriptions."
)
CRITIC_TASK = (
    "This is a draft of a procedure that an assistant would follow whenever a request matches it. "
    "Accept it only if its steps serve one task, in a sensible order, and change nothing unasked."
)


class Call(NamedTuple):
    tool: str
    episode: UUID
    sequence: int
    run_id: UUID | None


Routine = list[Call]


class Suggestion(BaseModel):
    tools: list[str]
    name: str
    description: str = Field(description="When to use it")


class Suggestions(BaseModel):
    skills: list[Suggestion]


class Verdict(BaseModel):
    accept: bool


def procedural_promotion(
    context: Context,
    *,
    repeats: int = 3,
    days: float = 30,
    most_waiting: int = 5,
    critic: bool = False,
    tools: Mapping[str, str] | None = None,
    writing: Collection[str] = (),
    questions: Mapping[str, str] | None = None,
) -> Batches:
    """Draft a skill for each new sequence of tools that was called `repeats` times.

    Args:
        critic: A model, if there is one, screens each draft before an operator sees it.
        tools: The domain's, each with its description. No other is made part of a skill.
        writing: Those that change something. A skill never forces or requires one.
        questions: The domain's own example of a question for each tool. Turns are matched to it.
    """
    since, seen = context.now - timedelta(days), context.seen()
    episodes = context.active.filter(kind=Kind.EPISODE, occurred_at__gte=since).exclude(tools=[])
    skills = SkillVersion.objects.filter(tenant=context.scope.tenant_id, memory__person=None)
    with scoped(context.scope):
        last = episodes.filter(sequence__gt=seen).aggregate(last=Max("sequence"))["last"]
        if last is None:
            return
        waiting = skills.filter(status=ReviewStatus.DRAFT, memory__origin=Origin.DERIVED).count()
        if waiting >= most_waiting:
            raise Skip(f"{waiting} drafts are waiting for review.")
        episodes = episodes.filter(sequence__lte=last)
        routines = _find_routines(episodes, tools)
        known = [set(each) for each in skills.values_list("tools", flat=True)]
    described = {
        name: " ".join(t.split("\n\n")[0].split())[:300] for name, t in (tools or {}).items()
    }
    found = _contiguous_patterns(routines)
    is_new = any(routine[-1].sequence > seen for routine in routines)
    asks = context.completer and is_new and sum(map(len, routines)) >= 2 * repeats
    suggested = _ask_for_suggestions(context, routines, described) if asks else {}
    found = {pattern: _occurrences(pattern, routines) for pattern in suggested} | found
    considered = 0
    for pattern, times in sorted(found.items(), key=lambda each: (-len(each[0]), -len(each[1]))):
        if len(times) < repeats or max(time[-1].sequence for time in times) <= seen:
            continue
        # A part of a known pattern, or its tools in another order, is nothing new.
        if any(each >= set(pattern) for each in known) or not all(
            map(TOOL_NAME.fullmatch, pattern)
        ):
            continue
        if waiting >= most_waiting:
            return  # The episodes stay unseen, so this pattern gets its turn after a review.
        if (considered := considered + 1) > MAX_CONSIDERED:
            break
        known.append(set(pattern))
        draft = _draft(pattern, described, writing)
        if words := suggested.get(pattern):
            draft = replace(draft, name=words.name, content=words.description)
        if question := (questions or {}).get(pattern[0]):
            draft = replace(draft, content=f"{draft.content} For example: {question}")
        if not (critic and context.completer) or _is_accepted(context, draft):
            waiting += 1
            yield [_with_evidence(context, draft, times, days)]
    for _ in context.unseen(episodes.only("sequence"), size=5000):
        yield []


def _find_routines(episodes: QuerySet[Memory], allowed: Collection[str] | None) -> list[Routine]:
    """Call it in a scope. A pause, or a turn that called no tool, ends a routine."""
    routines: list[Routine] = []
    under_way: dict[object, tuple[int, datetime, Routine]] = {}
    fields = ("pk", "sequence", "run_id", "person", "thread", "position", "occurred_at", "tools")
    for pk, sequence, run_id, owner, thread, position, at, tools in (
        episodes.order_by("sequence").values_list(*fields).iterator()
    ):
        place, last_at, routine = under_way.get((owner, thread or pk), (0, at, []))
        if not routine or (position or 0) - place > 2 or at - last_at > MAX_GAP:
            routines.append(routine := [])
        for tool in tools:
            counts = tool not in MEMORY_TOOLS and (allowed is None or tool in allowed)
            if counts and (not routine or routine[-1].tool != tool):
                routine.append(Call(tool, pk, sequence, run_id))
        under_way[owner, thread or pk] = (position or 0, at, routine)
    return [routine for routine in routines if len(routine) > 1]


def _contiguous_patterns(routines: Iterable[Routine]) -> dict[Pattern, list[Routine]]:
    """Each contiguous sequence of distinct tools, with its occurrences."""
    found = defaultdict(list)
    for routine in routines:
        for start in range(len(routine)):
            for end in range(start + 2, min(start + MAX_PATTERN_LENGTH, len(routine)) + 1):
                pattern = tuple(call.tool for call in routine[start:end])
                if len(set(pattern)) == len(pattern):
                    found[pattern].append(routine[start:end])
    return dict(found)


def _occurrences(pattern: Sequence[str], routines: Iterable[Routine]) -> list[Routine]:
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


def _draft(pattern: Pattern, described: Mapping[str, str], writing: Collection[str]) -> Skill:
    """It describes its first tool alone, or a question for a later one would start it too."""
    topic = re.sub(r"^(list|get|show) ", "", re.sub(r"[_.-]+", " ", pattern[0]).strip())
    opens = "" if pattern[0] in writing else pattern[0]
    # Only a write waits for a read: someone who asks for the second report should just get it.
    checks = [(a, b) for a, b in pairwise(pattern) if b in writing and a not in writing]
    return Skill(
        f"When asked about {topic}. {described.get(pattern[0], '')}".strip(),
        name=topic.capitalize(),
        steps=[f"Call {tool}{', if asked to' * (tool in writing)}." for tool in pattern],
        tools=pattern,
        first_tool=opens,
        preconditions=checks,
    )


def _ask_for_suggestions(
    context: Context, routines: Sequence[Routine], described: Mapping[str, str]
) -> dict[Pattern, Suggestion]:
    orders = Counter(tuple(call.tool for call in routine[:20]) for routine in routines)
    common = orders.most_common(MAX_SHOWN)
    used = {tool: described.get(tool, "") for order, _ in common for tool in order}
    shown = {"tools": used, "routines": [{"tools": order, "times": n} for order, n in common]}
    skills = ask_model(context, DRAFT_TASK, shown, Suggestions).skills
    if len(skills) > MAX_CONSIDERED:
        raise CompletionError(f"The reply has more than {MAX_CONSIDERED} skills.")
    suggested = {}
    for skill in skills:
        pattern = tuple(skill.tools)
        if 2 <= len(pattern) == len(used.keys() & pattern) <= MAX_PATTERN_LENGTH:
            evidence = " ".join(f"{tool} {used[tool]}" for tool in pattern)
            skill.name = validate_reply(skill.name, 100)
            skill.description = require_grounded(validate_reply(skill.description), evidence)
            suggested[pattern] = skill
    return suggested


def _is_accepted(context: Context, draft: Skill) -> bool:
    shown = {"name": draft.name, "description": draft.content, "steps": draft.steps}
    return ask_model(context, CRITIC_TASK, shown, Verdict, purpose="critic").accept


def _with_evidence(context: Context, draft: Skill, times: Sequence[Routine], days: float) -> Create:
    calls = [call for time in times[-MAX_CITED:] for call in time]
    questions = context.active.filter(run_id__in=[call.run_id for call in calls], speaker=USER)
    with scoped(context.scope):
        cited = dict(questions.values_list("sequence", "pk"))
    cited |= {call.sequence: call.episode for call in calls}
    sources = [cited[sequence] for sequence in sorted(cited)]
    return Create(
        replace(draft, sources=sources, metadata={"repeats": len(times)}),
        reason=f"These tools were called in this order {len(times)} times in {days:g} days.",
    )
