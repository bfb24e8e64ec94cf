from datetime import timedelta
from itertools import pairwise

import pytest
from django.utils import timezone

from agents import Agent
from agents.providers.scripted import ScriptedProvider, call
from agents.runs.summary import summarise_run
from agents.runs.transcripts import import_conversation
from memory.store.facts import Fact
from memory.store.writes import write_memory
from tenants.keys import create_key
from tenants.scope import Scope, scoped
from tests.store_copilot.shop import stock
from tests.support.model_server import Reply
from tests.support.turns import chat

TURNS = {
    "store": [
        ("What is the tea's stock?", ("product_lookup", {"product": "TEA"}), "It is in stock."),
        ("Add 3 to the tea", ("update_stock", {"product": "TEA", "change": 3}), "I added 3."),
        ("Who supplies our milk?", None, "Hill Farm. They charge £77.77.", "Ask them for a price."),
    ],
    "assistant": [
        ("What does the handbook say?", ("search_documents", {"query": "hours"}), "Nothing."),
        ("Compare them", ("run_agent", {"name": "researcher", "task": "Look."}), "None.", "None."),
        ("Who supplies our milk?", None, "Hill Farm. I emailed them.", "Ask them for a price."),
    ],
}
SHARED = [
    ("Remember that I like maps", ("remember", {"fact": "I like maps"}), "Noted."),
    ("Get me some", ("ask_user", {"question": "Of what?"}), "Very well."),
]


@pytest.mark.parametrize("domain", TURNS)
def test_each_request_of_twenty_turns_begins_with_the_one_before(domain, stack, make_tenant):
    scope = Scope(make_tenant(domain=domain).id)
    stock(scope, "Green Tea", "TEA")
    write_memory(scope, Fact("Hill Farm supplies our milk", shared=True))
    about = {}
    with stack.client(create_key(scope, role="admin")) as api:
        for message, asked, *answers in [*TURNS[domain], *SHARED] * 4:
            stack.model.script(*([Reply(calls=[asked])] if asked else []), *map(Reply, answers))
            run = chat(api, message, **about)
            if pause := run["pause"]:
                reply = {"approved": True} if pause["kind"] == "approval" else {"answer": "Tea"}
                run = api.post(f"/resume/{pause['token']}", json=reply).json()
            assert run["text"].endswith(answers[-1])
            about = {"conversation_id": run["conversation_id"]}
    own = [x for x in stack.model.requests if "`researcher`" not in x["messages"][0]["content"]]
    assert len(own) == 40
    assert 'kind="memory"' in "".join(x["content"] or "" for x in own[-1]["messages"])
    for before, after in pairwise(own):
        assert after["tools"] == before["tools"]
        assert after["messages"][: len(before["messages"])] == before["messages"]


@pytest.mark.system
def test_a_conversation_of_a_thousand_turns_goes_on_and_still_recalls_its_start(talk, model, scope):
    said = ["The spare key is under the blue flowerpot.", *(f"Note {n}." for n in range(999))]
    turns = [Agent(ScriptedProvider("Noted.")).run(each) for each in said]
    started = timezone.now() - timedelta(days=2)
    with scoped(scope):
        last = import_conversation(scope, turns=turns, started_at=started).runs.first()
    model.scripts["summary"].append('{"summary": "Many notes."}')
    cut = talk.say("Where is the spare key?", call("list_low_stock"), after=last)
    assert [each.kept_turns for each in talk.events(cut, "compaction")] == [10]
    assert "blue flowerpot" in model.prompt
    before = model.requests["turn"][-1].messages
    assert (before[0].context[0].text, len(before)) == ("Many notes.", 24)
    following = talk.say("Thanks", after=last)
    assert model.requests["turn"][-1].messages[:24] == before
    assert (summarise_run(following)["status"], talk.events(following, "compaction")) == (
        "completed",
        [],
    )
