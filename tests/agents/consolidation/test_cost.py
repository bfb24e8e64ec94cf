"""What a run spends on a model, through the gateway."""

import json
from decimal import Decimal
from typing import get_origin

import pytest

from agents.models import ModelCall
from memory.consolidation.runner import consolidate
from memory.models import Memory
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.writes import write_memories
from tests.benchmarks import corpus
from tests.benchmarks.measuring import write_all
from tests.memory.consolidation.states import rows
from tests.support.model_wire import Reply

pytestmark = pytest.mark.system


class FindsNothing:
    def __init__(self):
        self.texts = []

    def complete(self, *, instructions, text, shape, purpose):
        self.texts.append(text)
        required = {
            name: field for name, field in shape.model_fields.items() if field.is_required()
        }
        kinds = {name: get_origin(f.annotation) or f.annotation for name, f in required.items()}
        return shape(
            **{name: "Nothing." if kind is str else kind() for name, kind in kinds.items()}
        )


def test_cost_follows_three_new_facts_and_an_idle_night_calls_no_model(scope):
    def night():
        model = FindsNothing()
        report = consolidate(scope, completer=model)
        assert report.status == "completed", [phase.reason for phase in report.phases.all()]
        assert sum(phase.model_calls for phase in report.phases.all()) == len(model.texts)
        return report, model.texts

    texts = corpus.texts(corpus.STATEMENTS, 4503, seed=4)
    write_all(scope, [Fact(text) for text in texts[3:]])
    consolidate(scope)
    write_all(scope, [Fact(text) for text in texts[:3]])
    report, sent = night()
    assert 0 < len(sent) <= 10
    assert sum(map(len, sent)) < 10_000
    assert report.changes < 100
    report, sent = night()
    assert (report.changes, sent) == (0, [])


def test_invalid_output_fails_a_phase_and_is_metered(stack, api, scope):
    stack.model.responder = lambda body: Reply("Not the JSON that was asked for.")
    written = write_memories(scope, [Episode(f"We spoke of Arla, {n} times.") for n in range(150)])
    report = api.post("/memory/consolidate", json={}).json()
    failed = [phase for phase in report["phases"] if phase["status"] == "failed"]
    calls = rows(scope, ModelCall, run_id=report["id"])
    assert report["status"] == "partial", json.dumps(report)
    assert sum(phase["model_calls"] for phase in failed) == len(stack.model.requests) == len(calls)
    spent = sum(call.cost_usd for call in calls)
    assert 0 < spent == Decimal(report["cost_usd"]) == sum(Decimal(p["cost_usd"]) for p in failed)
    assert len(rows(scope, Memory, kind="episode", hidden="")) == len(written)
