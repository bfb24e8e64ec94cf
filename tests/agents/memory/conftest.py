import pytest
from django.db import transaction

from agents.gateway import provider
from agents.runs import transitions
from agents.worker import extraction
from tenants.members import member_scope
from tests.agents.memory.talk import Model, Talk


@pytest.fixture(autouse=True)
def unswept(request, monkeypatch):
    """To a running sweeper, the lease of a run that is performed here in the past has ended."""
    if "stack" not in request.fixturenames:
        monkeypatch.setattr(transitions, "DUE_KIND", f"run {id(request)}")


@pytest.fixture
def model(settings, monkeypatch):
    """Extraction runs at once in this process, out of sight of any running worker's sweep."""

    def wake(task, scope, run_id):
        transaction.on_commit(lambda: extraction.extract(scope.tenant_id, run_id))

    model = Model()
    settings.SYMFONIC_MODEL = "scripted"
    monkeypatch.setattr(provider, "shared_provider", lambda name: model)
    monkeypatch.setattr(extraction, "send_on_commit", wake)
    monkeypatch.setattr(extraction, "DUE_KIND", f"extraction {id(model)}")
    return model


@pytest.fixture
def talk(scope, model):
    return Talk(scope, model)


@pytest.fixture
def teammate(tenant, make_member, model):
    return Talk(member_scope(make_member(tenant).user_id, tenant.id), model)
