"""Finds where a resent history ends, among a person's conversations.

A client sends no conversation id. A conversation's exchanges form a tree, which forks wherever
the client regenerated or edited, and a history is a path in it, of which some may be trimmed away.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Count, Max

from agents.api.openai.request import ChatRequest, digest
from agents.models import Exchange
from tenants.scope import Scope

MAX_CONVERSATIONS = 20  # Many begin with "Hi". Those that share the most are compared.

Digests = tuple[str, str]  # Of a message and of its reply.


@dataclass(frozen=True)
class Position:
    """Where in a conversation a request continues.

    Attributes:
        last: The exchange to continue from. With none, the chat starts afresh.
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


def find_position(scope: Scope, chat: ChatRequest) -> Position:
    """Call it inside the scope."""
    rows = Exchange.objects.filter(tenant=scope.tenant_id).select_related("run")
    if chat.previous:
        # Strangers share this person, so a chat goes on only for whoever sends all of it.
        reply = digest(scope, chat.history[-1].reply if chat.history else "")
        same = rows.filter(request=digest(scope, chat.previous.fingerprint), replied=reply)
        last = same.order_by("created_at").last()
        return Position(last.run.conversation_id, last, len(chat.history)) if last else Position()
    if not chat.history:
        told = rows.filter(replied=digest(scope, chat.opening)) if chat.opening else rows.none()
        last = told.order_by("created_at").last()
        return Position(last.run.conversation_id, last) if last else Position()
    history = [(digest(scope, x.message), digest(scope, x.reply)) for x in chat.history]
    likely = (
        rows.filter(said__in=[x for x, _ in history], replied__in=["", *(x for _, x in history)])
        .values("run__conversation")
        .annotate(shared=Count("said", distinct=True), latest=Max("created_at"))
        .order_by("-shared", "-latest")[:MAX_CONVERSATIONS]
    )
    candidates = rows.filter(run__conversation__in=[each["run__conversation"] for each in likely])
    exchanges = list(candidates.order_by("created_at"))
    return _best_match(exchanges, history) or _edited_match(exchanges, history) or Position()


def rewind_to_run_boundary(position: Position) -> Position:
    """A run is shown to the model whole, so a chat cannot fork at a question inside one."""
    last = position.last
    if last is None:
        return position
    own = list(last.run.exchanges.order_by("after"))
    if last == own[-1]:
        return position
    earlier = Exchange.objects.select_related("run").filter(pk__in=[own[0].parent_id]).first()
    return replace(position, last=earlier, known=max(0, position.known - own.index(last) - 1))


def _best_match(exchanges: Sequence[Exchange], history: Sequence[Digests]) -> Position | None:
    """Prefers the longest match, then an untrimmed one, then one that has no continuation."""
    parents = {each.parent_id for each in exchanges}
    ranked = [
        ((path.known, -path.guessed, path.length == path.known, x.pk not in parents, at), x)
        for at, (x, path) in enumerate(_prefix_matches(exchanges, history))
    ]
    if not ranked:
        return None
    (known, *_), last = max(ranked, key=lambda each: each[0])
    return Position(last.run.conversation_id, last, known)


def _edited_match(exchanges: Sequence[Exchange], history: Sequence[Digests]) -> Position | None:
    """The conversation that has all of the history but its first pair."""
    for last, path in _prefix_matches(exchanges, history[1:]):
        if path.length == path.known + 1 == len(history):
            return Position(last.run.conversation_id)
    return None


def _prefix_matches(
    exchanges: Sequence[Exchange], history: Sequence[Digests]
) -> Iterator[tuple[Exchange, _Path]]:
    """Each exchange at which a prefix of the history ends. A parent comes before its child."""
    paths: dict[UUID | None, _Path] = defaultdict(_Path)
    for each in exchanges:
        path = paths[each.parent_id]
        path = replace(path, length=path.length + 1)
        if path.known < len(history) and _matches(each, history[path.known]):
            path = _Path(path.length, path.known + 1, path.guessed + (not each.replied))
        paths[each.pk] = path
        if path.known and _matches(each, history[path.known - 1]):
            yield each, path


def _matches(exchange: Exchange, pair: Digests) -> bool:
    """Nobody knows how much a client kept of a reply that was cut off."""
    return exchange.said == pair[0] and exchange.replied in ("", pair[1])
