"""Editing a memory by hand."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from memory.index.embedding import Embedder
from memory.index.writer import IndexBatch
from memory.models import Kind, Link, Memory, Origin
from memory.store.facts import Fact, fingerprint, is_valid_at
from memory.store.links import MENTIONS, link_memories
from memory.store.queries import find_memory
from memory.store.writes import (
    clean_name,
    validate_content,
    validate_importance,
    validate_metadata,
    write_memory,
)
from tenants.audit import audit, lock_tenant
from tenants.errors import Forbidden, Invalid
from tenants.scope import Scope, scoped

FIXED_CONTENT = {
    Kind.EPISODE: "An episode stays as it was said. Forget it, or add a fact that corrects it.",
    Kind.ENTITY: "An entity is known by its name, which cannot change.",
    Kind.SKILL: "Approval binds a skill's words. Edit it as a skill, which makes a new draft.",
}


def require_changeable(scope: Scope, memory: Memory) -> None:
    """A shared skill steers everyone's agent, so no ordinary member may change or delete it."""
    if (
        memory.kind == Kind.SKILL
        and not memory.person_id
        and scope.person_id
        and not scope.is_admin
    ):
        raise Forbidden("Only an admin can change or delete a shared skill.")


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
    """Change what is given. New content makes a new version of a fact, which has a new id."""
    memory = find_memory(scope, memory_id)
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
        if memory.kind == Kind.FACT and memory.fingerprint != fingerprint(
            memory, content, of="fact"
        ):
            return _new_version(scope, memory, content, fields, embedder)
        fields["content"] = memory.content = content
    indexing = IndexBatch(scope, [memory], embedder) if "content" in fields else None
    with scoped(scope):
        lock_tenant(scope)
        Memory.objects.filter(pk=memory_id).update(
            **fields, origin=Origin.EDITED, updated_at=timezone.now()
        )
        memory = find_memory(scope, memory_id)
        if indexing:
            indexing.save([memory])
        audit(scope, "memory.updated", memory_id)
    return memory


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
    new = write_memory(scope, draft, embedder=embedder).memory
    _carry_links(scope, old, new)
    return new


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
