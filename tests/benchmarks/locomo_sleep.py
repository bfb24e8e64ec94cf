"""LoCoMo's recall@10 before and after seven full consolidations, 30 days apart, with no model."""

import json
import re
from datetime import timedelta
from statistics import mean

import time_machine
from django.utils import timezone

from memory.consolidation.runner import consolidate
from memory.recall.search import recall
from tests.benchmarks.locomo import CATEGORIES, episodes
from tests.benchmarks.measuring import Remembered, new_scope, verdict, write_all

RUNS, APART = 7, timedelta(days=30)


def run(path):
    before, after = [], []
    for number, sample in enumerate(json.loads(path.read_text(encoding="utf-8-sig"))):
        scope, embedder = new_scope(f"slept-{number}"), Remembered()
        turns = dict(episodes(sample["conversation"]))
        id_of = dict(zip(turns, write_all(scope, list(turns.values()), embedder), strict=True))
        first, start, changes = shares(scope, sample, id_of, embedder), timezone.now(), 0
        for night in range(1, RUNS + 1):
            with time_machine.travel(start + night * APART):
                report = consolidate(scope, embedder=embedder)
            assert report.status == "completed"
            changes += report.changes
        with time_machine.travel(start + RUNS * APART):
            last = shares(scope, sample, id_of, embedder)
        print(f"{number}: {mean(first):.4f} to {mean(last):.4f}, {changes:,} changes", flush=True)
        before, after = before + first, after + last
    return verdict(
        f"recall@10 is {mean(after):.4f} after {RUNS} runs, no lower than {mean(before):.4f}",
        mean(after) >= mean(before),
    )


def shares(scope, sample, id_of, embedder):
    found = []
    for qa in sample["qa"]:
        cited = re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))
        evidence = {id_of[turn] for turn in cited if turn in id_of}
        if qa["category"] in CATEGORIES and evidence:
            results = recall(scope, qa["question"], embedder=embedder)
            found.append(len(evidence & {each.memory.pk for each in results}) / len(evidence))
    return found
