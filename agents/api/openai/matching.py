"""Finds where a resent history ends, among a person's conversations.

A client sends no conversation id. A conversation's exchanges form a tree, which forks wherever
the client regenerated or edited, and a history is a path in it, of which some may be trimmed away.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Count, Max

from agents.api.openai.request import Chat, digest
from agents.models import Exchange
from tenants.scope import Scope

MOST_CONVERSATIONS = 20  # Many begin with "Hi". Those that share the most are compared.

Digests = tuple[str, str]  # Of a message and of its reply.


@dataclass(frozen=True)
class Place:
    """
    Attributes:
        last: The exchange to go on from. With none, the chat starts afresh.
        known: How many of the history's pairs that accounts for.
    """

    conversation_id: UUID | None = None
    last: Exchange | None = None
    known: int = 0


@dataclass(frozen=True)
class _Path:
    """From a conversation's start to one exchange."""

    length: int = 0
    known: int = 0
    guessed: int = 0  # Of those known, how many had a reply that was cut off.


def find_place(scope: Scope, chat: Chat) -> Place:
    """Call it inside the scope."""
    rows = Exchange.objects.filter(tenant=scope.tenant_id).select_related("run")
    if not chat.history:
        told = rows.filter(replied=digest(scope, chat.opening)) if chat.opening else rows.none()
        last = told.order_by("created_at").last()
        return Place(last.run.conversation_id, last) if last else Place()
    history = [(digest(scope, x.message), digest(scope, x.reply)) for x in chat.history]
    likely = (
        rows.filter(said__in=[x for x, _ in history], replied__in=["", *(x for _, x in history)])
        .values("run__conversation")
        .annotate(shared=Count("said", distinct=True), latest=Max("created_at"))
        .order_by("-shared", "-latest")[:MOST_CONVERSATIONS]
    )
    held = rows.filter(run__conversation__in=[each["run__conversation"] for each in likely])
    exchanges = list(held.order_by("created_at"))
    return _best(exchanges, history) or _with_first_edited(exchanges, history) or Place()


def before_its_run(place: Place) -> Place:
    """A run is shown to the model whole, so a chat cannot fork at a question inside one."""
    last = place.last
    if last is None:
        return place
    own = list(last.run.exchanges.order_by("after"))
    if last == own[-1]:
        return place
    earlier = Exchange.objects.select_related("run").filter(pk__in=[own[0].parent_id]).first()
    return replace(place, last=earlier, known=max(0, place.known - own.index(last) - 1))


def _best(exchanges: Sequence[Exchange], history: Sequence[Digests]) -> Place | None:
    """The most of the history, untrimmed if it can be. Of two alike, one that has not gone on."""
    parents = {each.parent_id for each in exchanges}
    ranked = [
        ((path.known, -path.guessed, path.length == path.known, x.pk not in parents, at), x)
        for at, (x, path) in enumerate(_endings(exchanges, history))
    ]
    if not ranked:
        return None
    (known, *_), last = max(ranked, key=lambda each: each[0])
    return Place(last.run.conversation_id, last, known)


def _with_first_edited(exchanges: Sequence[Exchange], history: Sequence[Digests]) -> Place | None:
    """The conversation that has all of the history but its first pair."""
    for last, path in _endings(exchanges, history[1:]):
        if path.length == path.known + 1 == len(history):
            return Place(last.run.conversation_id)
    return None


def _endings(
    exchanges: Sequence[Exchange], history: Sequence[Digests]
) -> Iterator[tuple[Exchange, _Path]]:
    """Each exchange at which some start of the history ends. A parent comes before its child."""
    paths: dict[UUID | None, _Path] = defaultdict(_Path)
    for each in exchanges:
        path = paths[each.parent_id]
        path = replace(path, length=path.length + 1)
        if path.known < len(history) and _is(each, history[path.known]):
            path = _Path(path.length, path.known + 1, path.guessed + (not each.replied))
        paths[each.pk] = path
        if path.known and _is(each, history[path.known - 1]):
            yield each, path


def _is(exchange: Exchange, pair: Digests) -> bool:
    """Nobody knows how much a client kept of a reply that was cut off."""
    return exchange.said == pair[0] and exchange.replied in ("", pair[1])
