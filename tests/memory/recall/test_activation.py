from itertools import pairwise

from memory.recall.search import recall
from memory.store.entities import Entity
from memory.store.facts import Fact
from memory.store.links import MENTIONS, link_memories
from tenants.members import member_scope
from tests.memory.recall.helpers import found, write


def link(scope, source, target, relation=MENTIONS, **options):
    link_memories(scope, source_id=source.pk, target_id=target.pk, relation=relation, **options)


def test_only_a_link_finds_the_answer(scope):
    sister, answer, mia = write(
        scope, Fact("My sister is Mia"), Fact("Mia teaches geology"), Entity("Mia")
    )
    link(scope, sister, mia)
    link(scope, answer, mia)
    question = "Who employs my sister?"
    assert found(scope, question, relevant_only=True, hops=0) == [sister.content]
    first, second = recall(scope, question, relevant_only=True)
    assert (first.memory, first.spread) == (sister, False)
    assert (second.memory, second.spread) == (answer, True)
    assert second.why[0] == "Linked to what you asked about"
    assert found(scope, "Why is the sky blue?", relevant_only=True) == []


def test_hops_decay_and_the_node_cap_bound_it(scope):
    chain = write(scope, Entity("DGIA"), *map(Fact, ["Pay on Friday", "Owls hoot", "Ice melts"]))
    for near, far in pairwise(chain):
        link(scope, near, far, "LEADS_TO")

    def reached(**options):
        return len(found(scope, "Any news of dgia?", relevant_only=True, **options))

    assert [reached(hops=hops) for hops in range(4)] == [0, 1, 2, 3]
    assert reached(hops=3, decay=0.2) == 1
    assert reached(hops=3, max_nodes=2) == 2


def test_it_reaches_nothing_private_or_superseded(scope, tenant, make_member):
    other = member_scope(make_member(tenant).user_id, tenant.id)
    acme, old = write(scope, Entity("Acme", shared=True), Fact("They come Monday", key="day"))
    [private] = write(other, Fact("They owe me money"))
    link(scope, old, acme)
    link(other, private, acme)
    assert found(scope, "Acme", relevant_only=True) == [old.content]
    write(scope, Fact("They come Friday", key="day"))
    assert found(scope, "Acme", relevant_only=True) == []
