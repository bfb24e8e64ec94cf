"""Fits the ranker's weights on sets of histories, and scores each set when it is left out.

It packs a budget as a turn does, but runs no turn, so it has no profile.
"""

from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from agents.capabilities.memory.capability import FRAME_TOKENS, MemoryCapability
from memory.recall import search
from memory.recall.scoring import FITTED, WEIGHTS, Gathered, score
from memory.recall.selection import Selector
from tests.benchmarks.histories import History, read_histories
from tests.benchmarks.measuring import watching_candidates

BUDGET = MemoryCapability.token_budget - FRAME_TOKENS
PENALTY = 0.001  # On the squares of the weights.


class Case(NamedTuple):
    history: History
    question: str
    evidence: set
    gathered: Gathered


def run(*paths):
    sets = {path.stem: [case for x in read_histories(path) for case in ask(x)] for path in paths}
    print("| Set | Recall@10 | In the budget | Fitted without this set |\n|---|---|---|---|")
    for name, cases in sets.items():
        others = [each for other, each in sets.items() if other != name]
        figures = [mean(map(top_ten, cases)), packed(cases, WEIGHTS)]
        figures += [packed(cases, WEIGHTS | fit(others))] if others else []
        print(f"| {name} | {' | '.join(f'{each:.3f}' for each in figures)} |", flush=True)
    print("Fitted on all:", {name: round(x, 2) for name, x in fit(list(sets.values())).items()})
    return True


def ask(history):
    history.write()
    for question, turns in history.questions:
        with watching_candidates() as seen:
            Selector(scope=history.scope).for_message(question, BUDGET)
        if seen and seen[-1].rows:
            yield Case(history, question, {history.ids[turn] for turn in turns}, seen[-1])


def top_ten(case):
    return share(case, search.recall(case.history.scope, case.question))


def packed(cases, weights):
    with patch.object(search, "score", lambda gathered: score(gathered, weights)):
        return mean(
            share(x, Selector(scope=x.history.scope).for_message(x.question, BUDGET).found)
            for x in cases
        )


def share(case, found):
    return len(case.evidence & {each.memory.pk for each in found}) / len(case.evidence)


def fit(sets):
    """Softmax regression over each question's candidates, by damped Newton steps from zero.

    Each set counts the same, however many questions it has.
    """
    data = []
    for cases in sets:
        for case in cases:
            signals = score(case.gathered).signals
            fixed = sum(WEIGHTS[name] * signals[name] for name in WEIGHTS.keys() - FITTED)
            target = np.array([row.id in case.evidence for row in case.gathered.rows])
            values = np.stack([signals[name] for name in FITTED], 1)
            data.append((values, fixed, target / len(case.evidence) / len(cases) / len(sets)))
    weights = np.zeros(len(FITTED))
    for _ in range(30):
        gradient, curvature = PENALTY * weights, PENALTY * np.eye(len(FITTED))
        for values, fixed, target in data:
            scores = values @ weights + fixed
            odds = np.exp(scores - scores.max())
            odds /= odds.sum()
            centred = values - odds @ values
            gradient = gradient - target @ centred
            curvature += target.sum() * (centred.T * odds) @ centred
        move = np.linalg.solve(curvature, gradient)
        weights -= move / max(1, 1.5 * np.sqrt(move @ gradient))
        if abs(move).max() < 0.01:
            break
    return dict(zip(FITTED, weights.tolist(), strict=True))
