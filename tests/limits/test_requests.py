"""A request past a stated limit is refused by a server with capped memory, which goes on."""

import json
import re
from uuid import uuid4

import pytest
from websockets.exceptions import ConnectionClosed

from memory.store.facts import Fact
from memory.store.writes import write_memory
from tests.agents.pages.members import TIMEOUT, Member, read_until, send
from tests.limits.capping import MB, capped
from tests.support.files import image

ROOM = 400 * MB  # A body of 64 MiB is held a few times over, and each thread has a stack.
LONG, NOBODY = "word " * 6401, str(uuid4())
FACT = {"layer": "semantic", "content": "Tea"}
BEAT = {"step": "Count", "level": 2, "instrument": "analyze", "directive": "Count."}
COMPLETIONS = "../../v1/chat/completions"


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


def playbook(**beat):
    return {"name": "routine", "beats": [BEAT | beat]}


# What is asked, and what the refusal must say.
FIELDS = [
    ("POST /chat", {"message": LONG}, "32,000"),
    ("POST /recall", {"query": LONG}, "32,000"),
    ("POST /recall", {"query": "tea", "limit": 201}, "200"),
    ("POST /memories/semantic", {"content": LONG}, "32,000"),
    ("POST /memories/semantic", {"content": "Tea", "metadata": {"a": LONG}}, "16,000"),
    ("POST /memories/semantic", {"content": "Tea", "metadata": nested(34)}, "32"),
    ("POST /memories/semantic", {"content": "Tea", "metadata": nested(64)}, "64"),
    ("POST /memories/procedural", {"content": "Tea", "steps": ["Pour"] * 51}, "50"),
    ("POST /memories/procedural", {"content": "Tea", "steps": ["Pour " * 200] * 9}, "8,000"),
    ("POST /memories/bulk", {"memories": [FACT] * 1001}, "1,000"),
    ("POST /memories/bulk-delete", {"ids": [NOBODY] * 1001}, "1,000"),
    ("POST /edges/bulk-delete", {"ids": [NOBODY] * 1001}, "1,000"),
    ("POST /documents/search", {"query": "tea", "limit": 21}, "20"),
    ("PUT /admin/prompt-blocks/tone", {"text": "a" * 4001}, "4,000"),
    ("POST /playbooks", {"name": "routine", "beats": [BEAT] * 21}, "20"),
    ("POST /playbooks", playbook(directive="a" * 2001), "2,000"),
    ("POST /playbooks", playbook(directive="{problem}" * 13), "12"),
    ("POST /playbooks", playbook() | {"required_context": list("abcdefghi")}, "8"),
    (f"POST {COMPLETIONS}", {"messages": [{"role": "user", "content": "a"}] * 10_001}, "10,000"),
    (f"POST {COMPLETIONS}", {"messages": [{"role": "user", "content": LONG}]}, "32,000"),
    ("GET /graph/nodes/{fact}/neighborhood?depth=7", None, "6"),
    ("GET /graph/nodes/{fact}/neighborhood?limit=501", None, "500"),
    ("GET /graph/paths?source_id={fact}&target_id={fact}&max_depth=7", None, "6"),
    ("GET /admin/audit?limit=501", None, "500"),
]
BODIES = [("/chat", 1), ("../../mcp", 1), (COMPLETIONS, 32), ("/memories/bulk", 48)]
UPLOADS = [
    ("/documents", "file", 20, "20 MB"),
    ("/documents", "file", 21, f"{21 * MB:,} bytes"),
    ("/chat", "attachments", 10, "10 MB"),
    ("/chat", "attachments", 51, f"{51 * MB:,} bytes"),
    ("/store/imports", "file", 60, "60 MB"),
    ("/store/imports", "file", 61, f"{61 * MB:,} bytes"),
]


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="store")


@pytest.fixture(autouse=True)
def _capped_server(stack, api):
    server = stack.processes["web"]
    with capped(ROOM, server.pid):
        yield
        assert api.get("/memories").status_code == 200


def refusal(response):
    assert response.status_code in (400, 413), response.text
    return response.json()["error"]["message"]


def test_a_field_past_its_limit_is_refused_with_the_limit(api, scope):
    unnamed = []
    fact = write_memory(scope, Fact("Tea", shared=True)).memory.pk
    for request, body, limit in FIELDS:
        message = refusal(api.request(*request.format(fact=fact).split(), json=body))
        if not {limit, limit.replace(",", "")} & set(re.findall(r"\d[\d,]*\d|\d", message)):
            unnamed.append((request, message))
    assert unnamed == []


def test_a_body_one_byte_past_its_routes_limit_is_refused(api):
    for path, megabytes in BODIES:
        headers = {"Content-Type": "application/json"}
        response = api.post(path, content=b" " * (megabytes * MB + 1), headers=headers)
        assert f"{megabytes * MB:,} bytes" in refusal(response)


@pytest.mark.parametrize(("path", "megabytes"), BODIES[2:])
def test_a_large_body_of_tiny_values_is_refused_unparsed(api, path, megabytes):
    body = b'{"memories": [' + b"[]," * (megabytes * MB // 3 - 10) + b"[]]}"
    response = api.post(path, content=body, headers={"Content-Type": "application/json"})
    assert "1,000,000 values" in refusal(response)


def test_commas_in_a_text_are_no_values(api):
    body = {"memories": [FACT | {"content": '\\",' * 1_000_001}]}
    assert "32,000" in refusal(api.post("/memories/bulk", json=body))


def test_an_upload_past_its_limit_is_refused(api):
    for path, field, megabytes, limit in UPLOADS:
        file = ("a.txt", b"a" * (megabytes * MB + 1))
        assert limit in refusal(api.post(path, files={field: file}))
    files = [("attachments", ("a.png", image()))] * 6
    assert "The limit is 5" in refusal(api.post("/chat", files=files))
    sections = {"file": ("a.md", b"# A\nB\n" * 4001)}
    assert "more than 4,000 sections" in refusal(api.post("/documents", files=sections))


def test_a_socket_refuses_a_long_frame_and_closes_on_an_endless_one(stack, owner):
    member = Member(owner)
    with member.socket(stack, member.past_run()) as socket:
        for length, limit in [(32_001, "32,000"), (385_000, "385,000")]:
            send(socket, "message", message="a" * length)
            assert limit in read_until(socket, "error")[-1]["error"]["message"]

        def send_too_much():
            socket.send(" " * MB for _ in range(2 * ROOM // MB))
            socket.recv(TIMEOUT)

        with pytest.raises(ConnectionClosed):
            send_too_much()
