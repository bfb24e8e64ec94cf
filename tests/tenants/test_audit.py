from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import DatabaseError

from tenants.audit import audit
from tenants.models import AuditEntry, Person
from tenants.scope import scoped


def chain(scope):
    with scoped(scope):
        return list(AuditEntry.objects.order_by("sequence"))


def test_writers_at_once_make_one_unbroken_chain(scope):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: audit(scope, "thing.counted", count=n), range(40)))
    entries = chain(scope)
    assert [entry.sequence for entry in entries] == list(range(1, 43))
    assert [entry.previous for entry in entries] == ["", *(each.digest for each in entries[:-1])]
    assert all(entry.digest == entry.expected_digest() for entry in entries)


def test_an_entry_falls_with_its_act(scope):
    def act():
        with scoped(scope):
            audit(scope, "thing.done")
            raise RuntimeError

    with pytest.raises(RuntimeError):
        act()
    assert "thing.done" not in [entry.action for entry in chain(scope)]


@pytest.mark.parametrize(
    "change", [lambda rows: rows.update(action="x"), lambda rows: rows.delete()]
)
def test_the_database_refuses_to_change_an_entry(scope, change):
    with pytest.raises(DatabaseError, match="append-only"), scoped(scope):
        change(AuditEntry.objects.all())


def test_it_holds_a_pseudonym_and_no_words(scope):
    with scoped(scope):
        assert audit(scope, "thing.done").actor == f"person:{Person.objects.get().pseudonym}"
    with pytest.raises(ValueError, match="free text"):
        audit(scope, "thing.done", note="Ana likes oat milk")
