"""The figure check on frozen, model-labelled answers. `-s` prints docs/benchmarks.md's table."""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.agents.checking.turns import flagged


@pytest.mark.parametrize("name", ["first", "second", "third", "fourth", "fifth", "sixth"])
def test_wrong_figures_are_caught_and_right_answers_pass(name):
    frozen = json.loads((Path(__file__).parent / "answers" / f"{name}.json").read_text())
    totals, stopped, named = Counter(), Counter(), Counter()
    for each in frozen["answers"]:
        turn = frozen["turns"][each["turn"]]
        results = [(x["name"], x["result"], x["arguments"]) for x in turn["calls"]]
        found = flagged(each["answer"], each["question"], results, turn["today"])
        label, figure = each["label"], each["figure"] or ""
        totals[label] += 1
        stopped[label] += bool(found)
        named[label] += any(text in figure or figure in text for text in found)
    for label, total in totals.items():
        print(f"{label}: {stopped[label]} of {total} flagged, {named[label]} for that figure")
    assert min(totals["right"], totals["wrong"]) >= 60
    assert named["wrong"] >= 0.98 * totals["wrong"]
    assert named["misplaced"] >= 0.9 * totals["misplaced"]
    assert stopped["right"] <= 0.02 * totals["right"]
