"""What one memory inherits from another that is merged into it."""

from collections import defaultdict
from collections.abc import Mapping
from uuid import UUID

from django.db.models import Q

from memory.consolidation.phase import Context
from memory.consolidation.proposals import AddSource, Connect, Step
from memory.models import Hidden, Link, Memory, Origin, Source
from memory.store.links import MENTIONS, MERGED_INTO
from tenants.scope import scoped

REASON = "It takes over from a duplicate."


def inheritance(context: Context, heirs: Mapping[Memory, Memory]) -> dict[Memory, list[Step]]:
    """For each duplicate, the steps that give its heir its sources and links."""
    heir_of = {old.pk: heir for old, heir in heirs.items()}
    ids = list(heir_of)
    sources = Source.objects.filter(memory__in=ids).exclude(evidence__hidden=Hidden.FORGOTTEN)
    links = Link.objects.filter(Q(source__in=ids) | Q(target__in=ids) | Q(fact__in=ids))
    links = links.filter(~Q(origin=Origin.DERIVED) | Q(relation=MENTIONS) | ~Q(fact=None))
    links = links.filter(source__hidden="", target__hidden="").select_related(
        "source", "target", "fact"
    )
    steps: dict[UUID, list[Step]] = defaultdict(list)
    with scoped(context.scope):
        for pk, evidence in sources.order_by("evidence__sequence").values_list(
            "memory", "evidence"
        ):
            steps[pk].append(AddSource(heir_of[pk], evidence, reason=REASON))
        for old, heir in heirs.items():
            if not steps[old.pk] and old.person_id == heir.person_id:
                steps[old.pk].append(AddSource(heir, old, reason=REASON))
        for link in links.order_by("source__sequence", "target__sequence", "relation"):
            ends = [end for end in (link.source, link.target, link.fact) if end]
            source, target, *facts = moved = [heir_of.get(end.pk, end) for end in ends]
            # A private link must not become shared by losing its private end.
            if link.person_id in [None, *(end.person_id for end in moved)]:
                fact = facts[0] if facts else None
                steps[next(end.pk for end in ends if end.pk in heir_of)].append(
                    Connect(
                        source, target, link.relation, weight=link.weight, fact=fact, reason=REASON
                    )
                )
    return {
        old: [Connect(old, heir, MERGED_INTO, reason="It is a duplicate."), *steps[old.pk]]
        for old, heir in heirs.items()
    }
