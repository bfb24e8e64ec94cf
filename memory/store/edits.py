"""Editing a memory by hand."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from memory.index.embedding import Embedder
from memory.index.writer import IndexBatch
from memory.models import Kind, Link, Memory, Origin
from memory.store.deletion import remove, require_changeable
from memory.store.facts import Fact, fingerprint, is_valid_at
from memory.store.links import MENTIONS, link_memories
from memory.store.queries import find_memory, reworded_q
from memory.store.remainders import inherit_facts, remainder
from memory.store.twins import claims_of
from memory.store.versions import current_version, with_wordings
from memory.store.writes import (
    Draft,
    Writing,
    clean_name,
    validate_content,
    validate_importance,
    validate_metadata,
)
from memory.text.claims import Claim, Text, is_negated, keywords
from memory.text.equivalence import wording
from tenants.audit import audit, lock_tenant
from tenants.errors import Invalid
from tenants.scope import Scope, scoped

FIXED_CONTENT = {
    Kind.EPISODE: (
        "An episode stays as it was said. To correct it, add the right words as a fact and delete "
        "the episode, or choose Correct on its Memory page."
    ),
    Kind.ENTITY: "An entity is known by its name, which cannot change.",
    Kind.SKILL: "Approval binds a skill's words. Edit it as a skill, which makes a new draft.",
}


def edit_memory(
    scope: Scope,
    *,
    memory_id: UUID,
    content: str | None = None,
    label: str | None = None,
    importance: float | None = None,
    metadata: dict[str, Any] | None = None,
    embedder: Embedder | None = None,
) -> Memory:
    """Change what is given. The id of any version of a fact stands for the current one.

    New content makes a new version of a fact, which has a new id. Whatever told or repeats the old
    words leaves recall, as if they had been forgotten.
    """
    memory = current_version(scope, find_memory(scope, memory_id))
    require_changeable(scope, memory)
    fields: dict[str, Any] = {}
    if label is not None:
        fields["label"] = clean_name(label, name="label", limit=100)
    if importance is not None:
        fields["importance"] = validate_importance(importance)
    if metadata is not None:
        fields["metadata"] = validate_metadata(metadata)
    if content is not None and (content := validate_content(content)) != memory.content:
        if memory.kind in FIXED_CONTENT:
            raise Invalid(FIXED_CONTENT[Kind(memory.kind)])
        if memory.kind == Kind.FACT and _is_reworded(memory, content):
            return _new_version(scope, memory, content, fields, embedder)
        fields["content"] = memory.content = content
    indexing = IndexBatch(scope, [memory], embedder) if "content" in fields else None
    with scoped(scope):
        lock_tenant(scope)
        old = find_memory(scope, memory.pk)
        if keywords(old.content) - keywords(fields.get("content", old.content)):
            remove(scope, [old], keeping=[old])
        Memory.objects.filter(pk=old.pk).update(
            **fields, origin=Origin.EDITED, updated_at=timezone.now()
        )
        memory = find_memory(scope, old.pk)
        if indexing and scope.person_id and not memory.person_id:
            memory.authors.update_or_create(
                tenant_id=scope.tenant_id, person_id=scope.person_id, defaults={"is_first": True}
            )
        if indexing:
            indexing.save([memory])
        audit(scope, "memory.updated", memory.pk)
    return memory


def correct_message(
    scope: Scope,
    *,
    memory_id: UUID,
    content: str,
    span: tuple[int, int] | None = None,
    embedder: Embedder | None = None,
) -> Memory | None:
    """The corrected words become a fact, which is returned. The message leaves recall for good.

    Args:
        span: The part that is corrected, or with no `content` forgotten. The rest of the message
            is kept as a new episode.
    """
    message = find_memory(scope, memory_id)
    if message.kind != Kind.EPISODE:
        raise Invalid("Only a message can be corrected in this way.")
    start, end = span or (0, len(message.content))
    wrong = message.content[start:end]
    rest = remainder(message, [(0, start), (end, len(message.content))], separator=" ")
    owner: dict[str, Any] = {"shared": not message.person_id, "person_id": message.person_id}
    drafts: list[Draft] = []
    if content or not span:
        drafts.append(Fact(content, importance=message.importance, origin=Origin.EDITED, **owner))
    if keywords(rest.content):
        drafts.append(rest)
    writing = Writing(scope, drafts, embedder)
    with scoped(scope):
        lock_tenant(scope)
        _retract(
            scope, find_memory(scope, memory_id), wrong=wrong, right=content, rest=rest.content
        )
        written = writing.save()
        if rest in drafts:
            inherit_facts(message, written[-1].memory)
    return next((each.memory for each in written if each.memory.kind == Kind.FACT), None)


def _retract(scope: Scope, message: Memory, *, wrong: str, right: str, rest: str) -> None:
    """Hide a message, and forget what it taught or others repeat of the words that were wrong."""
    still_said = keywords(right) if is_negated(right) == is_negated(wrong) else frozenset()
    changed = keywords(wrong) - still_said
    said, holding = Text(message.content), Text(rest)

    def is_wrong(claim: Claim) -> bool:
        return bool(claim.words & changed) and not any(map(claim.is_in, holding.nearest(claim)))

    taught = Memory.objects.filter(kind=Kind.FACT, sources__evidence=message)
    stale = [x for x in taught if is_wrong(Claim.of(x.content).as_told_in(said))]
    # A fact that was edited since no longer rests on the message.
    stale = list(Memory.objects.filter(~reworded_q(), pk__in=[fact.pk for fact in stale]))
    claims = {each for each in claims_of([message]) if is_wrong(each[1])} | claims_of(stale)
    remove(scope, with_wordings(stale), claims=claims, hiding=[message])


def _is_reworded(fact: Memory, content: str) -> bool:
    """More than its case, spacing or closing full stop differs."""
    same = fact.fingerprint == fingerprint(fact, content, of="fact")
    return not same or wording(fact.content) != wording(content)


def _new_version(
    scope: Scope, old: Memory, content: str, fields: dict[str, Any], embedder: Embedder | None
) -> Memory:
    now = timezone.now()
    kept: dict[str, Any] = {
        "label": old.label,
        "importance": old.importance,
        "metadata": old.metadata,
    }
    draft = Fact(
        content,
        **(kept | fields),
        shared=old.person_id is None,
        person_id=old.person_id,
        origin=Origin.EDITED,
        sources=[old.pk],
        supersedes=old.pk,
        # A version that is past, or yet to come, is corrected for its whole period.
        valid_from=now if is_valid_at(old, now) else old.occurred_at,
    )
    writing = Writing(scope, [draft], embedder)
    with scoped(scope):
        lock_tenant(scope)
        if current_version(scope, find_memory(scope, old.pk)) == old:
            [written] = writing.save()
            _carry_links(scope, old, written.memory)
            remove(scope, [old], claims=claims_of([old]), keeping=[old])
            return written.memory
    # Another edit came first, and this one follows it.
    return edit_memory(scope, memory_id=old.pk, content=content, embedder=embedder, **fields)


def _carry_links(scope: Scope, old: Memory, new: Memory) -> None:
    """An edit keeps the old wording's links to the entities that it still names."""
    links = Link.objects.filter(Q(source=old, relation=MENTIONS) | Q(fact=old))
    with scoped(scope):
        for link in links.select_related("source", "target"):
            entities = [end for end in (link.source, link.target) if end != old]
            if all(entity.content.casefold() in new.content.casefold() for entity in entities):
                link_memories(
                    scope,
                    source_id=new.pk if link.source == old else link.source_id,
                    target_id=link.target_id,
                    relation=link.relation,
                    weight=link.weight,
                    fact_id=new.pk if link.fact_id else None,
                    origin=Origin(link.origin),
                )
