"""Reads the candidates, with what scoring needs of each. No vector leaves Postgres."""

from collections.abc import Collection, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any
from uuid import UUID

from memory.models import Layer
from memory.recall import retrievers
from memory.recall.filters import Filter, memory_join_sql
from memory.recall.question import Question
from memory.recall.retrievers import QueryVector, cosines_sql, term_keys
from memory.recall.scoring import WINDOW, Candidate, Gathered
from memory.text.words import terms
from tenants.prepared import array_text

KEYWORD_WEIGHT = 0.5  # In choosing a passage, what all of the question's words add to a cosine.


def gather_candidates(
    filters: Filter, question: Question, query_vector: QueryVector | None, limit: int
) -> Gathered:
    """Run every retriever, and load the rows that they found."""
    idf, rare = retrievers.term_weights(filters, question)
    # A fact has no speaker, so it is found by the name in its text.
    names = {term: 1.0 for name in question.people for term in terms(name)}
    ids = retrievers.by_keyword(filters, question, names | idf, limit)
    if query_vector:
        ids += retrievers.by_vector(filters, question, query_vector, limit)
    if question.spans:
        ids += retrievers.by_date(filters, question, query_vector)
    return Gathered(
        question, load_candidates(filters, question, query_vector, ids, idf), idf, rare, {}
    )


def load_candidates(
    filters: Filter,
    question: Question,
    query_vector: QueryVector | None,
    ids: Collection[UUID],
    idf: Mapping[str, float],
    reach: int = max(WINDOW),
) -> list[Candidate]:
    """These and their neighbouring turns, where the filter allows. The latest come first.

    Each memory is a candidate once, with the features of its passage that best fits the question.
    """
    wanted = term_keys(
        filters, [*question.terms, *terms(" ".join(question.people))], question.variants
    )
    of_passage = f"(SELECT cosine FROM {cosines_sql('pk')} WHERE passage = wording.passage LIMIT 1)"
    rows = filters.fetch(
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
        SELECT pk, {of_passage if query_vector else "NULL"},
            CASE WHEN passage = 0 THEN ARRAY(
                SELECT ARRAY[passage, term, count, asked::int] FROM (
                    SELECT * FROM memory_posting WHERE memory_id = pk OFFSET 0
                ) postings WHERE term = ANY(%(terms)s::int8[])
            ) END,
            passage, start, "end", pool, digest, speaker, person_id IS NULL, thread, position,
            occurred_at, valid_to, length, asking, has_time, personal, has_trait, names, told
        FROM chosen {memory_join_sql("pk")}
        CROSS JOIN LATERAL (SELECT * FROM memory_wording WHERE memory_id = pk OFFSET 0) wording
        WHERE {filters.condition} ORDER BY occurred_at DESC, sequence DESC, passage""",
        ids=array_text(set(ids)),
        reach=reach,
        terms=array_text(wanted),
        **(query_vector.values if query_vector else {}),
    )
    zone, found = filters.scope.tenant.zone, []
    weights = {
        key: idf.get(term, 0) / (sum(idf.values()) or 1) for key, (_, term) in wanted.items()
    }
    for pk, group in groupby(rows, key=itemgetter(0)):
        passages = list(group)
        postings = passages[0][2] or ()
        row = _best_passage(passages, postings, weights) if passages[1:] else passages[0]
        number, start, end, pool, digest, speaker, shared, thread, position, at, until = row[3:14]
        length, asking, has_time, personal, has_trait, names, told = row[14:]
        cosine, own = row[1], [each[1:] for each in postings if each[0] == number]
        closed = until and pool == Layer.SEMANTIC
        found.append(
            Candidate(
                id=pk,
                span=None if end is None else (start, end),
                pool=pool,
                digest=digest,
                speaker=speaker,
                thread=None if position is None else (shared, thread),
                position=position or 0,
                day=at.astimezone(zone).toordinal(),
                last_day=until.astimezone(zone).toordinal() if closed else None,
                length=length,
                asking=asking,
                has_time=has_time,
                personal=personal,
                has_trait=has_trait,
                names=names,
                told=told,
                cosine=query_vector.scale(cosine) if query_vector and cosine is not None else None,
                counts={wanted[key][1]: count for key, count, _ in own},
                asked=frozenset(wanted[key][1] for key, _, asked in own if asked),
            )
        )
    return found


def _best_passage(passages: list[Any], postings: Any, weights: Mapping[int, float]) -> Any:
    fits = {row[3]: row[1] or 0 for row in passages}
    for number, key, _, _ in postings:
        fits[number] += KEYWORD_WEIGHT * weights[key]
    return max(passages, key=lambda row: fits[row[3]])
