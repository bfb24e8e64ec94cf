"""The routes under /mem0, and Mem0's own two clients. `make test-system` installs those."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.test import Client

from tests.agents.openai_api.chats import user

CLIENTS = Path(sys.prefix) / "mem0"
PYTHON = """
import json, sys
from mem0 import MemoryClient
from mem0.client.types import DeleteAllMemoryOptions

client = MemoryClient(api_key=sys.argv[2], host=sys.argv[1])
theirs = {"user_id": "user123"}
said = [
    {"role": "user", "content": "I am a vegetarian. I am allergic to nuts."},
    {"role": "assistant", "content": "Understood."},
]
client.add(said, user_id="user123", agent_id="cook")
found = client.search("What am I allergic to?", filters=theirs)["results"]
pk = found[0]["id"]
client.update(pk, text="I am allergic to sesame")
seen = {"found": found[0]["memory"], "got": client.get(pk)["memory"]}
seen["history"] = [each["event"] for each in client.history(pk)]
seen["users"] = [each["name"] for each in client.users()["results"]]
client.delete(pk)
cooks = {"AND": [theirs, {"agent_id": "cook"}]}
seen["left"] = [each["memory"] for each in client.get_all(filters=cooks)["results"]]
client.delete_all(DeleteAllMemoryOptions(filters=theirs))
seen["at last"] = client.get_all(filters=theirs, page=1, page_size=5)["count"]
try:
    client.add(said, user_id="user123", custom_instructions="Be brief")
except Exception as error:
    seen["refused"] = "`custom_instructions` is not supported" in str(error)
print(json.dumps(seen))
"""
JAVASCRIPT = """
import MemoryClient from "mem0ai";

