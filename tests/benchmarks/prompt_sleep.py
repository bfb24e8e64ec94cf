"""The evidence in a turn, before and after seven nights of Deep Sleep with no model."""

from datetime import timedelta
from statistics import mean

import time_machine
from django.utils import timezone

from memory.consolidation.runner import consolidate
from tenants.scope import Scope
from tests.benchmarks.histories import read_histories
from tests.benchmarks.measuring import verdict
from tests.benchmarks.prompt import loopback_model, measure

NIGHTS = 7


def run(*paths):
    with loopback_model() as model:
        return all([_compare(model, path) for path in paths])  # noqa: C419


def _compare(model, path):
    histories, changes = read_histories(path), 0
    for history in histories:
        history.write()
    before = mean(measure(model, histories)[0])
    for night in range(1, NIGHTS + 1):
        with time_machine.travel(timezone.now() + timedelta(days=night)):
            for history in histories:
                report = consolidate(Scope(history.scope.tenant_id))
                assert report.status == "completed"
                changes += report.changes
    with time_machine.travel(timezone.now() + timedelta(days=NIGHTS)):
        after = mean(measure(model, histories)[0])
    claim = f"{path.stem}: {after:.4f} after {changes:,} changes, no lower than {before:.4f}"
    return verdict(claim, after >= before)
