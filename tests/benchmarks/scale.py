"""Recall among 10,000 and 100,000 memories, straight after loading them, with no ANALYZE."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, median
from time import perf_counter

from django.db import connection

from memory.index.writer import vector_text
from memory.recall.search import recall
from memory.store.episodes import Episode
from memory.store.facts import Fact
from tenants.models import Person
from tenants.scope import Scope, scoped
from tests.benchmarks import corpus
from tests.benchmarks.measuring import (
    Remembered,
    new_scope,
    verdict,
    watching_candidates,
    write_all,
)
from tests.benchmarks.other_checkout import recall_in

SMALL, LARGE, FEW, ROUNDS = 10_000, 100_000, 50, 2
START = datetime(2023, 1, 1, tzinfo=UTC)


def run(against=None):
    texts = corpus.texts(corpus.STATEMENTS, LARGE, seed=1)
    questions = corpus.texts(corpus.QUESTIONS, 60, seed=2)
    embedder = Remembered(zip(texts, corpus.vectors(texts), strict=True))
    embedder.embed(questions)
    large, small, tiny = (new_scope(slug) for slug in ("large", "small", "tiny"))
    print("Loading 110,000 memories...", flush=True)
    for scope, count in ((small, SMALL), (tiny, FEW), (large, LARGE)):
        write_all(scope, [draft(text, n) for n, text in enumerate(texts[:count])], embedder)

    jobs = {
        "recall at 10,000": lambda question: recall(small, question, embedder=embedder),
        "recall at 100,000": lambda question: recall(large, question, embedder=embedder),
        "exact scan at 100,000": lambda question: exact(large, question, embedder),
        "that scan on one core": lambda question: exact(large, question, embedder, workers=0),
    }
    began = perf_counter()
    recall(large, questions[0], embedder=embedder)
    print(f"a process's first recall at 100,000: {1000 * (perf_counter() - began):.0f} ms")
    times = defaultdict(list)
    for question in questions * ROUNDS:
        for name, job in jobs.items():  # In turns, so that other load slows all alike.
            began = perf_counter()
            job(question)
            times[name].append(1000 * (perf_counter() - began))
    for name, each in times.items():
        slow = sorted(each)[len(each) * 95 // 100]
        print(f"{name}: median {median(each):.1f} ms, 95th percentile {slow:.1f} ms")
    lesser, greater, *scans = (median(each) for each in times.values())
    scan = min(scans)
    kept, beside = (mean(among(s, q, embedder) for q in questions) for s in (large, tiny))
    alone = among_many(large, questions, embedder)
    return all(
        [
            against is None or compare(against, small, questions),
            verdict(f"{greater / scan:.2f} of the faster scan's time, at most 1", greater <= scan),
            verdict(
                f"{greater / lesser:.2f} times that at 10,000, at most 5", greater <= 5 * lesser
            ),
            verdict(f"{kept:.1%} of the exact top ten are candidates, at least 95%", kept >= 0.95),
            verdict(f"{beside:.1%} of them in a tenant of {FEW} beside it", beside == 1),
            verdict(f"{alone:.1%} of a person's own nearest, in the large tenant", alone == 1),
        ]
    )


def compare(folder, scope, questions):
    """Each in a process of its own, in turns. The first round only warms them up."""
    times = [], []
    with recall_in(Path.cwd(), scope) as ours, recall_in(folder, scope) as theirs:
        for number, question in enumerate(questions * (2 * ROUNDS + 1)):
            for side in (0, 1) if (number + number // len(questions)) % 2 else (1, 0):
                began = perf_counter()
                (ours, theirs)[side](question)
                times[side].append(1000 * (perf_counter() - began))
    here, there = (median(each[len(questions) :]) for each in times)
    claim = f"{here / there:.2f} of the other checkout's {there:.1f} ms at 10,000, at most 0.4"
    return verdict(claim, here <= 0.4 * there)


def draft(text, n):
    """One in ten is a fact. All are shared, so that every recall faces all of them."""
    at = START + timedelta(minutes=10 * n)
    if n % 10 == 9:
        return Fact(text, valid_from=at)
    return Episode(text, speaker=("Ana", "Ben")[n % 2], thread=f"talk-{n // 20}", occurred_at=at)


def exact(scope, question, embedder, workers=2):
    """Two workers beside the main process are Postgres's default."""
    with scoped(scope), connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL max_parallel_workers_per_gather = {workers}")
        cursor.execute(
            "SELECT memory_id FROM memory_embedding ORDER BY vector <=> %s::halfvec LIMIT 10",
            [vector_text(embedder.embed([question])[0])],
        )
        return {pk for (pk,) in cursor.fetchall()}


def candidates(scope, question, embedder):
    with watching_candidates() as seen:
        recall(scope, question, embedder=embedder)
    return seen[-1].question.meaning, {row.id for row in seen[-1].rows}


def among(scope, question, embedder):
    embedded, found = candidates(scope, question, embedder)
    return len(exact(scope, embedded, embedder) & found) / 10


def among_many(large, questions, embedder):
    with scoped(large):
        person = Person.objects.create(tenant_id=large.tenant_id, external_id="one")
    scope = Scope(large.tenant_id, person.pk)
    texts = corpus.texts(corpus.STATEMENTS, FEW, seed=3)
    ids = write_all(scope, [Episode(text) for text in texts], embedder)
    shares = []
    for question in questions:
        embedded, found = candidates(scope, question, embedder)
        cosines = embedder.embed(texts) @ embedder.embed([embedded])[0]
        shares.append(mean(ids[at] in found for at in cosines.argsort()[-10:]))
    return mean(shares)
