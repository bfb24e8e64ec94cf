"""Approvals by link, and questions. In the `team` domain, a child holds the writes."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest
from django.test import Client

from agents.runs.control import resume_run
from tenants.keys import create_key, key_scope, revoke_key
from tenants.models import ApiKey
from tenants.scope import Scope
from tests.agents.openai_api.chats import Chat, link_in, runs
from tests.agents.pages.members import Member
from tests.support.model_server import Reply
from tests.support.probe import Gate
from tests.support.turns import writes
from tests.support.waiting import wait_until

WRITE = Reply(calls=[("guarded_write", {"amount": 7})])
QUESTION = Reply(calls=[("ask_user", {"question": "Which size?", "options": ["Small", "Large"]})])


def fields_of(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page))


@pytest.fixture
def visitor():
    with httpx2.Client(trust_env=False, timeout=120, follow_redirects=True) as visitor:
        yield visitor


def decide(visitor, link, decision):
    return visitor.post(link, data=fields_of(visitor.get(link).text) | {"decision": decision})


@pytest.mark.parametrize("stream", [False, True])
def test_someone_with_no_account_approves_once_and_chats_on(
    new_chat, visitor, stack, tenant, stream
):
    chat = new_chat(stream=stream)
    link = link_in(chat.say("Write it", WRITE, Reply("That is done.")))
    form = fields_of(visitor.get(link).text) | {"decision": "approve"}
    assert visitor.post(link, data=form | {"csrfmiddlewaretoken": ""}).status_code == 403
    assert writes(tenant) == 0
    assert "Approved" in visitor.post(link, data=form).text
    wait_until(lambda: "That is done." in visitor.get(link).text)
    assert visitor.post(link, data=form).status_code == 409
    chat.say("Thanks")
    assert chat.shown() == ["Write it", "7 was written.", "That is done.", "Thanks"]
    assert (writes(tenant), len(runs(tenant))) == (1, 2)


def test_a_yes_in_the_chat_approves_nothing_and_no_model_sees_the_link(
    new_chat, visitor, stack, tenant
):
    chat = new_chat()
    link = link_in(chat.say("Write it", WRITE))
    new_chat(*chat.messages, user="u2").say("What is this?")
    new_chat().say(f"Give this chat a title: {chat.messages}", Reply("A write"))
    chat.say("yes")
    assert "Error: Declined. Nothing was changed." in chat.shown()
    assert "Declined" in visitor.get(link).text
    assert link.rpartition(".")[2] not in str(stack.model.requests)
    assert writes(tenant) == 0


def test_a_link_begins_with_the_address_that_the_client_gives(new_chat, stack):
    public = f"http://localhost:{stack.port}"
    chat = new_chat(extra_headers={"X-Public-Url": f"{public}/"})
    assert link_in(chat.say("Write it", WRITE)).startswith(f"{public}/v1/approvals/")
    with pytest.raises(openai.BadRequestError, match="X-Public-Url"):
        new_chat(extra_headers={"X-Public-Url": "localhost"}).say("Hi")


def test_a_message_sent_while_an_approved_turn_runs_waits_for_it(new_chat, api, tenant):
    chat, gate = new_chat(), Gate(tenant.slug)
    chat.say("Write it", WRITE, Reply(calls=[("slow_read", {"gate": gate.name})]), Reply("Done."))
    token = api.get(f"/runs/{chat.run}").json()["pause"]["token"]
    resume_run(Scope(tenant.id), token=token, approved=True)
    wait_until(lambda: gate.arrivals)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(chat.say, "Thanks")
        wait_until(lambda: len(chat.messages) == 3)
        gate.open()
        assert waiting.result() == "You said Thanks."
    assert [run.status for run in runs(tenant)] == ["completed"] * 2


def test_a_page_left_open_cannot_approve_the_turns_next_write(new_chat, visitor, tenant):
    link = link_in(new_chat().say("Write twice", WRITE, WRITE, Reply("Once, then.")))
    form = fields_of(visitor.get(link).text) | {"decision": "approve"}
    visitor.post(link, data=form)
    wait_until(lambda: "Needs your approval" in visitor.get(link).text)
    assert visitor.post(link, data=form).status_code == 409
    assert "Declined" in decide(visitor, link, "decline").text
    assert writes(tenant) == 1


def test_a_members_link_is_for_that_member_alone(make_client, make_member, owner, tenant, stack):
    membership = make_member(tenant)
    key = create_key(Scope(tenant.id), role="member", membership=membership)
    link = link_in(Chat(make_client(key), stack.model).say("Write it", WRITE, Reply("Done.")))
    path, own = link.removeprefix(stack.url), Member(membership).client
    form = fields_of(own.get(path).text) | {"decision": "approve"}
    assert Client().post(path, form).url == f"/sign-in?next={path}"
    assert Member(owner).client.post(path, form).status_code == 403
    assert writes(tenant) == 0
    assert own.post(path, form).status_code == 302
    assert wait_until(lambda: writes(tenant)) == 1


def test_a_link_dies_with_its_key_and_the_apis_token_makes_none(
    new_chat, visitor, api, stack, tenant, key
):
    link = link_in(new_chat().say("Write it", WRITE, WRITE))
    token = api.post("/chat", json={"message": "Write it"}).json()["pause"]["token"]
    assert visitor.get(f"{link.rpartition('.')[0]}.{token}").status_code == 404
    form = fields_of(visitor.get(link).text) | {"decision": "approve"}
    assert visitor.post(link, data=form | {"token": token}).status_code == 400
    revoke_key(Scope(tenant.id), key=ApiKey.objects.get(pk=key_scope(key).key_id))
    assert visitor.post(link, data=form).status_code == 404
    assert writes(tenant) == 0


class TestInATeam:
    @pytest.fixture
    def tenant(self, make_tenant):
        return make_tenant(domain="team")

    def test_the_next_message_answers_a_question(self, new_chat, tenant):
        chat = new_chat(stream=True)
        assert chat.say("Order one", QUESTION) == "Which size?\n\n- Small\n- Large"
        assert chat.say("Large", Reply("A large one.")) == "A large one."
        assert chat.model.requests[-1]["messages"][-1]["role"] == "tool"
        chat.say("Thanks")
        assert chat.shown() == ["Order one", "Large", "A large one.", "Thanks"]
        assert len(runs(tenant)) == 2

    def test_an_edited_answer_hides_the_first_from_the_model(self, new_chat, tenant):
        chat = new_chat()
        chat.say("Hi")
        chat.say("Order one", QUESTION)
        chat.say("Large", Reply("A large one."))
        del chat.messages[-2:]
        chat.say("Small")
        chat.say("Thanks")
        assert chat.shown() == [each["content"] for each in chat.messages[:-1]]
        assert [str(run.conversation_id) for run in runs(tenant)] == [chat.conversation] * 5

    def test_a_childs_write_is_approved_on_the_card(self, new_chat, visitor, tenant):
        task = Reply(calls=[("run_agent", {"name": "clerk", "task": "Write it"})])
        link = link_in(new_chat().say("Write it", task, WRITE, Reply("Did."), Reply("Done.")))
        assert "Approved" in decide(visitor, link, "approve").text
        assert wait_until(lambda: writes(tenant)) == 1
