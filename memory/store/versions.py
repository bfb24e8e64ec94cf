"""Follows a fact from one of its ids to its other wordings, later values and merged duplicates."""

from collections import defaultdict
from collections.abc import Callable, Collection

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.models import Hidden, Kind, Link, Memory, Origin
from memory.store.links import MERGED_INTO
from memory.store.queries import in_period_q, reworded_q
from tenants.scope import Scope, scoped


def current_version(scope: Scope, memory: Memory) -> Memory:
    """The version that holds now in this one's place. If none does, this one's last wording."""
    if memory.kind != Kind.FACT or memory.valid_to is None:
        return memory
    with scoped(scope):
        for versions, wanted in ((with_successors, in_period_q()), (with_wordings, ~reworded_q())):
            ids = [version.pk for version in versions([memory])]
            if found := Memory.objects.filter(wanted, pk__in=ids).order_by("sequence").last():
                return found
    return memory


def with_wordings(memories: Collection[Memory]) -> list[Memory]:
    """Add what these facts were edited from and into, and what they were merged with."""

    def same_facts(memories: Collection[Memory]) -> list[Memory]:
        facts = [memory for memory in memories if memory.kind == Kind.FACT]
        versions = Memory.objects.filter(lineage__in=[fact.lineage for fact in facts])
        edits = versions.filter(Q(uses__memory__in=facts) | Q(sources__evidence__in=facts))
        merged = [fact for fact in facts if fact.hidden == Hidden.ARCHIVED]
        survivors = Memory.objects.filter(
            pk__in=_merges().filter(source__in=merged).values("target")
        )
        return [*edits, *survivors, *_duplicates(memories)]

    return _closure(memories, same_facts)


def with_successors(memories: Collection[Memory]) -> list[Memory]:
    """As `with_wordings`, and every value that has taken their place. A planned one has not."""
    found = with_wordings(memories)
    starts = defaultdict(list)
    for fact in found:
        if fact.kind == Kind.FACT and fact.valid_to:
            starts[fact.lineage].append(fact.valid_to)
    begun = Memory.objects.filter(lineage__in=starts, occurred_at__lte=timezone.now())
    later = [fact for fact in begun if fact.occurred_at >= min(starts[fact.lineage])]
    return with_wordings([*found, *later]) if later else found


def with_duplicates(memories: Collection[Memory]) -> list[Memory]:
    """Add the archived duplicates that were merged into these."""
    return _closure(memories, _duplicates)


def _duplicates(memories: Collection[Memory]) -> list[Memory]:
    merged = _merges().filter(target__in=memories).values("source")
    return list(Memory.objects.filter(hidden=Hidden.ARCHIVED, pk__in=merged))


def _merges() -> QuerySet[Link]:
    return Link.objects.filter(relation=MERGED_INTO, origin=Origin.DERIVED)


def _closure(
    memories: Collection[Memory], related: Callable[[Collection[Memory]], list[Memory]]
) -> list[Memory]:
    found = dict.fromkeys(memories)
    while memories := {each for each in related(memories) if each not in found}:
        found |= dict.fromkeys(memories)
    return list(found)
