from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.db import IntegrityError, ProgrammingError, connection, transaction

from agents.models import Conversation
from tenants.job_worker import claim_job
from tenants.models import Person
from tenants.people import get_or_create_person
from tenants.scope import Scope, ScopeError, in_background, scoped


@pytest.fixture
def ours(tenant):
    return Scope(tenant.id)


@pytest.fixture
def theirs(make_tenant):
    return Scope(make_tenant().id)


def test_interleaved_writes_stay_in_their_tenants(ours, theirs):
    scopes = {"ours": ours, "theirs": theirs}
    jobs = [(scope, f"{name}-{n}") for n in range(100) for name, scope in scopes.items()]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda job: get_or_create_person(*job), jobs))
    for name, scope in scopes.items():
        with scoped(scope):
            names = set(Person.objects.values_list("external_id", flat=True))
        assert names == {f"{name}-{n}" for n in range(100)}
    assert not Person.objects.exists()


def test_a_row_cannot_be_written_for_another_tenant(ours, theirs):
    with pytest.raises(ProgrammingError, match="row-level security"), scoped(ours):
        Person.objects.create(tenant_id=theirs.tenant_id, external_id="ana")


def test_a_row_cannot_point_at_another_tenants(ours, theirs):
    stranger = get_or_create_person(theirs, "ana")
    with pytest.raises(IntegrityError, match="person_tenant"), scoped(ours):
        Conversation.objects.create(tenant_id=ours.tenant_id, person_id=stranger.pk)


def test_scopes_nest_only_within_one_tenant(ours, theirs):
    get_or_create_person(ours, "ana")
    with scoped(ours):
        with scoped(ours):
            pass
        assert Person.objects.count() == 1
        with pytest.raises(ScopeError), scoped(theirs):
            pass


def test_a_scope_ends_with_its_block_inside_a_longer_transaction(ours):
    with transaction.atomic():
        get_or_create_person(ours, "ana")
        assert not Person.objects.exists()
        with pytest.raises(ZeroDivisionError), scoped(ours):
            _ = 1 / 0
        assert not Person.objects.exists()


def test_the_connection_goes_back_to_the_pool(ours):
    get_or_create_person(ours, "ana")
    assert connection.connection is None


def test_a_failure_beside_a_block_that_fails_too_is_logged(caplog):
    with pytest.raises(KeyError), in_background(lambda: 1 / 0):
        raise KeyError
    assert "ZeroDivisionError" in caplog.text


def test_looking_for_due_work_keeps_no_connection(database):
    assert claim_job(kind="nothing", target=uuid4()) is None
    assert connection.connection is None
