"""Children and questions, through real workers."""

import pytest

from tests.support.model_server import Reply
from tests.support.probe import Gate
from tests.support.turns import begin, chat, model_calls, settled, writes
from tests.support.waiting import wait_until

TASK = Reply(calls=[("run_agent", {"name": "clerk", "task": "Write it down."})])


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="team")


def resume(api, run, **reply):
    return api.post(f"/resume/{run['pause']['token']}", json=reply).json()


@pytest.mark.system
def test_a_childs_approval_reaches_the_person_and_outlives_the_worker(stack, api, tenant):
    stack.model.script(TASK, Reply(calls=[("guarded_write", {"amount": 24})]))
    run = chat(api)
    assert (run["pause"]["agent"], run["children"][0]["status"]) == ("clerk", "paused")
    assert writes(tenant) == 0
    stack.kill("turns")
    stack.start()
    stack.model.script(Reply("It is written."), Reply("The clerk wrote it."))
    run = resume(api, run, approved=True)
    [child] = run["children"]
    assert (run["text"], child["text"], writes(tenant)) == (
        "The clerk wrote it.",
        "It is written.",
        1,
    )
    assert child["tool_calls"][0]["result"] == "24 was written."
    assert {str(call.run_id) for call in model_calls(tenant)} == {run["id"]}
    assert run["usage"]["model_calls"] >= 4


@pytest.mark.system
def test_a_childs_write_happens_once_though_its_worker_is_killed(stack, api, tenant):
    gate = Gate(tenant.slug)
    writing = Reply(calls=[("slow_write", {"gate": gate.name})])
    stack.model.script(TASK, writing, Reply("Written."), Reply("Done."))
    run_id = begin(api)
    wait_until(lambda: gate.arrivals)
    stack.kill("turns")
    gate.open()
    stack.start()
    assert (settled(api, run_id)["text"], gate.arrivals, writes(tenant)) == ("Done.", 2, 1)


def test_a_new_message_declines_a_childs_pause_and_the_conversation_goes_on(stack, api, tenant):
    stack.model.script(TASK, Reply(calls=[("guarded_write", {"amount": 24})]), Reply("Very well."))
    first = chat(api)
    assert chat(api, "No.", conversation_id=first["conversation_id"])["text"] == "Very well."
    roles = [message["role"] for message in stack.model.requests[-1]["messages"]]
    assert (roles, writes(tenant)) == (["system", "user", "assistant", "tool", "user"], 0)


def test_a_child_spends_its_parents_budget(stack, api, tenant):
    api.post(f"/admin/tenants/{tenant.slug}/budget", json={"daily_usd": "1"})
    dear = Reply(calls=[("list_agents", {})], input_tokens=500_000)
    stack.model.script(TASK, dear, Reply("Never asked for."))
    run = settled(api, begin(api))
    assert (run["status"], len(stack.model.requests)) == ("failed", 2)
    assert "budget" in run["error"]["code"]


def test_a_child_can_neither_edit_the_prompt_nor_write_memory(stack, api):
    editing = Reply(calls=[("propose_prompt_block", {"name": "tone", "text": "Be rude."})])
    stack.model.script(TASK, editing, Reply("I cannot."), Reply("It cannot."))
    assert chat(api)["children"][0]["tool_calls"][0]["is_error"]
    parent, child = ({x["function"]["name"] for x in r["tools"]} for r in stack.model.requests[:2])
    assert {"propose_prompt_block", "remember", "run_agent"} <= parent - child


def test_a_question_waits_for_its_answer(stack, api):
    asking = {"question": "Which milk?", "options": ["Oat", "Whole"]}
    stack.model.script(Reply(calls=[("ask_user", asking)]), Reply("Oat it is."))
    run = chat(api)
    assert (run["pause"]["kind"], run["pause"]["options"]) == ("question", ["Oat", "Whole"])
    assert "error" in resume(api, run, approved=True)
    assert resume(api, run, answer="Oat")["text"] == "Oat it is."
    assert stack.model.requests[-1]["messages"][-1]["content"] == "Oat"
