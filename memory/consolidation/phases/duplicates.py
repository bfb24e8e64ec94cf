"""Merges one owner's duplicate facts into a survivor, which gets all their sources and links."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.consolidation.model_calls import EXCERPT_LENGTH, ask_each, batch_size, excerpt
from memory.consolidation.phase import Batches, Context, metadata_without_tags
from memory.consolidation.proposals import AddSource, Connect, Step, Together, Update
from memory.index.keys import digest, term_key
from memory.models import Hidden, Kind, Layer, Memory, Origin, Posting, Source
from memory.store.links import MENTIONS, MERGED_INTO, links_touching
from memory.text.dates.mentions import told_dates
from memory.text.equivalence import sentence_keys
from tenants.scope import scoped

REASON = "It takes over from a duplicate."

TASK = (
    "Each item has a fact and some numbered others. Answer with the number of another that says "
    "exactly the same, so that nothing is lost if only one is kept. If in doubt, do not answer."
)
Buckets = dict[int, list[UUID]]


def merge_duplicates(context: Context, *, candidates: int = 5) -> Batches:
    """A fact with a key or an end is a version in a timeline, and is never merged."""
    facts = context.active.filter(kind=Kind.FACT, key="", valid_to=None)
    # Facts are bucketed by gist and by frame, so none is compared with more than a few.
    buckets, last = _bucket_earlier(context, facts)
    for batch in context.unseen(facts.filter(sequence__lte=last), size=batch_size(context)):
        keys = {fact: _bucket_keys(fact) for fact in batch}
        wanted = {pk for pair in keys.values() for key in pair for pk in buckets[key][-candidates:]}
        with scoped(context.scope):
            rows = facts.in_bulk(wanted) | {fact.pk: fact for fact in batch}
        pairs, doubts = [], {}
        for fact, (gist, frame) in keys.items():
            same, alike = (
                [rows[pk] for pk in buckets[key][-candidates:] if pk in rows]
                for key in (gist, frame)
            )
            if twin := next(
                (f for f in same if _are_compatible(fact, f, context.scope.tenant.zone)), None
            ):
                pairs.append((twin, fact))
                continue
            if context.completer and (others := _possible_duplicates(context, fact, alike)):
                doubts[fact] = others
            buckets[gist].append(fact.pk)
            buckets[frame].append(fact.pk)
        merged_into = _choose_survivors([*pairs, *_confirm_with_model(context, doubts)])
        yield _merge_proposals(context, merged_into)
        for old, survivor in merged_into.items():
            for key in _bucket_keys(old):
                others_there = (pk for pk in buckets[key] if pk not in (old.pk, survivor.pk))
                buckets[key] = [*others_there, survivor.pk]


def transfer_steps(
    context: Context, merged_into: Mapping[Memory, Memory]
) -> dict[Memory, list[Step]]:
    """For each duplicate, the steps that give its survivor its sources and links."""
    survivor_of = {old.pk: survivor for old, survivor in merged_into.items()}
    ids = list(survivor_of)
    sources = Source.objects.filter(memory__in=ids).exclude(evidence__hidden=Hidden.FORGOTTEN)
    links = links_touching(ids)
    links = links.filter(~Q(origin=Origin.DERIVED) | Q(relation=MENTIONS) | ~Q(fact=None))
    links = links.filter(source__hidden="", target__hidden="").select_related(
        "source", "target", "fact"
    )
    steps: dict[UUID, list[Step]] = defaultdict(list)
    with scoped(context.scope):
        for pk, evidence in sources.order_by("evidence__sequence").values_list(
            "memory", "evidence"
        ):
            steps[pk].append(AddSource(survivor_of[pk], evidence, reason=REASON))
        for old, survivor in merged_into.items():
            if not steps[old.pk] and old.person_id == survivor.person_id:
                steps[old.pk].append(AddSource(survivor, old, reason=REASON))
        for link in links.order_by("source__sequence", "target__sequence", "relation"):
            ends = [end for end in (link.source, link.target, link.fact) if end]
            source, target, *facts = moved = [survivor_of.get(end.pk, end) for end in ends]
            # A private link must not become shared by losing its private end.
            if link.person_id in [None, *(end.person_id for end in moved)]:
                fact = facts[0] if facts else None
                steps[next(end.pk for end in ends if end.pk in survivor_of)].append(
                    Connect(
                        source, target, link.relation, weight=link.weight, fact=fact, reason=REASON
                    )
                )
    return {
        old: [Connect(old, survivor, MERGED_INTO, reason="It is a duplicate."), *steps[old.pk]]
        for old, survivor in merged_into.items()
    }


def _bucket_earlier(context: Context, facts: QuerySet[Memory]) -> tuple[Buckets, int]:
    """Bucket earlier facts that share a term with a new one. Also gives the last new sequence."""
    seen = last = context.seen()
    anchors = set()
    for batch in context.batches(facts.only("person", "content", "sequence"), after=seen):
        last = batch[-1].sequence
        for fact in batch if seen else ():
            owner = (context.scope.tenant_id, fact.person_id)
            anchors.add(term_key(owner, Layer.SEMANTIC, sentence_keys(fact.content).anchor))
    buckets: Buckets = defaultdict(list)
    near = Posting.objects.filter(term__in=anchors).values("memory")
    earlier = facts.filter(pk__in=near, sequence__lte=seen).only("person", "content")
    with scoped(context.scope):
        for fact in earlier.order_by("sequence").iterator():
            for key in _bucket_keys(fact):
                buckets[key].append(fact.pk)
    return buckets, last


def _bucket_keys(fact: Memory) -> tuple[int, int]:
    reading = sentence_keys(fact.content)
    return digest(f"{fact.person_id}={reading.gist}"), digest(f"{fact.person_id}~{reading.frame}")


def _are_compatible(one: Memory, other: Memory, zone: tzinfo) -> bool:
    """Whether labels, dates and metadata match. "Yesterday" and events depend on the day."""
    days = [fact.occurred_at.astimezone(zone).date() for fact in (one, other)]
    told = [told_dates(fact.content, day) for fact, day in zip((one, other), days, strict=True)]
    labels = {one.label, other.label} - {""}
    return (
        len(labels) < 2
        and told[0] == told[1]
        and (days[0] == days[1] or "EVENT" not in labels)
        and metadata_without_tags(one) == metadata_without_tags(other)
    )


def _possible_duplicates(context: Context, fact: Memory, alike: Sequence[Memory]) -> list[Memory]:
    """The similar facts that only a model can tell from duplicates."""
    reading = sentence_keys(fact.content)
    return [
        other
        for other in alike
        if max(len(fact.content), len(other.content)) <= EXCERPT_LENGTH
        and sentence_keys(other.content).frame == reading.frame
        and sentence_keys(other.content).opening != reading.opening
        and _are_compatible(fact, other, context.scope.tenant.zone)
    ]


def _confirm_with_model(
    context: Context, doubts: dict[Memory, list[Memory]]
) -> list[tuple[Memory, Memory]]:
    def show(fact: Memory) -> dict[str, object]:
        return {"fact": excerpt(fact), "others": dict(enumerate(map(excerpt, doubts[fact]), 1))}

    answers = ask_each(context, TASK, list(doubts), show)
    return [
        (other, fact)
        for fact, others in doubts.items()
        for number, other in enumerate(others, 1)
        if answers.get(fact.pk, [])[:1] == [str(number)]
    ]


def _choose_survivors(pairs: Sequence[tuple[Memory, Memory]]) -> dict[Memory, Memory]:
    """Each duplicate's survivor: an edit, one with a history, one that was stated, or the first."""
    groups: dict[Memory, list[Memory]] = {}
    for earlier, later in pairs:
        group = groups.setdefault(earlier, [earlier])
        for fact in groups.get(later, [later]):
            group.append(fact)
            groups[fact] = group
    merged_into = {}
    for group in {id(group): group for group in groups.values()}.values():
        survivor, *rest = sorted(
            group,
            key=lambda f: (
                f.origin != Origin.EDITED,
                _is_standalone(f),
                f.origin != Origin.STATED,
                f.sequence,
            ),
        )
        fits = _is_standalone(survivor) or survivor.origin == Origin.EDITED
        # Two labels each agree with none, and must not meet through a fact that has none.
        label = survivor.label
        for fact in filter(_is_standalone, rest):
            agrees = len({label, fact.label} - {""}) < 2
            if agrees and (fits or fact.occurred_at >= survivor.occurred_at):
                merged_into[fact], label = survivor, label or fact.label
    return merged_into


def _is_standalone(fact: Memory) -> bool:
    """It starts its own lineage, and was not edited."""
    return fact.lineage == fact.pk and fact.origin != Origin.EDITED


def _merge_proposals(context: Context, merged_into: dict[Memory, Memory]) -> list[Together]:
    steps: dict[Memory, list[Step]] = defaultdict(list)
    merged = defaultdict(list)
    for old, inherited in transfer_steps(context, merged_into).items():
        # With an empty period, its episodes are current for just as long as the survivor is.
        archived = {"hidden": Hidden.ARCHIVED, "valid_to": old.occurred_at}
        steps[merged_into[old]] += [Update(old, archived, reason="It is a duplicate."), *inherited]
        merged[merged_into[old]].append(old)
    for survivor in filter(_is_standalone, merged):
        group = [survivor, *merged[survivor]]
        fields = {
            "importance": max(fact.importance for fact in group),
            "occurred_at": min(fact.occurred_at for fact in group),
            "label": next((fact.label for fact in group if fact.label), ""),
        }
        steps[survivor].append(Update(survivor, fields, reason=REASON))
    return [Together(each) for each in steps.values()]