const client = new MemoryClient({ apiKey: process.argv[2], host: process.argv[1] });
const filters = { user_id: "user123" };
const said = [
  { role: "user", content: "I am a vegetarian. I am allergic to nuts." },
  { role: "assistant", content: "Understood." },
];
await client.ping();
await client.add(said, { userId: "user123", agentId: "cook" });
const { results } = await client.search("What am I allergic to?", { filters, topK: 5 });
const id = results[0].id;
await client.update(id, { text: "I am allergic to sesame" });
const seen = { found: results[0].memory, got: (await client.get(id)).memory };
seen.history = (await client.history(id)).map((each) => each.event);
seen.users = (await client.users()).results.map((each) => each.name);
await client.delete(id);
const cooks = { AND: [filters, { agent_id: "cook" }] };
seen.left = (await client.getAll({ filters: cooks })).results.map((each) => each.memory);
await client.deleteAll({ userId: "user123" });
seen["at last"] = (await client.getAll({ filters, page: 1, pageSize: 5 })).count;
await client.add(said, { userId: "user123", customInstructions: "Be brief" }).catch((error) => {
  seen.refused = error.message.includes("`custom_instructions` is not supported");
});
console.log(JSON.stringify(seen));
"""


@pytest.mark.system
@pytest.mark.parametrize(
    ("command", "installed", "off"),
    [
        ([sys.executable, "-c", PYTHON], "python", "False"),
        # This client knows only the lower case.
        (["node", "--input-type=module", "-e", JAVASCRIPT], "node_modules", "false"),
    ],
    ids=["python", "npm"],
)
def test_a_client_needs_only_the_host_and_the_key(
    stack, model, key, tmp_path, command, installed, off
):
    if not ((CLIENTS / installed).exists() and shutil.which(command[0])):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("That client is not installed.")
    environment = {
        "MEM0_TELEMETRY": off,
        "MEM0_DIR": str(tmp_path),
        "HOME": str(tmp_path),
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(CLIENTS / "python"),
    }
    options = {"cwd": CLIENTS, "env": environment, "capture_output": True, "text": True}
    done = subprocess.run([*command, f"{stack.url}/mem0", key], **options)

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "found": "I am allergic to nuts",
        "got": "I am allergic to sesame",
        "history": ["ADD", "UPDATE"],
        "users": ["user123"],
        "left": ["I am a vegetarian"],
        "at last": 0,
        "refused": True,
    }


@pytest.fixture
def mem0(key):
    client = Client(headers={"Authorization": f"Token {key}"})

    def call(path, status=200, method="POST", **body):
        data = json.dumps(body) if body else ""
        reply = client.generic(method, f"/mem0{path}", data, "application/json")
        assert reply.status_code == status, reply.text
        return reply.json()

    def add(text, **fields):
        return call("/v3/memories/add/", messages=[user(text)], **{"user_id": "ana"} | fields)

    def listed(**filters):
        found = call("/v3/memories/", filters={"user_id": "ana"} | filters)["results"]
        return sorted(each["memory"] for each in found)

    call.add, call.listed = add, listed
    return call


def test_with_no_model_a_statement_is_its_own_memory(mem0, local_api):
    local_api.post("/api/v1/memories/semantic", {"content": "We keep bees"}, "application/json")
    [added] = mem0.add("I keep bees", run_id="r1", metadata={"via": "app"})["results"]
    assert mem0.add("What is the time?")["results"] == []
    assert (added["event"], added["run_id"], added["metadata"]) == ("ADD", "r1", {"via": "app"})
    [found] = mem0("/v3/memories/search/", query="bees", filters={"user_id": "ana"})["results"]
    assert (found["id"], 0 < found["score"] <= 1) == (added["id"], True)


def test_what_is_deleted_can_be_added_again(mem0):
    for _ in range(3):
        [added] = mem0.add("I keep bees")["results"]
        assert mem0.listed() == ["I keep bees"]
        mem0(f"/v1/memories/{added['id']}/", method="DELETE")
        assert mem0.listed() == []


def test_deleting_one_agents_memories_leaves_what_another_was_told_too(mem0):
    for agent in ("chef", "coach"):
        mem0.add("I am vegetarian", agent_id=agent)
    mem0("/v1/memories/?user_id=ana&agent_id=coach", method="DELETE")
    assert [mem0.listed(agent_id=x) for x in ("chef", "coach")] == [["I am vegetarian"], []]


def test_filters_narrow_lists_and_deletions(mem0):
    mem0.add("I keep bees", run_id="r1", timestamp=1_700_000_000)
    mem0.add("I play chess", run_id="r2", metadata={"kind": "game"})
    mem0.add("I sail", user_id="ben", run_id="r1")
    assert mem0.listed(created_at={"lte": "2023-11-14"}) == ["I keep bees"]
    assert mem0.listed(metadata={"kind": "game"}) == ["I play chess"]
    assert len(mem0.listed(run_id={"in": ["r1", "r2"]})) == 2
    page = mem0("/v3/memories/?page_size=1", filters={"OR": [{"user_id": "ana"}]})
    assert (page["count"], len(page["results"]), page["next"][-18:]) == (2, 1, "page=2&page_size=1")

    mem0("/v1/memories/?user_id=ana&run_id=r1", method="DELETE")

    assert (mem0.listed(), mem0.listed(user_id="ben")) == (["I play chess"], ["I sail"])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"filters": {"agent_id": "cook"}}, "Give a user_id"),
        ({"filters": {"user_id": "*"}}, "That kind of filter"),
        ({"filters": {"OR": [{"user_id": "a"}, {"user_id": "b"}]}}, "`OR` between"),
        ({"filters": {"user_id": "a", "NOT": [{"run_id": "r"}]}}, "`NOT`"),
        ({"filters": {"user_id": "a", "metadata": {"n": {"gt": 1}}}}, "That kind of filter"),
        ({"filters": {"user_id": "a", "created_at": {"gte": "soon"}}}, "ISO 8601"),
        ({"filters": {"user_id": "a"}, "categories": ["food"]}, "`categories` is not supported"),
    ],
)
def test_what_it_cannot_do_is_refused(mem0, body, cause):
    assert cause in mem0("/v3/memories/search/", 400, query="bees", **body)["detail"]


def test_other_calls_and_a_deletion_of_everything_are_refused(mem0):
    assert "not supported" in mem0("/v1/batch/", 400, method="PUT")["detail"]
    assert "Give a user_id" in mem0("/v1/memories/", 400, method="DELETE")["detail"]
