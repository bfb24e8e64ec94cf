"""Marks a memory's words inside other text, so that a log can keep the id and drop the words."""

import re
from collections.abc import Iterable, Mapping
from html import escape
from uuid import UUID

from memory.documents.passages import cited
from memory.models import PASSAGE, Hidden, Kind, Memory
from memory.store.queries import among, owned, quoted
from memory.text.hygiene import scrub_text
from tenants.scope import Scope, scoped

GONE = "(forgotten)"
_WORDED_FROM = ("kind", "layer", "content", "occurred_at", "metadata", "document")
_CITATION = re.compile(r'<memory id="([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})">[^<]*</memory>')


def words_of(scope: Scope, memory: Memory) -> str:
    """As a prompt carries it. A skill, a summary or a name goes whole, and has no date."""
    if memory.kind == PASSAGE:
        return cited(memory)
    whole = memory.kind in (Kind.SKILL, Kind.SUMMARY, Kind.ENTITY)
    return scrub_text(memory.content) if whole else quoted(scope, memory)


def words_by_id(scope: Scope, ids: Iterable[str]) -> dict[str, str]:
    """Without what is forgotten, or a skill that is no longer in use."""
    named = Memory.with_passages.filter(among(ids), owned(scope), tenant=scope.tenant_id)
    kept = named.exclude(hidden=Hidden.FORGOTTEN).exclude(kind=Kind.SKILL, hidden=Hidden.INACTIVE)
    with scoped(scope, savepoint=False):
        memories = list(kept.only(*_WORDED_FROM))
        return {str(memory.pk): words_of(scope, memory) for memory in memories}


def cite(memory_id: UUID | str, words: str) -> str:
    return f'<memory id="{memory_id}">{escape(words, quote=False)}</memory>'


def cited_in(text: str) -> list[str]:
    return _CITATION.findall(text)


def with_words(text: str, words: Mapping[str, str]) -> str:
    return _CITATION.sub(lambda found: cite(found[1], words.get(found[1], GONE)), text)
