"""All that consolidation can change, in forms that compare."""

import json
import re

from django.apps import apps

from memory.models import Change, Memory, PhaseResult, Report
from tenants.models import Person
from tenants.scope import Scope, scoped

INDEX = ("Embedding", "Sketch", "Posting", "Wording", "Trait")


def state_of(scope):
    """Every row of memory's tables. Index rows are made again, so their ids do not count."""
    state = {}
    with scoped(scope):
        for model in apps.get_app_config("memory").get_models():
            if model not in (Report, PhaseResult, Change):
                names = [field.attname for field in model._meta.concrete_fields]
                names = [n for n in names if n != "id" or model.__name__ not in INDEX]
                state[model.__name__] = sorted(map(repr, model.objects.values_list(*names)))
    return state


def journal_of(scope, report):
    """With the ids that the run made up replaced by the order in which it did."""
    with scoped(scope):
        entries = list(report.journal.order_by("pk"))
    made = [str(entry.memory_id) for entry in entries if entry.action == "create"]
    names = {pk: f"new {place}" for place, pk in enumerate(made)}
    texts = (
        json.dumps(
            [e.phase, e.reason, e.memory_id, e.other_id, e.before, e.after | {"id": None}],
            default=str,
            sort_keys=True,
        )
        for e in entries
    )
    return [re.sub(r"[0-9a-f-]{36}", lambda pk: names.get(pk[0], pk[0]), text) for text in texts]


def person(scope, name):
    with scoped(scope):
        return Scope(
            scope.tenant_id, Person.objects.create(tenant_id=scope.tenant_id, external_id=name).pk
        )


def read(scope, memory):
    with scoped(scope):
        return Memory.objects.filter(pk=memory.pk).first()


def set_fields(scope, memory, **fields):
    with scoped(scope):
        Memory.objects.filter(pk=memory.pk).update(**fields)


def rows(scope, model, **filters):
    with scoped(scope):
        return list(model.objects.filter(**filters))


def phases_of(report):
    return {phase.name: phase for phase in report.phases.all()}
