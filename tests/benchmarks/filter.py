"""A recall whose filter matches 50 of 100,000 memories, beside those 50 alone and no filter."""

from collections import defaultdict
from dataclasses import replace
from statistics import median
from time import perf_counter

import numpy as np

from memory.index.embedding import default_embedder
from memory.recall.search import recall
from tests.benchmarks import corpus
from tests.benchmarks.measuring import Remembered, new_scope, verdict, write_all
from tests.benchmarks.scale import FEW, LARGE, draft

WHERE = {"agent": "travel"}


def summed_vectors(texts):
    """The sum of each text's words' vectors, since embedding them all takes many minutes."""
    words = sorted({word for text in texts for word in text.split()})
    of_word = dict(zip(words, default_embedder().embed(words), strict=True))
    sums = np.array([sum(of_word[word] for word in text.split()) for text in texts])
    sums -= sums.mean(axis=0)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def run():
    texts = corpus.texts(corpus.STATEMENTS, LARGE, seed=1)
    questions = corpus.texts(corpus.QUESTIONS, 60, seed=2)
    embedder = Remembered(
        zip([*texts, *questions], summed_vectors([*texts, *questions]), strict=True)
    )
    wanted = range(7, LARGE, LARGE // FEW + 1)
    drafts = [
        replace(draft(text, n), metadata=WHERE if n in wanted else {"agent": f"other-{n % 9}"})
        for n, text in enumerate(texts)
    ]
    large, alone = new_scope("large"), new_scope("alone")
    print("Loading 100,000 memories, all with metadata...", flush=True)
    write_all(large, drafts, embedder)
    write_all(alone, [drafts[n] for n in wanted], embedder)

    jobs = {"filtered": (large, WHERE), "unfiltered": (large, None), "alone": (alone, None)}
    times, results = defaultdict(list), defaultdict(list)
    for question in questions * 2:
        for name, (scope, where) in jobs.items():  # In turns, so that other load slows all alike.
            began = perf_counter()
            found = recall(scope, question, where=where, embedder=embedder)
            times[name].append(1000 * (perf_counter() - began))
            results[name].append([(each.memory.content, each.score) for each in found])
    for name, each in times.items():
        print(f"{name}: median {median(each):.1f} ms")
    same = sum(a == b for a, b in zip(results["filtered"], results["alone"], strict=True))
    ratio = median(times["filtered"]) / median(times["unfiltered"])
    total = len(results["alone"])
    return all(
        [
            verdict(f"{same} of {total} give the same results and scores as alone", same == total),
            verdict(f"{ratio:.2f} of an unfiltered recall's time, at most 2", ratio <= 2),
        ]
    )
