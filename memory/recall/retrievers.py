"""Candidate retrieval: by name, by vector, by keyword and by date. Every query is bounded."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils.functional import cached_property

from memory.index import keys
from memory.index.calibration import Scale
from memory.index.embedding import Vectors
from memory.index.partitions import IndexPartition, load_partitions
from memory.index.writer import vector_text
from memory.models import Layer
from memory.recall.filters import MAX_EXACT_SCAN, Filter, memory_join_sql
from memory.recall.question import Question, find_name, possible_names
from tenants.prepared import array_text

SHORTLIST_FACTOR = 6  # This many times a pool's quota are compared exactly.
MAX_POSTINGS = 300  # The latest that are read, for each term, owner and pool.
MAX_DATED = 300
DATE_QUOTA, PERSON_QUOTA = 20, 15
TYPICAL_LENGTH = 15
MAX_COUNTED = 3000  # Beyond it, a larger tenant changes no term's weight.


@dataclass(frozen=True)
class QueryVector:
    """A question's embedding, with its model and that model's calibration."""

    model: str
    vector: Vectors
    scale: Scale

    @cached_property
    def values(self) -> dict[str, object]:
        return {"model": self.model, "size": len(self.vector), "vector": vector_text(self.vector)}


def cosine_sql(column: str) -> str:
    """SQL for a memory's nearest passage's cosine. NULL with no vector of the question's model."""
    return f"(SELECT max(cosine) FROM {cosines_sql(column)})"


def cosines_sql(column: str) -> str:
    return f"""(
        SELECT passage, -(vector <#> %(vector)s::halfvec) AS cosine FROM memory_embedding
        WHERE memory_id = {column} AND model = %(model)s AND vector_dims(vector) = %(size)s
    ) cosines"""


def by_name(filters: Filter, text: str) -> tuple[list[str], list[UUID]]:
    """The speakers and the entities that a text may name."""
    names = possible_names(text)
    speakers, entities = (
        array_text([keys.term_key(owner, pool, name) for owner in filters.owners for name in names])
        for pool in (keys.SPEAKER, keys.ENTITY)
    )
    rows = filters.fetch(
        f"""{_narrow_postings(filters, "%(speakers)s::int8[] || %(entities)s::int8[]")}
        SELECT memory_memory.id, speaker, CASE WHEN kind = 'entity' THEN content END
        FROM unnest(%(speakers)s::int8[] || %(entities)s::int8[]) wanted
        CROSS JOIN LATERAL {_postings_sql("wanted", "5")} {memory_join_sql("memory_id")}""",
        speakers=speakers,
        entities=entities,
    )
    return (
        sorted({speaker for _, speaker, _ in rows if speaker}),
        [pk for pk, _, name in rows if name and find_name(name, text) >= 0],
    )


