from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection, transaction

from tenants.people import get_or_create_person
from tenants.scope import Scope, scoped
from tests.support.holding import share_taken
from tests.support.waiting import wait_until


def test_a_tenant_past_its_share_waits_and_leaves_connections_to_others(scope, make_tenant):
    theirs, size = Scope(make_tenant().id), connection.pool.max_size
    with ThreadPoolExecutor(size) as threads:
        with share_taken(scope):
            late = [threads.submit(get_or_create_person, scope, f"late-{n}") for n in range(size)]
            assert get_or_create_person(theirs, "ana").external_id == "ana"
            assert not any(each.done() for each in late)
        assert len({each.result().pk for each in late}) == size


def test_a_wait_for_a_share_holds_no_connection_and_ends_with_its_cause(scope, monkeypatch):
    with share_taken(scope):
        connection.ensure_connection()
        monkeypatch.setattr(connection.pool, "timeout", 0.1)
        with pytest.raises(OperationalError, match="tenant's connections were all busy"):
            get_or_create_person(scope, "ana")
        assert connection.connection is None


def test_what_runs_on_commit_needs_no_second_share(scope):
    people = []
    with share_taken(scope, but=1), scoped(scope):
        transaction.on_commit(lambda: people.append(get_or_create_person(scope, "ana")))
    assert [person.external_id for person in people] == ["ana"]
    assert connection.connection is None


def test_one_scopes_wait_for_its_tenant_does_not_hold_up_anothers(tenant, make_tenant):
    other, waiting = make_tenant(), Scope(tenant.id)
    with ThreadPoolExecutor(1) as thread:
        with share_taken(waiting):
            found = thread.submit(lambda: waiting.tenant)
            wait_until(found.running)
            with pytest.raises(TimeoutError):
                found.result(timeout=0.2)
            assert Scope(other.id).tenant == other
            assert not found.done()
        assert found.result() == tenant
