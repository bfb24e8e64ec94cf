"""Every field of every route, given values that no field takes."""

import json
from base64 import b64encode

import pytest

from memory.api import graph, memories, recall, writes

NEVER = ['"a\\u0000b"', '"\\ud800"', "NaN", "1e999", "9" * 5000, '[{"a": "\\u0000"}]']
NEVER += ['{"\\udfff": 1}', '{"a": 1e999}', '{"a":' * 200 + "1" + "}" * 200, "[" * 100_000]
NEVER += [json.dumps("x" * 40_000)]
SOMETIMES = ["true", "-1", "9" * 400, "1e308", '""', '"x"', "[]", "[[]]", '["\\ud800"]', "{}"]
SOMETIMES += ["null", '"0001-01-01T00:00+23:59"', '"9999-12-31T23:59-23:59"']
BODIES = [
    *(("POST", f"/memories/{layer}", body) for layer, (body, _) in writes.LAYERS.items()),
    ("POST", "/memories/bulk", writes.BulkBody),
    ("POST", "/memories/bulk-delete", memories.DeleteBody),
    ("PATCH", "/memories/{a}", memories.EditBody),
    ("POST", "/recall", recall.RecallBody),
    ("POST", "/edges", graph.EdgeBody),
]
QUERIES = [
    ("/memories", memories.MemoriesQuery),
    ("/memories/status", memories.ForPerson),
    ("/edges", graph.EdgesQuery),
    ("/graph/nodes/{a}/neighborhood", graph.NeighborhoodQuery),
    ("/graph/paths", graph.PathsQuery),
    ("/graph/clusters", graph.ClustersQuery),
]


@pytest.fixture
def good(admin):
    """A good value for each field that some route requires."""
    a, b = admin.fact("A"), admin.fact("B")
    texts = dict.fromkeys(("content", "query", "relation", "on_event"), "x")
    return {**texts, "source_id": a, "target_id": b, "ids": [b]}


def refused(response):
    return response.status_code == 400 and bool(response.json()["error"]["message"])


@pytest.mark.parametrize(("method", "path", "shape"), BODIES, ids=[each[1] for each in BODIES])
def test_a_bad_body_gets_a_400(admin, good, method, path, shape):
    path, names = path.format(a=good["source_id"]), list(shape().fields)

    def send(name, value):
        fields = {each: json.dumps(good[each]) for each in names if each in good} | {name: value}
        pairs = ", ".join(f'"{each}": {text}' for each, text in fields.items())
        return admin.raw(method, path, f"{{{pairs}}}")

    for name in [*names, "unknown", "\\ud800"]:
        assert [value[:20] for value in NEVER if not refused(send(name, value))] == [], name
        assert [value[:20] for value in SOMETIMES if send(name, value).status_code >= 500] == []
    for body in ("", "[]", "null", '"x"', "{", b"\xff"):
        assert refused(admin.raw(method, path, body)), body


@pytest.mark.parametrize(("path", "shape"), QUERIES, ids=[each[0] for each in QUERIES])
def test_a_bad_query_string_gets_a_400(admin, good, path, shape):
    path, names = path.format(a=good["source_id"]), list(shape().fields)
    valid = {name: good[name] for name in names if name in good}
    for name in [*names, "unknown"]:
        assert refused(admin.raw("GET", path, **valid | {name: "a\0b"})), name
        for value in ("", "-1", "9" * 400, "nan", "0001-01-01", b64encode(b"p=x").decode()):
            assert admin.raw("GET", path, **valid | {name: value}).status_code < 500, (name, value)


@pytest.mark.parametrize(
    "fields", [{"content": 5}, {"importance": True}, {"importance": "5"}, {"valid_from": 20240601}]
)
def test_a_value_of_another_type_is_refused_by_its_fields_name(admin, fields):
    error = admin.post("/memories/semantic", 400, **{"content": "x", **fields})["error"]
    assert error["message"].startswith(f"{next(iter(fields))}: ")
