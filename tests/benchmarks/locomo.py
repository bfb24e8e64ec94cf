"""Evidence recall@10 on LoCoMo (Maharana et al., 2024), with no language model."""

import json
import re
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from memory.recall.scoring import FITTED, WEIGHTS, Gathered, score
from memory.recall.search import choose, recall
from memory.store.episodes import Episode
from memory.text.words import terms
from tests.benchmarks.measuring import (
    Remembered,
    new_scope,
    verdict,
    watching_candidates,
    write_all,
)

CATEGORIES = {1: "Multi-hop", 2: "Temporal", 3: "Open", 4: "Single-hop"}
TARGET = 0.82


class Case(NamedTuple):
    conversation: int
    category: int
    evidence: set
    gathered: Gathered
    found: dict  # The ids that each method gave.


def run(path):
    samples = json.loads(path.read_text(encoding="utf-8-sig"))
    cases = [case for number, sample in enumerate(samples) for case in ask(number, sample)]
    print(f"LoCoMo: {len(samples)} conversations, {len(cases)} questions")
    if len(samples) > 1:
        for number in range(len(samples)):
            weights = WEIGHTS | fit([case for case in cases if case.conversation != number])
            for case in cases:
                if case.conversation == number:
                    case.found["Refitted, one conversation left out"] = top_ten(case, weights)
    print(f"| Recall@10 | All | {' | '.join(CATEGORIES.values())} |\n{'|---' * 6}|")
    for method in cases[0].found:
        groups = [cases, *([c for c in cases if c.category == each] for each in CATEGORIES)]
        print(f"| {method} | {' | '.join(f'{share(group, method):.3f}' for group in groups)} |")
    each = ([case for case in cases if case.conversation == n] for n in range(len(samples)))
    print("By conversation:", *(f"{share(group, 'Symfonic'):.3f}" for group in each))
    print("Fitted on all:", {name: round(weight, 2) for name, weight in fit(cases).items()})
    return verdict(f"recall@10 is at least {TARGET}", share(cases, "Symfonic") >= TARGET)


def share(cases, method):
    return np.mean([len(c.evidence & set(c.found[method])) / len(c.evidence) for c in cases])


def episodes(talk):
    for sitting in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        at = datetime.strptime(talk[f"{sitting}_date_time"], "%I:%M %p on %d %B, %Y").replace(
            tzinfo=UTC
        )
        for turn in talk[sitting]:
            picture = f" [shares {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            text, speaker = turn["text"] + picture, turn["speaker"]
            yield turn["dia_id"], Episode(text, speaker=speaker, thread=sitting, occurred_at=at)


def ask(number, sample):
    scope, embedder = new_scope(f"conversation-{number}"), Remembered()
    turns = dict(episodes(sample["conversation"]))
    ids = write_all(scope, list(turns.values()), embedder)
    id_of = dict(zip(turns, ids, strict=True))
    # The two plain methods see the speaker's name, which they have no other way to use.
    texts = [f"{turn.speaker}: {turn.content}" for turn in turns.values()]
    vectors, counts = embedder.embed(texts), [Counter(terms(text)) for text in texts]
    for qa in sample["qa"]:
        cited = re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))
        evidence, text = {id_of[turn] for turn in cited if turn in id_of}, qa["question"]
        if qa["category"] not in CATEGORIES or not evidence:
            continue
        with watching_candidates() as seen:
            results = recall(scope, text, embedder=embedder)
        floored = recall(scope, text, relevant_only=True, embedder=embedder)
        plain = {
            "Cosine only": vectors @ embedder.embed([text])[0],
            "BM25 only": bm25(text, counts),
        }
        found = {name: [ids[at] for at in np.argsort(-each)[:10]] for name, each in plain.items()}
        found["Symfonic"] = [each.memory.pk for each in results]
        found["Symfonic, `relevant_only`"] = [each.memory.pk for each in floored]
        found["Among the candidates"] = [row.id for row in seen[-1].rows]
        yield Case(number, qa["category"], evidence, seen[-1], found)


def bm25(question, counts):
    lengths = np.array([each.total() for each in counts])
    table = np.array([[each[term] for each in counts] for term in set(terms(question)) or [""]])
    idf = np.log((len(counts) + 1) / ((table > 0).sum(1) + 0.5))
    return idf @ (table * 2.2 / (table + 0.3 + 0.9 * lengths / lengths.mean()))


def top_ten(case, weights):
    rows, scored = case.gathered.rows, score(case.gathered, weights)
    places = choose(rows, scored, limit=10, relevant_only=False, max_episodes=None)
    return [rows[place].id for place in places]


def fit(cases, penalty=0.3):
    """Softmax regression over each question's candidates, from zero, by damped Newton steps."""
    data = []
    for case in cases:
        signals = score(case.gathered).signals
        target = np.array([row.id in case.evidence for row in case.gathered.rows])
        data.append((np.stack([signals[name] for name in FITTED], 1), target / len(case.evidence)))
    weights = np.zeros(len(FITTED))
    for _ in range(30):
        gradient, curvature = penalty * weights, penalty * np.eye(len(FITTED))
        for values, target in data:
            scores = values @ weights
            odds = np.exp(scores - scores.max())
            odds /= odds.sum()
            centred = values - odds @ values
            gradient = gradient - target @ centred
            curvature += target.sum() * (centred.T * odds) @ centred
        move = np.linalg.solve(curvature, gradient)
        weights -= move / max(1, 1.5 * np.sqrt(move @ gradient / len(data)))
        if abs(move).max() < 0.01:
            break
    return dict(zip(FITTED, weights.tolist(), strict=True))
