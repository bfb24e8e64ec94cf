"""`recall`: validates its options, retrieves and scores candidates, and selects the results."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from typing import Any
from uuid import UUID

import numpy as np
import regex

from memory.index.calibration import scale_of
from memory.index.embedding import Embedder, LocalEmbedder, checked_vectors, configured_embedder
from memory.index.features import ASSISTANT, passage_spans
from memory.index.keys import FILLER
from memory.models import Layer, Memory
from memory.recall.activation import spread_activation
from memory.recall.candidates import gather_candidates, load_candidates
from memory.recall.filters import Filter, force_index_scans
from memory.recall.question import ASKS_OVERVIEW, Question, parse_question
from memory.recall.retrievers import QueryVector, by_name
from memory.recall.scoring import Candidate, Gathered, Scored, score
from memory.store.criteria import Criteria
from memory.store.queries import memories_by_id
from memory.store.quotes import quote_tokens
from memory.text.passages import TextSpan
from memory.text.words import terms
from tenants.errors import Invalid
from tenants.scope import Scope
from tenants.text import UNSTORABLE, clean_text

logger = logging.getLogger(__name__)

QUERY_LIMIT = 32_000
SPREADING_HITS = 5  # Activation spreads from this many of the best results.

# A signal, the value from which it is worth a mention, and its text. The strongest come first.
REASONS = (
    ("linked", 0.01, "Linked to what you asked about"),
    ("singular", 1, "Has a rare word of the question"),
    ("meaning", 0.3, "Close in meaning"),
    ("own_words", 0.01, "Has words of the question"),
    ("told_date", 1, "Tells of that time"),
    ("date", 0.36, "From that time"),
    ("answers", 0.25, "Answers a question like this one"),
    ("person", 0.5, "By or about that person"),
    ("gives_time", 1, "Says when"),
)
_LATIN, _LETTER = regex.compile(r"\p{Latin}"), regex.compile(r"\p{L}")


@dataclass(frozen=True)
class Recalled:
    """A result.

    Attributes:
        span: The passage of a long memory that fits the question best.
        relevant: It clears the floor of `relevant_only`.
        filler: It is a bare question or the agent's answer, and no answer was asked for.
        spread: It was reached over a link.
    """

    memory: Memory
    score: float
    why: tuple[str, ...]
    span: TextSpan | None = None
    relevant: bool = True
    filler: bool = False
    spread: bool = False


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
    where: Mapping[str, Any] | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    depth: int | None = None,
    embedder: Embedder | None = None,
) -> list[Recalled]:
    """The best first, from the scope's person's memories and the shared ones. It writes nothing.

    Args:
        where: With `since` and `until`, as in `Criteria`. They apply before anything is ranked.
        depth: How many candidates each retriever gives. By default it is `limit`.
    """
    query = clean_text(query, name="query", limit=QUERY_LIMIT)
    check_range("limit", limit, 1, 200)
    check_range("min_importance", min_importance, 0, 10, whole=False)
    check_range("max_episodes", max_episodes or 0, 0, 1000)
    check_range("token_budget", token_budget or 0, 0, 10_000_000)
    check_range("hops", hops, 0, 5)
    check_range("decay", decay, 0, 1, whole=False)
    check_range("max_nodes", max_nodes, 0, 200)
    if UNSTORABLE.search(outside_thread):
        raise Invalid("outside_thread holds a character that no thread can have.")
    as_of = _validate_as_of(scope, as_of)
    filters = Filter(scope, _validate_layers(layers), as_of, min_importance, outside_thread)
    filters = filters.meeting(Criteria(where or {}, since, until))
    with force_index_scans(scope):
        speakers, entities = by_name(filters, query)
    question = parse_question(query, speakers, filters.today)
    overview = bool(ASKS_OVERVIEW.search(query))
    filters = replace(filters, spans=question.spans, overview=overview)
    query_vector = embed_question(scope, question, embedder)

    def best(gathered: Gathered) -> tuple[Scored, list[int]]:
        scored = score(gathered)
        return scored, choose(
            gathered.rows,
            scored,
            limit=limit,
            relevant_only=relevant_only,
            max_episodes=max_episodes,
        )

    with force_index_scans(scope):
        gathered = gather_candidates(filters, question, query_vector, depth or limit)
        scored, places = best(gathered)
        direct = {gathered.rows[place].id for place in places}
        seeds = _activation_seeds(gathered, scored) | dict.fromkeys(entities, 1.0)
        if seeds and hops and decay and max_nodes:
            activation = spread_activation(
                filters, seeds, hops=hops, decay=decay, max_nodes=max_nodes
            )
            if activation:
                new = activation.keys() - {row.id for row in gathered.rows}
                rows = [
                    *gathered.rows,
                    *load_candidates(filters, question, query_vector, new, gathered.idf, reach=0),
                ]
                gathered = replace(gathered, rows=rows, activation=activation)
                scored, places = best(gathered)
        ids = [gathered.rows[place].id for place in places]
        memories = {each.pk: each for each in memories_by_id(ids)}
    results = [
        Recalled(
            memories[pk],
            round(float(scored.scores[place]), 3),
            why,
            span=_best_span(memories[pk], gathered.rows[place], gathered.idf),
            relevant=bool(scored.relevant[place]),
            filler=gathered.rows[place].pool == FILLER
            and not (question.asks_answer and memories[pk].speaker == ASSISTANT),
            spread=pk in gathered.activation and pk not in direct,
        )
        for pk, place, why in zip(ids, places, _explain(scored, places), strict=True)
        if pk in memories
    ]
    return results if token_budget is None else _fit_token_budget(results, token_budget)


def embed_question(
    scope: Scope, question: Question, embedder: Embedder | None
) -> QueryVector | None:
    """The question's vector, or None if recall must go by keywords alone."""
    try:
        embedder = embedder or configured_embedder(scope)
        # To the local model, all texts in a language that it cannot read are alike.
        latin, letters = (len(kind.findall(question.meaning)) for kind in (_LATIN, _LETTER))
        if embedder.name == LocalEmbedder.name and (latin * 2 < letters or question.is_foreign):
            return None
        [vector] = checked_vectors(embedder, [question.meaning])
        return QueryVector(embedder.name, vector, scale_of(embedder))
    except Exception as error:
        logger.warning("Recall goes on by keyword: %s", error)
        return None


