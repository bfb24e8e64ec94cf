from uuid import uuid4

import pytest
from django.contrib.sessions.models import Session
from websockets.exceptions import ConnectionClosed, InvalidStatus

from agents.models import Run
from agents.runs.control import start_run
from agents.runs.conversations import delete_conversation
from tenants.members import add_member, remove_member
from tenants.scope import scoped
from tests.agents.pages.members import TIMEOUT, Member, read_until, send
from tests.support.model_server import Reply


def assert_refused(member, stack, run, **options):
    with pytest.raises(InvalidStatus) as refusal, member.socket(stack, run, **options):
        pass
    assert refusal.value.response.status_code == 403


def assert_closes(socket, code):
    """With nothing more before it than the reason."""
    assert len(read_until(socket, "closed")) == 1
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(TIMEOUT)
    assert closed.value.rcvd.code == code


@pytest.mark.parametrize("headers", [{}, {"Cookie": "sessionid=not-a-session-of-ours"}])
def test_someone_who_is_not_signed_in_is_refused(stack, member, headers):
    assert_refused(member, stack, member.past_run(), additional_headers=headers)


@pytest.mark.parametrize("origin", [None, "null", "https://shop.example", "http://127.0.0.1:1"])
def test_a_page_of_another_origin_is_refused(stack, member, origin):
    assert_refused(member, stack, member.past_run(), origin=origin)


def test_another_member_is_refused_even_if_an_owner(stack, member, owner):
    assert_refused(Member(owner), stack, member.past_run())


def test_a_member_of_another_tenant_is_refused(stack, member, make_tenant, make_member):
    assert_refused(Member(make_member(make_tenant(), "owner")), stack, member.past_run())


def test_a_conversation_that_does_not_exist_is_refused(stack, member):
    assert_refused(member, stack, Run(conversation_id=uuid4()))


def test_switching_tenant_in_another_tab_leaves_a_conversation_open(stack, member, make_tenant):
    other = make_tenant(domain="probe")
    add_member(tenant=other, user=member.membership.user, role="member")
    member.client.post("/workspace", {"tenant": other.pk})
    with member.socket(stack, member.past_run(), "format=json") as socket:
        assert read_until(socket, "response_complete")[-1]["run"]["text"] == "Hi."


@pytest.mark.parametrize(
    "leave",
    [
        lambda member: member.client.post("/sign-out"),
        lambda member: remove_member(membership=member.membership),
    ],
    ids=["sign-out", "removal"],
)
def test_losing_access_closes_an_open_socket(stack, member, leave):
    with member.socket(stack, member.past_run(), "format=json") as socket:
        read_until(socket, "response_complete")
        leave(member)
        assert_closes(socket, 4403)
        with pytest.raises(ConnectionClosed):
            send(socket, "message", message="Still there?")
    assert stack.model.requests == []


def test_signing_out_of_one_browser_leaves_another_open(stack, member):
    stack.model.script(Reply("Yes."))
    with member.socket(stack, member.past_run()) as socket:
        Member(member.membership).client.post("/sign-out")
        send(socket, "message", message="Still there?")
        assert read_until(socket, "response_complete")[-1]["run"]["text"] == "Yes."


def test_a_session_that_ended_unannounced_cannot_send(stack, member):
    run = member.past_run()
    with member.socket(stack, run, "format=json") as socket:
        read_until(socket, "response_complete")
        Session.objects.filter(pk=member.session_key).delete()
        send(socket, "message", message="Still there?")
        assert_closes(socket, 4403)
    with scoped(member.scope):
        assert run.conversation.runs.count() == 1
    assert stack.model.requests == []


def test_a_session_that_ended_unannounced_gets_no_further_event(stack, member):
    stack.model.script(Reply("Private."))
    run = member.past_run()
    with member.socket(stack, run, "format=json") as socket:
        read_until(socket, "response_complete")
        Session.objects.filter(pk=member.session_key).delete()
        later = start_run(member.scope, message="Elsewhere", conversation_id=run.conversation_id)
        assert_closes(socket, 4403)
    member.wait_for(later.pk)


def test_deleting_the_conversation_closes_its_socket(stack, member):
    run = member.past_run()
    with member.socket(stack, run, "format=json") as socket:
        read_until(socket, "response_complete")
        delete_conversation(member.scope, conversation_id=run.conversation_id)
        assert_closes(socket, 4404)


@pytest.mark.parametrize("query", ["format=xml", "after=yesterday"])
def test_a_bad_query_is_named(stack, member, query):
    with member.socket(stack, member.past_run(), query) as socket:
        assert query.partition("=")[0] in read_until(socket, "closed")[0]["error"]["message"]
