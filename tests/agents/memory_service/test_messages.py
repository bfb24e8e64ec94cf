"""Another agent hands over messages, and gets facts."""

import json
import re
import subprocess
import sys
from decimal import Decimal
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from agents.models import ModelCall
from tenants.budgets import set_budget
from tenants.jobs import set_due
from tenants.models import Person
from tenants.scope import Scope, scoped
from tests.agents.openai_api.chats import assistant, user
from tests.memory.api.conftest import Caller
from tests.support.model_server import Reply
from tests.support.waiting import wait_until


def add(api, *messages, status=200, **fields):
    reply = api.post("/memories/messages", json={"user_id": "ana", "messages": messages, **fields})
    assert reply.status_code == status, reply.text
    return reply.json()


def texts(memories):
    return [memory["content"] for memory in memories]


def facts(api):
    query = {"user_id": "ana", "kind": "fact", "limit": 500}
    return sorted(texts(api.get("/memories", params=query).json()["results"]))


def finished(api, batch):
    path = f"/memories/messages/{batch['id']}"
    return wait_until(lambda: (reply := api.get(path)).status_code == 200 and reply.json(), 240)


def test_facts_are_private_and_have_their_messages_dates_and_metadata(api, model):
    said = user("I live in Leeds.") | {"occurred_at": "2024-03-01T09:00:00Z"}
    ignored = [{"role": "system", "content": "I am a rule."}, assistant(None) | {"tool_calls": []}]

    batch = add(api, *ignored, said, assistant("I like Leeds."), metadata={"agent": "travel"})

    [fact] = batch["added"]
    assert texts(batch["episodes"]) == ["I live in Leeds.", "I like Leeds."]
    assert (fact["content"], fact["user_id"]) == ("I live in Leeds", "ana")
    assert (fact["valid_from"][:10], fact["metadata"]) == ("2024-03-01", {"agent": "travel"})
    assert fact["sources"][0]["id"] == batch["episodes"][0]["id"]


def test_a_later_message_supersedes_an_earlier_one_in_a_batch_or_the_next(api, model):
    first = add(api, user("I live in Leeds."), user("I live in York."))
    second = add(api, user("I live in Bath."))

    assert texts(first["superseded"]) == ["I live in Leeds"]
    assert texts(second["superseded"]) == ["I live in York"]
    assert facts(api) == ["I live in Bath"]
    history = api.get(f"/memories/{first['added'][1]['id']}/history").json()["results"]
    assert [x[10:] for x in texts(history)] == ["Leeds", "York", "Bath"]


def test_a_resend_or_a_grown_conversation_adds_nothing_twice(api, model):
    talk = [user("I play chess."), assistant("Good.")]
    first = add(api, *talk)
    assert add(api, *talk) == first
    grown = add(api, *talk, user("I keep bees."))

    assert texts(grown["added"]) == ["I keep bees"]
    assert [shown["message"] for shown in model.extractions] == ["I play chess.", "I keep bees."]
    assert api.get("/people").json()["results"][0]["memories"] == 5


def test_a_resend_does_not_bring_back_what_was_forgotten(api, model):
    [fact] = add(api, user("I play chess."))["added"]
    api.delete(f"/memories/{fact['id']}").raise_for_status()

    again = add(api, user("I play chess."), user("I keep bees."))

    assert (again["forgotten"], facts(api)) == (1, ["I keep bees"])
    assert "chess" not in json.dumps(again)


def test_a_fact_that_two_agents_told_is_found_by_either(api, model):
    for agent in ("travel", "food"):
        add(api, user("I keep bees."), metadata={"agent": agent})
    for agent, count in (("travel", 1), ("food", 1), ("work", 0)):
        body = {"query": "bees", "user_id": "ana", "layers": ["semantic"]}
        found = api.post("/recall", json=body | {"where": {"agent": agent}}).json()["results"]
        assert len(found) == count


@pytest.mark.system
def test_a_thousand_messages_cost_at_most_a_call_for_every_ten(api, model, tenant):
    # Each fact is in doubt against the others, so that every question is asked.
    said = [
        user(f"I now keep bees in hive {n}." if n % 10 == 0 else f"Note {n} is filed.")
        for n in range(1000)
    ]
    assert len(finished(api, add(api, *said, wait=False, status=202))["added"]) == 100
    with scoped(Scope(tenant.id)):
        assert 50 <= ModelCall.objects.filter(purpose="extraction").count() <= 100


