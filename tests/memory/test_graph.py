from dataclasses import replace
from datetime import UTC, datetime

import pytest

from memory.store import graph
from memory.store.entities import Entity
from memory.store.facts import Fact
from memory.store.graph import clusters, neighborhood, overview, paths
from memory.store.links import link_memories
from memory.store.writes import write_memory
from tenants.errors import Invalid, NotFound
from tenants.people import get_or_create_person


@pytest.fixture
def draw(scope):
    """Links the letters of each pair. A capital is shared, and a small letter is private."""
    nodes = {}

    def draw(pairs, **link):
        for pair in pairs.split():
            for name in pair:
                entity = Entity(name, shared=name.isupper())
                nodes[name] = nodes.get(name) or write_memory(scope, entity).memory.pk
            source, target = (nodes[name] for name in pair)
            link_memories(scope, source_id=source, target_id=target, relation="to", **link)
        return nodes

    return draw


def names(found):
    return "".join(node.content for node in found.nodes)


def test_a_neighborhood_is_nearest_first_then_strongest(scope, draw):
    draw("AC", weight=0.2)
    start = draw("BA BD DE")["A"]
    assert [names(neighborhood(scope, start, depth)) for depth in (1, 2)] == ["ABC", "ABCD"]
    few, whole = neighborhood(scope, start, 6, 2), neighborhood(scope, start, 6, 5)
    assert (names(few), len(few.links), few.truncated) == ("AB", 1, True)
    assert (names(whole), len(whole.links), whole.truncated) == ("ABCDE", 4, False)


def test_paths_are_the_shortest_ones(scope, draw):
    node = draw("AB BD AC DC AE EF FD XY")
    assert {names(path) for path in paths(scope, node["A"], node["D"]).results} == {"ABD", "ACD"}
    assert paths(scope, node["A"], node["D"], limit=1).truncated
    assert paths(scope, node["A"], node["D"], 1).results == ()
    assert paths(scope, node["A"], node["X"]).results == ()
    assert [names(path) for path in paths(scope, node["A"], node["A"]).results] == ["A"]


def test_clusters_and_the_overview_begin_with_the_best_connected(scope, draw):
    draw("XY BA CA DA BC")
    found = clusters(scope, nodes_each=1).results
    assert ([cluster.size for cluster in found], names(found[0])) == ([4, 2], "A")
    assert (sorted(names(overview(scope, 3))), overview(scope, 3).truncated) == (list("ABC"), True)
    assert (len(overview(scope).links), overview(scope).truncated) == (5, False)


def test_no_read_shows_or_crosses_another_persons_memory(scope, draw):
    node = draw("Ap pB")
    assert names(paths(scope, node["A"], node["B"]).results[0]) == "ApB"
    for person_id in (get_or_create_person(scope, "ben").pk, None):
        other = replace(scope, person_id=person_id)
        assert names(neighborhood(other, node["A"], 3)) == "A"
        assert paths(other, node["A"], node["B"]).results == clusters(other).results == ()
        assert overview(other).nodes == ()
        with pytest.raises(NotFound):
            neighborhood(other, node["p"])


def test_a_link_holds_as_long_as_the_fact_that_asserts_it(scope, draw):
    start = draw("AB")["A"]
    first = Fact("A supplies C", key="k", valid_from=datetime.now(UTC))
    draw("AC", fact_id=write_memory(scope, first).memory.pk)
    then = datetime.now(UTC)
    write_memory(scope, Fact("A supplies nobody", key="k"))
    assert names(neighborhood(scope, start)) == "AB"
    assert names(neighborhood(scope, start, as_of=then)) == "ACB"


def test_an_entity_is_in_the_graph_of_any_date(scope, draw):
    march, april = datetime(2024, 3, 1, tzinfo=UTC), datetime(2024, 4, 1, tzinfo=UTC)
    fact = write_memory(scope, Fact("A supplies B", key="k", valid_from=march)).memory
    start = draw("AB", fact_id=fact.pk)["A"]
    assert names(neighborhood(scope, start, as_of=april)) == "AB"


def test_a_read_is_bounded_and_says_when_it_was_cut(scope, draw, monkeypatch):
    node = draw("AB AC AD")
    with pytest.raises(Invalid, match="depth goes from 1 to 6"):
        neighborhood(scope, node["A"], 7)
    monkeypatch.setattr(graph, "SCAN_LIMIT", 2)
    assert neighborhood(scope, node["A"]).truncated
    assert clusters(scope).truncated
    assert paths(scope, node["A"], node["B"]).truncated
