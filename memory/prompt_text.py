"""A memory's text for a prompt, from the memory or from its id in a run's log."""

from collections.abc import Iterable

from memory.documents.passages import format_passage
from memory.models import PASSAGE, Kind, Memory
from memory.store.queries import id_in, replayable
from memory.store.quotes import dated_text
from memory.text.hygiene import scrub_text
from tenants.scope import Scope, scoped

_TEXT_FIELDS = ("kind", "layer", "content", "occurred_at", "metadata", "document")


def prompt_text(scope: Scope, memory: Memory) -> str:
    """A skill, a summary or an entity is given whole, and has no date."""
    if memory.kind == PASSAGE:
        return format_passage(memory)
    whole = memory.kind in (Kind.SKILL, Kind.SUMMARY, Kind.ENTITY)
    return scrub_text(memory.content) if whole else dated_text(scope, memory)


def prompt_texts(scope: Scope, ids: Iterable[str]) -> dict[str, str]:
    with scoped(scope, savepoint=False):
        memories = list(replayable(scope).filter(id_in(ids)).only(*_TEXT_FIELDS))
        return {str(memory.pk): prompt_text(scope, memory) for memory in memories}
