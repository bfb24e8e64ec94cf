"""The standing profile: what should shape any answer to a person, whatever they ask.

It is not stored. It is read from their facts and from what they have said of themselves, so a
correction or a deletion changes it at once, and it needs no language model.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.index.keys import owner_key
from memory.models import Kind, Layer, Memory, Source, Trait
from memory.store.criteria import NO_CRITERIA, Criteria
from memory.store.queries import active_memories, find_memory, valid_at
from memory.store.quotes import excerpt, quote_tokens
from memory.store.remainders import CHOICE
from memory.text.passages import TextSpan
from memory.text.statements import Rank, is_retraction, is_vital
from memory.text.words import terms
from tenants.audit import audit, lock_tenant
from tenants.errors import Invalid
from tenants.prepared import is_any, prepared
from tenants.scope import Scope, scoped

TOKEN_BUDGET = 250
VITAL_BUDGETS = 3  # Vital entries may take this many times the budget.
IMPORTANT_FROM = 8
MAX_CANDIDATES = 200  # Of facts, and of sentences.
LABEL_RANKS = {"SOUL": Rank.IDENTITY, "PREFERENCE": Rank.PREFERENCE}


@dataclass(frozen=True)
class Entry:
    """A fact, or with a span a sentence of a longer text."""

    memory: Memory
    span: TextSpan | None
    rank: Rank

    @property
    def text(self) -> str:
        return excerpt(self.memory.content, self.span).strip("… ")

    @property
    def vital(self) -> bool:
        return self.rank >= Rank.IMPORTANT

    @property
    def tokens(self) -> float:
        return quote_tokens(self.memory, self.span)


@dataclass(frozen=True)
class Profile:
    entries: list[Entry]  # The most important first.
    left_out: int  # How many did not fit.


def profile_of(
    scope: Scope,
    *,
    token_budget: int = TOKEN_BUDGET,
    limit: int | None = None,
    layers: Collection[str] = (Layer.SEMANTIC, Layer.EPISODIC),
    min_importance: float = 0,
    outside_thread: str = "",
    criteria: Criteria = NO_CRITERIA,
) -> Profile:
    with scoped(scope, savepoint=False):
        found = [Entry(fact, None, _rank_of(fact)) for fact in _labelled_facts(scope)]
        found += _with_facts_for_sentences(scope, _traits(scope))
        allowed = set(criteria.among(scope, [entry.memory for entry in found]))
    found = [entry for entry in found if entry.memory in allowed]
    found.sort(key=lambda x: (x.rank, x.memory.importance, x.memory.occurred_at), reverse=True)
    distinct: dict[str, Entry] = {}
    for entry in found:
        memory = entry.memory
        if outside_thread and memory.thread == outside_thread:
            continue
        if memory.layer in layers and memory.importance >= min_importance and _is_wanted(entry):
            distinct.setdefault(entry.text.casefold().strip(".! "), entry)
    for later in [each for each in distinct.values() if is_retraction(each.text)]:
        distinct = {text: x for text, x in distinct.items() if not _retracts(later, x)}
    entries, used = list[Entry](), 0.0
    for entry in distinct.values():
        room = token_budget * (VITAL_BUDGETS if entry.vital else 1)
        if used + entry.tokens <= room and len(entries) != limit:
            entries.append(entry)
            used += entry.tokens
    return Profile(entries, len(distinct) - len(entries))


def set_in_profile(
    scope: Scope, *, memory_id: UUID, included: bool, span: TextSpan | None = None
) -> None:
    """Pin a fact to the profile, or take out a fact, a message or its sentence at `span`."""
    with scoped(scope):
        lock_tenant(scope)
        memory = find_memory(scope, memory_id)
        if memory.kind != Kind.FACT and (included or memory.kind != Kind.EPISODE):
            raise Invalid("Only a fact can be put in a profile. Add one with these words.")
        choice, before = bool(included), memory.metadata.get(CHOICE)
        if span and not included and before is not False:
            starts = [*(before if isinstance(before, list) else ()), span[0]]
            memory.metadata[CHOICE] = starts
        else:
            memory.metadata[CHOICE] = choice
        memory.updated_at = timezone.now()
        memory.save(update_fields=["metadata", "updated_at"])
        audit(scope, "memory.updated", memory_id)


def _retracts(later: Entry, entry: Entry) -> bool:
    """ "I am no longer vegan" retracts "I am vegan", and not "My son is vegan"."""
    said = set(terms(entry.text))
    is_same = said == set(terms(later.text)) - {"longer", "anymor"}
    return (
        bool(said)
        and is_same
        and entry.memory.occurred_at < later.memory.occurred_at
        and not is_retraction(entry.text)
    )


def _is_wanted(entry: Entry) -> bool:
    choice = entry.memory.metadata.get(CHOICE)
    if isinstance(choice, list):
        return entry.span is None or entry.span[0] not in choice
    return choice is not False


@prepared
def _labelled_facts(scope: Scope) -> QuerySet[Memory]:
    """Of shared facts, only those labelled SOUL or pinned are in everyone's."""
    everyones = Q(label__regex=r"^SOUL(:|$)") | Q(metadata__contains={CHOICE: True})
    own = Q(label="PREFERENCE") | Q(importance__gte=IMPORTANT_FROM)
    facts = active_memories(scope).filter(everyones | own & Q(person__isnull=False), kind=Kind.FACT)
    return facts.order_by("-importance", "-occurred_at")[:MAX_CANDIDATES]


