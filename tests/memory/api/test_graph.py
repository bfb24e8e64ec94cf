import pytest


@pytest.fixture
def chain(admin, member):
    """Arla - Milk - Tea, of which Tea is the member's own."""
    arla, milk, tea = admin.fact("Arla"), admin.fact("Milk"), member.fact("Tea")
    shared = admin.post("/edges", source_id=arla, target_id=milk, relation="supplies to")
    own = member.post("/edges", source_id=milk, target_id=tea, relation="goes-in", weight=0.5)
    return arla, milk, tea, shared, own


def contents(graph):
    return [node["content"] for node in graph["nodes"]]


def test_an_edge_written_twice_is_one_edge(admin, chain):
    arla, milk, _, edge, _ = chain
    assert edge["relation"] == "SUPPLIES_TO"
    assert admin.post("/edges", 200, source_id=arla, target_id=milk, relation="Supplies-To") == edge
    admin.post("/edges", 400, source_id=arla, target_id=milk, relation=" - ")
    admin.post("/edges", 400, source_id=arla, target_id=arla, relation="is")


def test_an_edge_to_a_private_memory_is_private(member, teammate, outsider, chain):
    arla, milk, tea, shared, own = chain
    assert member.get("/edges")["results"] == [own, shared]
    assert member.get("/edges", node_id=tea) == member.get("/edges", relation="goes in")
    assert teammate.get("/edges", node_id=milk)["results"] == [shared]
    assert outsider.get("/edges")["results"] == []
    for caller in (teammate, outsider):
        caller.post("/edges", 404, source_id=arla, target_id=tea, relation="is")
        caller.delete(f"/edges/{own['id']}", 404)
    member.delete(f"/edges/{own['id']}")
    assert member.get("/edges")["results"] == [shared]


def test_a_neighborhood_holds_what_the_caller_may_see(admin, member, teammate, outsider, chain):
    arla, _, tea, shared, own = chain
    path = f"/graph/nodes/{arla}/neighborhood"
    graph = member.get(path, depth=2)
    assert (contents(graph), graph["edges"]) == (["Arla", "Milk", "Tea"], [shared, own])
    assert contents(teammate.get(path, depth=2)) == contents(admin.get(path)) == ["Arla", "Milk"]
    assert contents(admin.get(f"/graph/nodes/{tea}/neighborhood")) == ["Tea", "Milk"]
    teammate.get(f"/graph/nodes/{tea}/neighborhood", 404)
    outsider.get(path, 404)


def test_paths_and_clusters_hold_what_the_caller_may_see(member, teammate, outsider, chain):
    arla, _, tea, shared, own = chain
    [path] = member.get("/graph/paths", source_id=tea, target_id=arla)["results"]
    assert (contents(path), path["edges"]) == (["Tea", "Milk", "Arla"], [own, shared])
    for caller in (teammate, outsider):
        caller.get("/graph/paths", 404, source_id=tea, target_id=arla)
    sizes = [
        [cluster["size"] for cluster in caller.get("/graph/clusters")["results"]]
        for caller in (member, teammate, outsider)
    ]
    assert sizes == [[3], [2], []]
