"""The process's copy of the sign bits never decides a result. These share no word with a query."""

from django.db import transaction

from memory.index import partitions
from memory.recall import retrievers
from memory.store.deletion import forget
from memory.store.facts import Fact
from tenants.scope import scoped
from tests.memory.recall.helpers import cached_partitions, found, write

DOG = "She adopted a puppy"


def test_the_copy_follows_writes_deletions_and_rollbacks(scope):
    write(scope, Fact("The rent is due"))
    assert found(scope, "dog", limit=1) == ["The rent is due"]
    with scoped(scope):
        write(scope, Fact("He walks a spaniel"))
        assert found(scope, "dog", limit=1) == ["He walks a spaniel"]
        transaction.set_rollback(True)
    [puppy] = write(scope, Fact(DOG))
    assert found(scope, "dog", limit=1) == [DOG]
    forget(scope, memory_ids=[puppy.pk])
    assert found(scope, "dog", limit=1) == ["The rent is due"]


def test_a_long_partition_keeps_its_nearest_and_may_be_too_large_to_hold(scope, monkeypatch):
    monkeypatch.setattr(retrievers, "SHORTLIST_FACTOR", 1)
    monkeypatch.setattr(partitions, "MAX_CACHE_BYTES", 0)
    write(scope, Fact(DOG), *(Fact(f"Invoice {n} is paid") for n in range(200)))
    assert found(scope, "dog", limit=1) == [DOG]
    assert not cached_partitions(scope)