def _rank_of(fact: Memory) -> Rank:
    if fact.metadata.get(CHOICE) is True:
        return Rank.VITAL
    if fact.importance >= IMPORTANT_FROM:
        return Rank.IMPORTANT
    return LABEL_RANKS[fact.label.partition(":")[0]]


def _traits(scope: Scope) -> list[Entry]:
    return [
        Entry(x.memory, None if _is_whole(x) else (x.start, x.end), Rank(x.rank))
        for x in _current_traits(owner_key((scope.tenant_id, scope.person_id)))
    ]


@prepared
def _current_traits(owner: int) -> QuerySet[Trait]:
    # A message is outdated when the facts learned from it are, and may have said more than those.
    current = valid_at(prefix="memory__") | Q(memory__kind=Kind.EPISODE, memory__hidden="")
    rows = Trait.objects.filter(current, owner=owner).select_related("memory")
    return rows.order_by("-rank", "-id")[:MAX_CANDIDATES]


@prepared
def _facts_from(episode_ids: list[UUID]) -> QuerySet[Source]:
    sources = Source.objects.filter(is_any("evidence", episode_ids), memory__kind=Kind.FACT)
    return sources.select_related("memory")


def _is_whole(trait: Trait) -> bool:
    return trait.end - trait.start == len(trait.memory.content)


def _with_facts_for_sentences(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """A fact that was learned from a sentence stands for it, since it can be superseded."""
    said = [entry.memory.pk for entry in entries if entry.memory.kind == Kind.EPISODE]
    learned = defaultdict(list)
    for source in _facts_from(said) if said else ():
        learned[source.evidence_id].append(source.memory)
    found, now = [], timezone.now()
    for entry in entries:
        words = set(terms(entry.text))
        facts = [x for x in learned[entry.memory.pk] if not words.isdisjoint(terms(x.content))]
        # What the facts leave out may be the part that matters.
        missing = words.difference(*(terms(fact.content) for fact in facts))
        current = [x for x in facts if not x.hidden and (x.valid_to is None or x.valid_to > now)]
        if facts and entry.rank == Rank.VITAL:
            is_superseded = any(is_vital(x.content) for x in facts if x not in current)
            stays = bool(missing) and not is_superseded
        else:
            stays = not facts or (len(missing) >= len(words) / 2 and current == facts)
        found += [entry] if stays else [replace(entry, memory=x, span=None) for x in current]
    return found