def by_vector(
    filters: Filter, question: Question, query_vector: QueryVector, limit: int
) -> list[UUID]:
    """The nearest of each owner and pool, and the nearest by a named person or at a named time."""
    quotas = {
        keys.partition_key(owner, pool, query_vector.model, len(query_vector.vector)): _quota(
            pool, limit
        )
        for owner in filters.owners
        for pool in filters.pools
    }
    deeper = 4 if question.people or question.spans else 1
    seeds, ranked = [], []
    for key, partition in load_partitions(quotas).items():
        rows = _nearest(filters, query_vector, partition, quotas[key], quotas[key] * deeper)
        seeds += [pk for _, pk, _, _ in rows[: quotas[key]]]
        ranked += rows
    ranked.sort(reverse=True)
    periods = [(filters.midnight(a, -2), filters.midnight(b, 8)) for a, b in question.spans]
    theirs = [pk for _, pk, speaker, _ in ranked if speaker in question.people]
    dated = [pk for _, pk, _, at in ranked if any(start <= at < end for start, end in periods)]
    return seeds + theirs[:PERSON_QUOTA] + dated[: DATE_QUOTA // 2]


def _nearest(
    filters: Filter, query_vector: QueryVector, partition: IndexPartition, min_rows: int, limit: int
) -> list[Any]:
    """If the filter rejects most of a shortlist, try a longer one, or the few rows it allows."""
    if filters.few is not None:
        ids = partition.intersect(filters.few)
        return _rank_exactly(filters, query_vector, ids, limit) if ids else []
    count = SHORTLIST_FACTOR * min_rows
    while True:
        rows = _rank_exactly(
            filters, query_vector, partition.nearest(query_vector.vector, count), limit
        )
        if len(rows) >= min_rows or count >= len(partition.ids):
            return rows
        count *= 8
        if (
            min(count, len(partition.ids)) > MAX_EXACT_SCAN
            and (few := filters.allowed_ids) is not None
        ):
            return _rank_exactly(filters, query_vector, partition.intersect(few), limit)


def _rank_exactly(
    filters: Filter, query_vector: QueryVector, ids: list[str], limit: int
) -> list[Any]:
    """Filter a shortlist, and rank it by exact cosine."""
    rows = filters.fetch(
        f"""SELECT cosine, pk, speaker, occurred_at FROM (
            SELECT pk, {cosine_sql("pk")} AS cosine FROM unnest(%(ids)s::uuid[]) pk
            ORDER BY 2 DESC OFFSET 0
        ) ranked {memory_join_sql("pk")}
        WHERE {filters.condition} ORDER BY cosine DESC LIMIT %(limit)s""",
        ids=array_text(ids),
        limit=limit,
        **query_vector.values,
    )
    return [row for row in rows if row[0] is not None]  # It has moved to another model.


def term_keys(
    filters: Filter, terms: Sequence[str], variants: Mapping[str, str] = {}
) -> dict[int, tuple[str, str]]:
    """Each key's pool and term. A variant's key gives the term that it stands for."""
    spellings = {term: term for term in terms} | dict(variants)
    return {
        keys.term_key(owner, pool, spelling): (pool, term)
        for owner in filters.owners
        for pool in filters.pools
        for spelling, term in spellings.items()
    }


def term_weights(filters: Filter, question: Question) -> tuple[dict[str, float], frozenset[str]]:
    """Each term's idf, and the rare terms. Asking about a word does not make it common."""
    wanted = term_keys(filters, question.terms, question.variants)
    wanted = {key: each for key, each in wanted.items() if each[0] != keys.FILLER}
    sizes = [keys.term_key(owner, keys.ALL, "") for owner in filters.owners]
    rows = filters.fetch(
        f"""{_narrow_postings(filters)}
        SELECT wanted, (SELECT count(*) FROM {_postings_sql("wanted", "most")})
        FROM unnest(%(terms)s::int8[], %(limits)s::int[]) each(wanted, most)""",
        terms=array_text([*wanted, *sizes]),
        limits=array_text([MAX_POSTINGS] * len(wanted) + [MAX_COUNTED] * len(sizes)),
    )
    size = sum(count for key, count in rows if key not in wanted)
    found: Counter[str] = Counter()
    for key, count in rows:
        if key in wanted:
            found[wanted[key][1]] += count
    # The 100 keeps words that a small tenant has never seen from outweighing the rest.
    idf = {term: math.log((size + 101) / (found[term] + 0.5)) for term in question.terms}
    return idf, frozenset(term for term in idf if found[term] <= max(5, size / 100))


def by_keyword(
    filters: Filter, question: Question, idf: dict[str, float], limit: int
) -> list[UUID]:
    """The best of each pool by a passage's BM25, with k1 = 1.2 and b = 0.4."""
    wanted = term_keys(filters, list(idf), question.variants)
    rows = filters.fetch(
        f"""{_narrow_postings(filters)}
        SELECT best.pk FROM unnest(%(each_pool)s::text[], %(quotas)s::int[]) pools(name, quota)
        CROSS JOIN LATERAL (
            SELECT pk FROM (
                SELECT memory_id AS pk, max(posting.id) AS latest,
                    sum(idf * count / (count + 0.72::float8 + %(damping)s::float8 * length)) AS bm25
                FROM unnest(%(terms)s::int8[], %(pools)s::text[], %(idf)s::float8[])
                    wanted(key, pool, idf)
                CROSS JOIN LATERAL {_postings_sql("key", str(MAX_POSTINGS))}
                WHERE pool = name GROUP BY 1, passage ORDER BY bm25 DESC, latest DESC OFFSET 0
            ) ranked {memory_join_sql("pk")}
            WHERE {filters.condition} ORDER BY bm25 DESC, latest DESC LIMIT quota
        ) best""",
        each_pool=array_text(filters.pools),
        quotas=array_text([_quota(pool, limit) for pool in filters.pools]),
        terms=array_text(wanted),
        pools=array_text([pool for pool, _ in wanted.values()]),
        idf=array_text([idf[term] for _, term in wanted.values()]),
        damping=0.48 / TYPICAL_LENGTH,
    )
    return [pk for (pk,) in rows]


def by_date(filters: Filter, question: Question, query_vector: QueryVector | None) -> list[UUID]:
    """The nearest among those from two days before a span to a week after, or that tell of it."""
    spans = question.spans
    months = sorted({term for span in spans for term in keys.month_terms(span)})
    periods = [(a, b) for a, b in spans] + [(a - timedelta(2), b + timedelta(7)) for a, b in spans]
    order = cosine_sql("pk") if query_vector else "pk"
    rows = filters.fetch(
        f"""{_narrow_postings(filters, "%(months)s::int8[]")}
        SELECT pk FROM (
            (SELECT said.id AS pk
            FROM unnest(%(starts)s::timestamptz[], %(ends)s::timestamptz[]) period(start, stop),
                unnest(%(layers)s::text[]) wanted
            CROSS JOIN LATERAL (
                SELECT id FROM memory_memory WHERE layer = wanted
                AND occurred_at >= start AND occurred_at < stop AND {filters.condition}
                ORDER BY occurred_at LIMIT %(limit)s
            ) said LIMIT %(limit)s)
            UNION (SELECT memory_id FROM unnest(%(months)s::int8[]) wanted
            CROSS JOIN LATERAL {_postings_sql("wanted", "%(limit)s")} {memory_join_sql("memory_id")}
            WHERE {filters.condition} LIMIT %(limit)s / 3)
        ) dated ORDER BY {order} DESC NULLS LAST LIMIT %(kept)s""",
        starts=[filters.midnight(first) for first, _ in periods],
        ends=[filters.midnight(last, 1) for _, last in periods],
        layers=array_text(filters.layers),
        months=array_text(term_keys(filters, months)),
        limit=MAX_DATED,
        kept=DATE_QUOTA * 3 // 2,
        **(query_vector.values if query_vector else {}),
    )
    return [pk for (pk,) in rows]


def _narrow_postings(filters: Filter, terms: str = "%(terms)s::int8[]") -> str:
    """SQL that shadows the index with that of a narrow filter's memories, as if they were alone."""
    if filters.few is None:
        return ""
    return f"""WITH memory_posting AS MATERIALIZED (
        SELECT theirs.* FROM unnest(%(few)s::uuid[]) pk
        CROSS JOIN LATERAL (SELECT * FROM memory_posting WHERE memory_id = pk OFFSET 0) theirs
        WHERE term = ANY({terms})
    )"""


def _postings_sql(key: str, limit: str) -> str:
    """SQL for a term's latest postings. As in `memory_join_sql`, one index gives this order."""
    return f"""(
        SELECT * FROM memory_posting WHERE term BETWEEN {key} AND {key}
        ORDER BY term DESC, id DESC LIMIT {limit}
    ) posting"""


def _quota(pool: str, limit: int) -> int:
    if pool == keys.FILLER:
        return max(limit // 3, 12)
    return max(limit, 20 if pool == Layer.EPISODIC else 12)
