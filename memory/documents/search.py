"""Hybrid search over documents' passages, by keyword and by vector."""

import math
from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from memory.index.embedding import Embedder
from memory.models import PASSAGE, Memory
from memory.recall.filters import Filter, force_index_scans, memory_join_sql
from memory.recall.question import Question, parse_question
from memory.recall.retrievers import QueryVector, by_vector, cosine_sql, term_keys
from memory.recall.search import QUERY_LIMIT, check_range, embed_question
from memory.text.words import terms
from tenants.db import fetch
from tenants.prepared import array_text
from tenants.scope import Scope
from tenants.text import clean_text

MAX_RESULTS = 20
CANDIDATES = 40  # By keyword, and as many by meaning.
KEYWORD_WEIGHT = 0.6  # What having all of a question's words adds to a cosine.
MIN_SCORE = 0.4
BELOW_BEST = 0.3  # A passage that scores this much under the best one is left out.


@dataclass(frozen=True)
class PassageMatch:
    passage: Memory
    score: float


class _PassageFilter(Filter):
    condition = f"layer = '{PASSAGE}'"


class _CustomersFilter(Filter):
    condition = "document_id IN (SELECT id FROM memory_document WHERE for_customers)"


def search_passages(
    scope: Scope, query: str, *, limit: int = 5, embedder: Embedder | None = None
) -> list[PassageMatch]:
    """The best first. None when nothing is near enough."""
    query = clean_text(query, name="query", limit=QUERY_LIMIT)
    check_range("limit", limit, 1, MAX_RESULTS)
    filters = (_CustomersFilter if scope.is_customer else _PassageFilter)(
        Scope(scope.tenant_id), [PASSAGE]
    )
    question = parse_question(query, (), filters.today)
    # A date is a thing to look for here, and not the time at which something was said.
    wanted = list(dict.fromkeys([*question.terms, *terms(query)]))[: 2 * len(question.terms) + 4]
    query_vector = embed_question(scope, question, embedder)
    with force_index_scans(scope):
        weights = _weights(filters, wanted)
        ids = {*_by_keyword(filters, weights)}
        ids |= {*by_vector(filters, question, query_vector, CANDIDATES)} if query_vector else set()
        cosines = _cosines(ids, query_vector) if query_vector else {}
        passages = list(Memory.with_passages.filter(pk__in=ids))
    found = [PassageMatch(x, _score(x, question, weights, cosines.get(x.pk))) for x in passages]
    found.sort(key=lambda each: (-each.score, each.passage.sequence))
    floor = max(MIN_SCORE, found[0].score - BELOW_BEST) if found else MIN_SCORE
    return [each for each in found[:limit] if each.score >= floor]


def _weights(filters: Filter, wanted: list[str]) -> dict[str, float]:
    """Each term's idf. The 20 keeps a word that a small library lacks from outweighing the rest."""
    keys = term_keys(filters, wanted)
    size = Memory.with_passages.filter(tenant=filters.scope.tenant_id, layer=PASSAGE).count()
    counts = fetch(
        """SELECT wanted, (SELECT count(*) FROM memory_posting WHERE term = wanted)
        FROM unnest(%(keys)s::int8[]) wanted""",
        keys=array_text(keys),
    )
    return {keys[key][1]: math.log(1 + (size + 20) / (count + 1)) for key, count in counts}


def _by_keyword(filters: Filter, weights: dict[str, float]) -> list[UUID]:
    keys = term_keys(filters, list(weights))
    rows = fetch(
        f"""SELECT pk FROM (
            SELECT memory_id AS pk, sum(weight * count / (count + 0.3)) AS fit, min(id) AS first
            FROM unnest(%(keys)s::int8[], %(weights)s::float8[]) wanted(key, weight)
            CROSS JOIN LATERAL (SELECT * FROM memory_posting WHERE term = key OFFSET 0) posting
            GROUP BY 1 ORDER BY fit DESC, first OFFSET 0
        ) ranked {memory_join_sql("pk")}
        WHERE {filters.condition} ORDER BY fit DESC, first LIMIT %(limit)s""",
        keys=array_text(keys),
        weights=array_text([weights[term] for _, term in keys.values()]),
        limit=CANDIDATES,
    )
    return [pk for (pk,) in rows]


def _cosines(ids: set[UUID], query_vector: QueryVector) -> dict[UUID, float]:
    sql = f"SELECT pk, {cosine_sql('pk')} FROM unnest(%(ids)s::uuid[]) pk"
    rows = fetch(sql, ids=array_text(ids), **query_vector.values)
    return {pk: query_vector.scale(cosine) for pk, cosine in rows if cosine is not None}


def _score(
    passage: Memory, question: Question, weights: dict[str, float], cosine: float | None
) -> float:
    counts = Counter(terms(passage.content))
    met = sum(weight * counts[term] / (counts[term] + 0.3) for term, weight in weights.items())
    share = min(1.0, 1.3 * met / sum(weights.values())) if weights else 0
    if not question.singular.isdisjoint(counts):  # A code or a name, which a vector blurs.
        share = max(share, 0.5)
    # With no vector, the words stand for the meaning too.
    return round((share / 2 if cosine is None else cosine) + KEYWORD_WEIGHT * share, 3)
