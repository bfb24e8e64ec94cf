"""One `META:` summary for each owner's facts that have the same label prefix."""

from collections import defaultdict
from uuid import UUID

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, Max, Sum

from memory.consolidation.model_calls import excerpt
from memory.consolidation.phase import Batches, Context
from memory.consolidation.proposals import AddSource, Create, Proposal, Together, Update
from memory.consolidation.summaries import Summary, summarise
from memory.index.keys import META, digest
from memory.models import Hidden, Kind, Layer, Memory, Origin
from tenants.scope import scoped

Cluster = tuple[UUID | None, str]  # An owner, and a node's label.


def meta_nodes(context: Context, *, members: int = 3, quoted: int = 8) -> Batches:
    """A node is written again when its members change, and archived when too few are left."""
    facts = context.active.filter(kind=Kind.FACT).exclude(label="")
    facts = facts.exclude(label__istartswith=META)
    summaries = context.active.filter(kind=Kind.SUMMARY, layer=Layer.SEMANTIC)
    totals = facts.values_list("person", "label").annotate(
        Count("pk"), Sum("sequence"), Max("updated_at"), first=Max("sequence")
    )
    parts = defaultdict(list)
    with scoped(context.scope):
        nodes = summaries.filter(label__startswith=META).order_by("sequence")
        existing = {(node.person_id, node.label): node for node in nodes}
        for owner, label, *figures in totals.order_by("first"):
            parts[owner, f"{META}{label.split(':')[0].strip().upper()}"[:100]].append(
                (label, *figures)
            )
    sizes = {cluster: sum(part[1] for part in each) for cluster, each in parts.items()}
    yield [
        Update(node, {"hidden": Hidden.ARCHIVED}, reason="Too few of its facts are left.")
        for cluster, node in existing.items()
        if sizes.get(cluster, 0) < members and node.origin == Origin.DERIVED
    ]
    due: dict[Cluster, dict[str, object]] = {}
    for cluster, each in parts.items():
        state = {"members": sizes[cluster], "state": f"{digest(repr(each)):x}"}
        node = existing.get(cluster)
        is_due = node is None or (node.origin == Origin.DERIVED and node.metadata != state)
        if is_due and sizes[cluster] >= members:
            due[cluster] = dict(state)
    if not due:
        return
    labels = {part[0] for cluster in due for part in parts[cluster]}
    listed = facts.filter(label__in=labels).values_list("person", "label")
    with scoped(context.scope):
        held = {(o, label): all_ for o, label, all_ in listed.annotate(n=ArrayAgg("sequence"))}
    waiting, size = list(due), 1 if context.completer else 50
    for clusters in (waiting[at : at + size] for at in range(0, len(waiting), size)):
        latest = {
            c: sorted(n for part in parts[c] for n in held.get((c[0], part[0]), ()))[-quoted:]
            for c in clusters
        }
        with scoped(context.scope):
            wanted = [n for each in latest.values() for n in each]
            rows = {fact.sequence: fact for fact in facts.filter(sequence__in=wanted)}
        yield [
            _write(context, cluster, existing.get(cluster), shown, due[cluster])
            for cluster, each in latest.items()
            if (shown := [rows[n] for n in each if n in rows])
        ]


def _write(
    context: Context,
    cluster: Cluster,
    node: Memory | None,
    facts: list[Memory],
    state: dict[str, object],
) -> Proposal:
    owner, label = cluster
    lines = [excerpt(fact, 200) for fact in facts]
    words = summarise(context, lines) if context.completer else "; ".join(lines)
    content = f"Overview of {state['members']} {label.removeprefix(META)} facts. Latest: {words}"
    if node is None:
        draft = Summary(
            content,
            label=label,
            person_id=owner,
            metadata=state,
            sources=[fact.pk for fact in facts],
            occurred_at=context.now,
        )
        return Create(draft, reason="Several facts have one label.")
    reason = "Its facts have changed."
    fields = {"content": content, "metadata": state, "occurred_at": context.now}
    cited = [AddSource(node, fact, reason=reason) for fact in facts]
    return Together([Update(node, fields, reason=reason), *cited])
