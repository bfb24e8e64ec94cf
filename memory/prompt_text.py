"""A memory's text for a prompt, from the memory or from its id in a run's log."""

from collections.abc import Iterable

from django.db.models import QuerySet

from memory.documents.passages import format_passage
from memory.models import PASSAGE, Kind, Memory
from memory.store.queries import replayable
from memory.store.quotes import dated_text
from memory.text.citations import parse_quote_key
from memory.text.hygiene import scrub_text
from memory.text.passages import TextSpan
from tenants.prepared import is_any, prepared
from tenants.scope import Scope, scoped

_TEXT_FIELDS = (
    *("tenant", "kind", "layer", "content", "occurred_at", "metadata", "document", "speaker"),
)


def prompt_text(scope: Scope, memory: Memory, span: TextSpan | None = None) -> str:
    """A skill, a summary or an entity is given whole, and has no date."""
    if memory.kind == PASSAGE:
        return format_passage(memory, public=scope.is_customer)
    whole = memory.kind in (Kind.SKILL, Kind.SUMMARY, Kind.ENTITY)
    return scrub_text(memory.content) if whole else dated_text(scope, memory, span)


def prompt_texts(scope: Scope, keys: Iterable[str]) -> dict[str, str]:
    """By `quote_key`. It leaves out what may no longer be shown."""
    wanted = {key: parse_quote_key(key) for key in keys}
    ids = list({pk for pk, _ in wanted.values()})
    with scoped(scope, savepoint=False):
        memories = {str(memory.pk): memory for memory in _replayable(scope, ids)}
        return {
            key: prompt_text(scope, memories[pk], span)
            for key, (pk, span) in wanted.items()
            if pk in memories
        }


@prepared
def _replayable(scope: Scope, ids: list[str]) -> QuerySet[Memory]:
    return replayable(scope).filter(is_any("pk", ids)).only(*_TEXT_FIELDS)
