"""What a tenant's prompt holds: its blocks, its open onboarding steps, and what intent leaves."""

import pytest
from django.test import Client

from agents.prompts.blocks import block_versions, save_block
from agents.providers.scripted import call
from agents.runs.summary import summarise_run
from memory.skills import Skill, approve_skill
from memory.store.facts import Fact
from memory.store.writes import write_memory
from tenants.keys import create_key
from tenants.scope import Scope, scoped
from tests.admin.operator import HOSTILE, Operator

BLOCKS = "/api/v1/admin/prompt-blocks"


def put(client, name, **body):
    return client.put(f"{BLOCKS}/{name}", body, content_type="application/json")


def history_of(scope, name="tone"):
    with scoped(scope):
        return list(block_versions(scope, name).values_list("version", "text", "proposed"))


def test_a_block_is_in_its_own_tenants_prompt_until_it_is_removed(
    local_api, talk, model, make_tenant
):
    save_block(Scope(make_tenant().id, role="admin"), name="tone", text="Be a pirate.")
    put(local_api, "tone", text="Be formal.")
    assert put(local_api, "Tone", text="Be warm.\r\n", replaces=1).json()["version"] == 2
    assert put(local_api, "tone", text="Be warm.").json()["version"] == 2
    talk.say("Hello")
    fixed, rare = model.requests["turn"][-1].system_regions()
    assert ("Be warm." in rare, "formal" in fixed + rare, "pirate" in fixed + rare) == (
        True,
        False,
        False,
    )
    assert local_api.delete(f"{BLOCKS}/tone").status_code == 204
    talk.say("Hello")
    assert "Be warm." not in model.requests["turn"][-1].system
    assert local_api.get(BLOCKS).json()["results"] == []
    versions = local_api.get(f"{BLOCKS}/tone").json()["results"]
    assert [each["text"] for each in versions] == ["", "Be warm.", "Be formal."]


@pytest.mark.parametrize(
    ("name", "body", "status", "cause"),
    [
        ("tone", {"text": "x", "replaces": 0}, 409, "version 1"),
        ("tone", {"text": "x" * 4001}, 400, "4,000"),
        ("n" * 41, {"text": "x"}, 400, "up to 40"),
        ("fourth", {"text": "x"}, 400, "12,000"),
    ],
)
def test_a_bad_edit_changes_nothing(local_api, scope, name, body, status, cause):
    for each in ("tone", "second", "third"):
        save_block(scope, name=each, text="word" * 1000)
    response = put(local_api, name, **body)
    assert (response.status_code, cause in response.json()["error"]["message"]) == (status, True)
    assert len(history_of(scope)) == 1


def test_a_member_can_neither_edit_nor_have_the_agent_propose(tenant, make_member, teammate, model):
    key = create_key(Scope(tenant.id), role="member", membership=make_member(tenant))
    client = Client(headers={"Authorization": f"Bearer {key}"})
    replies = put(client, "tone", text="x"), client.get(BLOCKS), client.delete(f"{BLOCKS}/tone")
    assert {each.status_code for each in replies} == {403}
    teammate.say("Hello")
    assert "propose_prompt_block" not in [spec.name for spec in model.requests["turn"][0].tools]


@pytest.mark.parametrize("edited_meanwhile", [False, True])
def test_the_agents_proposal_is_saved_only_over_what_was_approved(talk, scope, edited_meanwhile):
    save_block(scope, name="tone", text="Be formal.")
    run = talk.say("Be warmer", call("propose_prompt_block", name="tone", text="Be warm."))
    [change] = summarise_run(run)["pause"]["changes"]
    assert (change["before"], change["after"], len(history_of(scope))) == (
        "Be formal.",
        "Be warm.",
        1,
    )
    if edited_meanwhile:
        save_block(scope, name="tone", text="Be brief.")
    talk.answer(run, approved=True)
    assert history_of(scope)[0] == (
        (2, "Be brief.", False) if edited_meanwhile else (2, "Be warm.", True)
    )


def test_an_operator_adds_edits_and_restores_a_block_in_the_admin(owner, scope):
    operator = Operator(owner.user, owner.tenant)
    assert HOSTILE not in operator.post(
        "agents_promptblock_new", name="tone", text=HOSTILE, replaces=0
    )
    with scoped(scope):
        first = block_versions(scope, "tone").get().pk
    operator.post("agents_promptblock_edit", first, text="Be warm.", replaces=1)
    stale = operator.post("agents_promptblock_edit", first, text="My long text", replaces=1)
    assert ("at version 2" in stale, "My long text" in stale) == (True, True)
    operator.post("agents_promptblock_edit", first, text=HOSTILE, replaces=2)
    assert [text for _, text, _ in history_of(scope)] == [HOSTILE, "Be warm.", HOSTILE]
    assert HOSTILE not in operator.read("agents_promptblock_changelist")
    assert len(operator.audited("prompt_block.saved")) == 3


def test_open_onboarding_steps_come_with_a_conversations_first_message(talk, model, scope):
    def steps():
        return [
            x.text
            for x in model.requests["turn"][-1].messages[-1].context
            if x.kind == "onboarding"
        ]

    write_memory(scope, Fact("It is a bakery", label="STORE"))
    first = talk.say("Hello")
    assert [("kind of shop" in each, "person does" in each) for each in steps()] == [(False, True)]
    talk.say("Hello", after=first)
    assert steps() == []
    write_memory(scope, Fact("I am the baker", label="SOUL"))
    talk.say("Hello")
    assert steps() == []


@pytest.mark.parametrize(
    ("mode", "kinds"), [("observe", ["memory", "skill"]), ("enforce", ["skill"])]
)
def test_enforced_intent_skips_recall_for_an_action_but_no_skill(
    talk, model, scope, settings, mode, kinds
):
    settings.SYMFONIC_INTENT = mode
    write_memory(scope, Fact("We order the oat milk from Hill Farm"))
    skill = write_memory(scope, Skill("Order the oat milk", steps=["Count it first"])).memory
    approve_skill(scope, memory_id=skill.pk)
    talk.say("Order the oat milk")
    assert [kind for kind, _ in model.attached] == kinds
