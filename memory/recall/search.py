"""Finds the memories that bear on a question. docs/architecture.md explains how."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

import regex

from memory.index.calibration import scale_of
from memory.index.embedding import configured_embedder
from memory.index.keys import FILLER
from memory.index.local import LocalEmbedder
from memory.index.protocol import Embedder, checked_vectors
from memory.models import Memory
from memory.recall.activation import spread
from memory.recall.arguments import QUERY_LIMIT, check_range, checked_layers, checked_moment
from memory.recall.candidates import gather, read_rows
from memory.recall.choosing import choose, tokens_in
from memory.recall.filters import Bounds, by_index
from memory.recall.question import ASKS_OVERVIEW, Question, read_question
from memory.recall.reasons import reasons
from memory.recall.retrievers import Probe, named
from memory.recall.scoring import Gathered, Scored, score
from memory.store.queries import QUOTE_LENGTH
from tenants.errors import Invalid
from tenants.scope import Scope
from tenants.text import UNSTORABLE, checked_text

logger = logging.getLogger(__name__)

SPREADING_HITS = 5
_LATIN, _LETTER = regex.compile(r"\p{Latin}"), regex.compile(r"\p{L}")


@dataclass(frozen=True)
class Recalled:
    memory: Memory
    score: float
    why: tuple[str, ...]
    spread: bool = False  # It was reached over a link.


def recall(
    scope: Scope,
    query: str,
    *,
    limit: int = 10,
    layers: Collection[str] | None = None,
    as_of: datetime | None = None,
    relevant_only: bool = False,
    min_importance: float = 0,
    max_episodes: int | None = None,
    token_budget: int | None = None,
    hops: int = 1,
    decay: float = 0.5,
    max_nodes: int = 20,
    outside_thread: str = "",
    embedder: Embedder | None = None,
) -> list[Recalled]:
    """The best first, from the scope's person's memories and the shared ones. It writes nothing."""
    query = checked_text(query, name="query", limit=QUERY_LIMIT)
    check_range("limit", limit, 1, 200)
    check_range("min_importance", min_importance, 0, 10, whole=False)
    check_range("max_episodes", max_episodes or 0, 0, 1000)
    check_range("token_budget", token_budget or 0, 0, 10_000_000)
    check_range("hops", hops, 0, 5)
    check_range("decay", decay, 0, 1, whole=False)
    check_range("max_nodes", max_nodes, 0, 200)
    if UNSTORABLE.search(outside_thread):
        raise Invalid("outside_thread holds a character that no thread can have.")
    as_of = checked_moment(scope, as_of)
    bounds = Bounds(scope, checked_layers(layers), as_of, min_importance, outside_thread)
    with by_index(scope):
        speakers, entities = named(bounds, query)
    question = read_question(query, speakers, bounds.today)
    bounds = replace(bounds, spans=question.spans, overview=bool(ASKS_OVERVIEW.search(query)))
    probe = probe_for(scope, question, embedder)

    def best(gathered: Gathered) -> tuple[Scored, list[int]]:
        scored = score(gathered)
        return scored, choose(
            gathered.rows,
            scored,
            limit=limit,
            relevant_only=relevant_only,
            max_episodes=max_episodes,
        )

    with by_index(scope):
        gathered = gather(bounds, question, probe, limit)
        scored, places = best(gathered)
        direct = {gathered.rows[place].id for place in places}
        seeds = _hits(gathered, scored) | dict.fromkeys(entities, 1.0)
        if seeds and hops and decay and max_nodes:
            activation = spread(bounds, seeds, hops=hops, decay=decay, max_nodes=max_nodes)
            if activation:
                new = activation.keys() - {row.id for row in gathered.rows}
                rows = [*gathered.rows, *read_rows(bounds, question, probe, new, reach=0)]
                gathered = replace(gathered, rows=rows, activation=activation)
                scored, places = best(gathered)
        ids = [gathered.rows[place].id for place in places]
        memories = Memory.objects.in_bulk(ids)
    results = [
        Recalled(
            memories[pk],
            round(float(scored.scores[place]), 3),
            reasons(scored, place),
            spread=pk in gathered.activation and pk not in direct,
        )
        for pk, place in zip(ids, places, strict=True)
        if pk in memories
    ]
    return results if token_budget is None else _within(results, token_budget)


def probe_for(scope: Scope, question: Question, embedder: Embedder | None) -> Probe | None:
    try:
        embedder = embedder or configured_embedder(scope)
        # To the local model, all texts in a script that it cannot read are alike.
        latin, letters = (len(kind.findall(question.meaning)) for kind in (_LATIN, _LETTER))
        if embedder.name == LocalEmbedder.name and latin * 2 < letters:
            return None
        [vector] = checked_vectors(embedder, [question.meaning])
        return Probe(embedder.name, vector, scale_of(embedder))
    except Exception as error:
        logger.warning("Recall goes on by keyword: %s", error)
        return None


def _hits(gathered: Gathered, scored: Scored) -> dict[UUID, float]:
    """The best rows that clear the floor, each with its share of the top score."""
    rows = zip(scored.scores.tolist(), gathered.rows, scored.relevant, strict=True)
    hits = [(value, row.id) for value, row, ok in rows if ok and value > 0 and row.pool != FILLER]
    hits = sorted(hits, reverse=True)[:SPREADING_HITS]
    return {pk: value / hits[0][0] for value, pk in hits}


def _within(results: list[Recalled], budget: int) -> list[Recalled]:
    kept = []
    for result in results:
        cost = tokens_in(result.memory.content[:QUOTE_LENGTH])
        if cost <= budget:
            kept.append(result)
            budget -= cost
    return kept