def test_small_batches_that_nobody_waits_for_share_a_call(api, model, stack):
    stack.kill("background")
    batches = [add(api, user(f"I own boat {n}."), wait=False, status=202) for n in range(5)]
    stack.start()
    assert [texts(finished(api, x)["added"]) for x in batches] == [
        [f"I own boat {n}"] for n in range(5)
    ]
    assert len(model.extractions) == 1


def test_a_bad_reply_is_reported_and_tried_again(api, model, tenant):
    working, model.extractor = model.extractor, lambda shown: Reply("No JSON.")
    batch = add(api, user("I keep bees."), status=202)
    assert "wrong shape" in batch["error"]
    model.extractor = working
    with scoped(scope := Scope(tenant.id)):
        set_due(scope, kind="messages", target=Person.objects.get().pk)
    assert texts(finished(api, batch)["added"]) == ["I keep bees"]


def test_a_spent_budget_refuses_it_before_anything_is_kept(api, model, tenant):
    set_budget(Scope(tenant.id), daily_usd=Decimal(0))
    add(api, user("I keep bees."), status=402)
    assert api.get("/people").json()["results"] == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"user_id": None}, "It is null"),
        ({"messages": []}, "may not be empty"),
        ({"messages": [{"role": "system", "content": "Hi"}]}, "None has the role"),
        ({"messages": [user("Hi") | {"occured_at": "2024-01-01"}]}, "Unknown field"),
        ({"messages": [user(5)]}, "Must be text"),
        ({"messages": [user("Hi")] * 1001}, "no more than 1000"),
    ],
)
def test_a_bad_request_names_its_cause(key, body, cause):
    body = {"user_id": "ana", "messages": [user("Hi")]} | body
    assert cause in Caller(key).post("/memories/messages", 400, **body)["error"]["message"]


def test_with_no_model_the_context_has_what_was_said_within_its_budget_and_filter(key):
    api = Caller(key)
    for agent, said in (("food", "I am allergic to peanuts."), ("rail", "I am a cyclist.")):
        fields = {"user_id": "ana", "messages": [user(said)], "metadata": {"agent": agent}}
        assert api.post("/memories/messages", 200, **fields)["added"] == []
    for n in range(30):
        api.fact(f"Snack number {n} of the week is a seeded cracker", user_id="ana")

    def context(**options):
        return api.post("/context", 200, query="Suggest a snack", user_id="ana", **options)

    whole, short = context(), context(token_budget=150)
    assert ("peanuts" in whole["text"], whole["truncated"]) == (True, False)
    assert ("peanuts" in short["text"], short["truncated"]) == (True, True)
    assert len(short["text"]) <= 4 * 150
    assert texts(context(where={"agent": "food"})["memories"]) == ["I am allergic to peanuts."]
    assert context(token_budget=1) == {"text": "", "memories": [], "truncated": True}


def test_an_import_extracts_when_asked_and_reads_each_message_once(
    api, model, tenant, tmp_path, settings
):
    file = tmp_path / "chat.jsonl"
    file.write_text(json.dumps(user("I keep bees.") | {"user_id": "ana", "time": "2024-05-01"}))

    def bring(*options):
        out = StringIO()
        call_command("import_memories", file, "--tenant", tenant.slug, *options, stdout=out)
        return out.getvalue()

    with pytest.raises(CommandError, match="needs a language model"):
        bring("--extract")
    bring()
    settings.SYMFONIC_MODEL = "compatible:loopback"
    assert [json.loads(bring("--extract", "--json"))["queued"] for _ in range(2)] == [1, 0]
    assert wait_until(lambda: facts(api)) == ["I keep bees"]


def test_the_manuals_ten_lines_give_another_agent_a_memory(stack, model, key, tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "memory-service.md").read_text()
    program = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert len([line for line in program.splitlines() if line]) <= 10
    program = program.replace("http://127.0.0.1:8000", stack.url).replace("httpx", "httpx2")
    program += """
def my_agent(memory, message):
    return memory
reply("ana", "I am allergic to peanuts.")
print(reply("ana", "Suggest a snack"), "|", reply("ben", "Suggest a snack"))
"""
    options = {"env": {"KEY": key}, "capture_output": True, "text": True, "check": True}
    ana, ben = subprocess.run([sys.executable, "-c", program], **options).stdout.split("|")
    assert ("peanuts" in ana, "peanuts" in ben) == (True, False)
