"""Tests commit for real, as the product does. Each has tenants of its own, so none is flushed."""

import os
import shutil
from contextlib import suppress
from uuid import uuid4

import pytest
from celery import current_app
from channels.layers import get_channel_layer
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from agents.runs.control import cancel_run
from agents.runs.transitions import JOB_KIND
from symfonic_site.services.embedded import database_is_embedded, running_services
from symfonic_site.services.postgres import Postgres
from tenants.errors import NotFound
from tenants.keys import create_key
from tenants.members import add_member, member_scope
from tenants.models import Job
from tenants.provisioning import create_tenant
from tenants.scope import Scope
from tests.support.database import close_connections, copy_migrated_cluster, migrate_test_database
from tests.support.model_server import ModelServer
from tests.support.stack import Stack

pytest_plugins = ["tests.support.scheduling"]

PASSWORD = "correct horse battery"


def pytest_unconfigure():
    if home := os.environ.get("SYMFONIC_TEST_HOME"):
        shutil.rmtree(home, ignore_errors=True)


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    with django_db_blocker.unblock():
        if database_is_embedded() and not Postgres().folder.exists():
            copy_migrated_cluster()
        with running_services():
            migrate_test_database()
            # Their first use makes loggers, which must not happen while pytest lists those.
            current_app.send_task("tenants.tasks.work", ["timers"], expires=0)
            get_channel_layer()
            yield
            close_connections()


@pytest.fixture
def database(django_db_setup):
    yield
    connection.close()


@pytest.fixture
def make_tenant(database):
    def make(**fields):
        defaults = {"slug": f"shop-{uuid4().hex[:12]}", "timezone": "Europe/London"}
        return create_tenant(**{"currency": "GBP", **defaults, **fields})

    return make


@pytest.fixture
def tenant(make_tenant):
    return make_tenant()


@pytest.fixture
def make_member(database):
    """Gives a membership, whose user signs in with PASSWORD."""

    def make(tenant, role="member"):
        user = User.objects.create_user(f"user-{uuid4().hex[:12]}", password=PASSWORD)
        return add_member(tenant=tenant, user=user, role=role)

    return make


@pytest.fixture
def owner(tenant, make_member):
    return make_member(tenant, "owner")


@pytest.fixture
def scope(owner):
    return member_scope(owner.user_id, owner.tenant_id)


@pytest.fixture
def key(tenant):
    return create_key(Scope(tenant.id), role="admin")


@pytest.fixture
def local_api(key):
    """Django's own client with the tenant's admin key, for routes that need no worker."""
    return Client(headers={"Authorization": f"Bearer {key}"})


@pytest.fixture(scope="session")
def session_stack(django_db_setup):
    with ModelServer() as model:
        stack = Stack(model)
        stack.environment["SYMFONIC_TEST_SHARED_STACK"] = "1"
        try:
            yield stack
        finally:
            stack.kill()


@pytest.fixture
def stack(session_stack):
    """The running product. `stack.model` scripts what its language model says."""
    session_stack.start()
    with session_stack.log.open() as log:
        log.seek(0, os.SEEK_END)
        yield session_stack
        print(log.read())
    # A run that a test leaves behind would take the next test's script.
    for tenant_id, run_id in Job.objects.filter(kind=JOB_KIND).values_list("tenant", "target"):
        with suppress(NotFound):
            cancel_run(Scope(tenant_id), run_id=run_id)
    session_stack.model.reset()


@pytest.fixture
def api(stack, key):
    """A client of the running product's /api/v1, with the tenant's admin key."""
    with stack.client(key) as client:
        yield client