def check_range(
    name: str, value: object, minimum: int, maximum: int, *, whole: bool = True
) -> None:
    kinds = (int,) if whole else (int, float)
    if not (isinstance(value, kinds) and minimum <= value <= maximum) or isinstance(value, bool):
        kind = "a whole number" if whole else "a number"
        raise Invalid(f"{name} must be {kind} from {minimum} to {maximum:,}, not {value!r}.")


def choose(
    rows: Sequence[Candidate],
    scored: Scored,
    *,
    limit: int,
    relevant_only: bool,
    max_episodes: int | None,
) -> list[int]:
    """Row indices, best first. Repeats, and fillers beyond a third, get only spare room."""
    first: list[int] = []
    spare: list[int] = []
    seen, fillers = set(), 0
    for place in np.argsort(-scored.scores, kind="stable").tolist():
        row = rows[place]
        if relevant_only and not scored.relevant[place]:
            continue
        if row.digest in seen or (row.pool == FILLER and fillers >= max(1, limit // 3)):
            spare.append(place)
            continue
        seen.add(row.digest)
        fillers += row.pool == FILLER
        first.append(place)
    room = limit if max_episodes is None else max_episodes
    chosen = []
    for place in first + spare:
        is_episode = rows[place].pool in (FILLER, Layer.EPISODIC)
        if room or not is_episode:
            chosen.append(place)
            room -= is_episode
    return sorted(chosen[:limit], key=lambda place: -scored.scores[place])


def _best_span(memory: Memory, row: Candidate, idf: Mapping[str, float]) -> TextSpan | None:
    """None for a short memory. One that is not yet indexed by passage is cut up now."""
    spans = [row.span] if row.span else passage_spans(memory)
    if len(spans) > 1:
        spans.sort(key=lambda x: -sum(idf.get(t, 0) for t in {*terms(memory.content[slice(*x)])}))
    return None if spans[0] == (0, len(memory.content)) else spans[0]


def _explain(scored: Scored, places: Sequence[int]) -> list[tuple[str, ...]]:
    """Why each of these rows was recalled, in words for people."""
    if not places:
        return []
    value = {name: values[list(places)] for name, values in scored.signals.items()}
    value["meaning"] = value["meaning"] * value["measured"]
    holds = {words: value[name] >= minimum for name, minimum, words in REASONS}
    beside_meaning = (value["measured"] > 0) & (value["nearby_meaning"] > value["meaning"] + 0.05)
    beside_words = value["passage_words"] > value["own_words"] + 0.2
    holds["Beside a turn that matches"] = beside_meaning | beside_words
    rows = zip(*(each.tolist() for each in holds.values()), strict=True)
    return [tuple(compress(holds, x)) or ("Among the nearest, though not close",) for x in rows]


def _validate_layers(layers: Collection[str] | None) -> list[str]:
    """With none named, all but working notes."""
    if not layers:
        return [layer for layer in Layer.values if layer != Layer.WORKING]
    if isinstance(layers, str) or any(layer not in Layer.values for layer in layers):
        raise Invalid(f"layers must be a list of these: {', '.join(Layer.values)}.")
    return [layer for layer in Layer.values if layer in layers]


def _validate_as_of(scope: Scope, moment: datetime | None) -> datetime | None:
    """A time with no zone is in the tenant's."""
    if moment is None:
        return None
    if not isinstance(moment, datetime) or not 1000 <= moment.year <= 9000:
        raise Invalid("as_of must be a date and time between the years 1000 and 9000.")
    return moment if moment.tzinfo else moment.replace(tzinfo=scope.tenant.zone)


def _activation_seeds(gathered: Gathered, scored: Scored) -> dict[UUID, float]:
    """The best rows that clear the floor, each with its share of the top score."""
    rows = zip(scored.scores.tolist(), gathered.rows, scored.relevant, strict=True)
    hits = [(value, row.id) for value, row, ok in rows if ok and value > 0 and row.pool != FILLER]
    hits = sorted(hits, reverse=True)[:SPREADING_HITS]
    return {pk: value / hits[0][0] for value, pk in hits}


def _fit_token_budget(results: list[Recalled], budget: float) -> list[Recalled]:
    kept = []
    for result in results:
        cost = quote_tokens(result.memory, result.span)
        if cost <= budget:
            kept.append(result)
            budget -= cost
    return kept
