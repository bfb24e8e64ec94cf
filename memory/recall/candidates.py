"""Reads the candidates, with what scoring needs of each. No vector leaves Postgres."""

from collections.abc import Collection
from uuid import UUID

from memory.models import Layer
from memory.recall import retrievers
from memory.recall.filters import Filter, memory_join_sql
from memory.recall.question import Question
from memory.recall.retrievers import QueryVector, cosine_sql, term_keys
from memory.recall.scoring import WINDOW, Candidate, Gathered
from memory.text.words import terms
from tenants.db import array_text, fetch


def gather_candidates(
    filters: Filter, question: Question, query_vector: QueryVector | None, limit: int
) -> Gathered:
    """Run every retriever, and load the rows that they found."""
    idf, rare = retrievers.term_weights(filters, question)
    # A fact has no speaker, so it is found by the name in its text.
    names = {term: 1.0 for name in question.people for term in terms(name)}
    ids = retrievers.by_keyword(filters, names | idf, limit)
    if query_vector:
        ids += retrievers.by_vector(filters, question, query_vector, limit)
    if question.spans:
        ids += retrievers.by_date(filters, question, query_vector)
    return Gathered(question, load_candidates(filters, question, query_vector, ids), idf, rare, {})


def load_candidates(
    filters: Filter,
    question: Question,
    query_vector: QueryVector | None,
    ids: Collection[UUID],
    reach: int = max(WINDOW),
) -> list[Candidate]:
    """These and their neighbouring turns, where the filter allows. The latest come first."""
    wanted = term_keys(filters, [*question.terms, *terms(" ".join(question.people))])
    rows = fetch(
        f"""WITH chosen(pk) AS (
            SELECT unnest(%(ids)s::uuid[])
            UNION SELECT beside.id FROM unnest(%(ids)s::uuid[]) seed {memory_join_sql("seed")}
            CROSS JOIN LATERAL (
                SELECT id FROM memory_memory turn
                WHERE turn.thread = memory_memory.thread AND turn.thread <> ''
                AND turn.position BETWEEN memory_memory.position - %(reach)s
                    AND memory_memory.position + %(reach)s
                AND turn.person_id IS NOT DISTINCT FROM memory_memory.person_id
                ORDER BY turn.position OFFSET 0
            ) beside
        )
        SELECT pk, pool, digest, speaker, person_id IS NULL, thread, position, occurred_at,
            valid_to, length, asking, has_time, names, told,
            {cosine_sql("pk") if query_vector else "NULL"},
            ARRAY(
                SELECT ARRAY[term, count, asked::int] FROM (
                    SELECT * FROM memory_posting WHERE memory_id = pk OFFSET 0
                ) postings WHERE term = ANY(%(terms)s::int8[])
            )
        FROM chosen {memory_join_sql("pk")}
        CROSS JOIN LATERAL (SELECT * FROM memory_wording WHERE memory_id = pk LIMIT 1) wording
        WHERE {filters.condition} ORDER BY occurred_at DESC, wording.id DESC""",
        ids=array_text(set(ids)),
        reach=reach,
        terms=array_text(wanted),
        **(query_vector.values if query_vector else {}),
    )
    zone, found = filters.scope.tenant.zone, []
    for pk, pool, digest, speaker, shared, thread, position, at, end, *rest in rows:
        length, asking, has_time, names, told, cosine, postings = rest
        closed = end and pool == Layer.SEMANTIC
        found.append(
            Candidate(
                id=pk,
                pool=pool,
                digest=digest,
                speaker=speaker,
                thread=None if position is None else (shared, thread),
                position=position or 0,
                day=at.astimezone(zone).toordinal(),
                last_day=end.astimezone(zone).toordinal() if closed else None,
                length=length,
                asking=asking,
                has_time=has_time,
                names=names,
                told=told,
                cosine=query_vector.scale(cosine) if query_vector and cosine is not None else None,
                counts={wanted[key][1]: count for key, count, _ in postings},
                asked=frozenset(wanted[key][1] for key, _, asked in postings if asked),
            )
        )
    return found
