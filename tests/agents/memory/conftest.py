import pytest

from agents.gateway import provider
from tenants import jobs
from tenants.members import member_scope
from tenants.models import Job
from tests.agents.memory.talk import Model, Talk
from tests.support.jobs import perform_due


@pytest.fixture
def model(settings, monkeypatch, database):
    """Extraction runs at once, in this process."""
    model = Model()
    settings.SYMFONIC_MODEL = "scripted"
    Job.objects.filter(kind="extraction").delete()
    monkeypatch.setattr(provider, "shared_provider", lambda name: model)
    monkeypatch.setattr(jobs, "wake", lambda x: x == "background" and perform_due("extraction"))
    return model


@pytest.fixture
def talk(scope, model):
    return Talk(scope, model)


@pytest.fixture
def teammate(tenant, make_member, model):
    return Talk(member_scope(make_member(tenant).user_id, tenant.id), model)
