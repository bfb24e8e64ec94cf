import json
import threading
from uuid import uuid4

import pytest
from django.conf import settings
from redis import Redis

from agents.pages.websocket.commands import FRAME_LIMIT
from agents.runs import transitions
from agents.runs.broadcast import conversation_group
from agents.runs.control import start_run
from agents.runs.conversations import find_run
from agents.runs.summary import summarise_run
from tests.agents.pages.members import pausing, read_until, send, text_of
from tests.support.model_server import Reply
from tests.support.probe import Gate
from tests.support.waiting import wait_until

LONG = " ".join(f"word{number}" for number in range(1500))


def outcome(socket):
    return read_until(socket, "response_complete")[-1]["run"]


def test_an_answer_streams_once_and_in_order_to_every_tab(stack, member):
    stack.model.script(Reply(LONG, thinking="Let me see."))
    run = member.past_run()
    with member.socket(stack, run) as sender, member.socket(stack, run) as other:
        send(sender, "message", message="Go on")
        for socket in (sender, other):
            frames = read_until(socket, "response_complete")
            assert text_of(frames) == frames[-1]["run"]["text"] == LONG
            assert [f["text"] for f in frames if f["type"] == "user_message"] == ["Go on"]


def test_html_comes_in_far_fewer_frames_than_the_answer_has_pieces(stack, member):
    stack.model.script(Reply(f"**{LONG}**"))
    run = member.past_run()
    with member.socket(stack, run, f"after={run.pk}") as socket:
        send(socket, "message", message="Go on")
        frames = read_until(socket, "turn", status="completed")
    blocks = {}
    for frame in frames:
        blocks |= frame.get("changed", {})
    assert f"<strong>{LONG}</strong>" in blocks[frames[-1]["order"][-1]]["html"]
    assert sum("said" in frame.get("changed", {}) for frame in frames) == 1
    assert len(frames) < len(LONG) / 8 / 4


def test_a_run_that_was_started_elsewhere_appears(stack, member):
    stack.model.script(Reply("Noted."))
    run = member.past_run()
    with member.socket(stack, run, "format=json") as socket:
        assert outcome(socket)["id"] == str(run.pk)
        start_run(member.scope, message="From a script", conversation_id=run.conversation_id)
        assert outcome(socket)["text"] == "Noted."


def test_a_resend_starts_no_second_run(stack, member):
    stack.model.script(Reply("Once."))
    with member.socket(stack, member.past_run()) as socket:
        send(socket, "message", message="Go on", key="first")
        first = outcome(socket)["id"]
        send(socket, "message", message="Go on", key="first")
        assert read_until(socket, "accepted")[-1]["run_id"] == first
    assert len(stack.model.requests) == 1


@pytest.mark.parametrize(("choice", "result"), [("approve", "24 was"), ("decline", "Declined")])
def test_an_approval_is_answered_once(stack, member, choice, result):
    stack.model.script(Reply(calls=[("guarded_write", {"amount": 24})]), Reply("Right."))
    with member.socket(stack, member.past_run()) as socket:
        send(socket, "message", message="Write 24")
        token = outcome(socket)["pause"]["token"]
        send(socket, choice, token=token)
        assert outcome(socket)["tool_calls"][0]["result"].startswith(result)
        send(socket, "approve", token=token)
        assert read_until(socket, "error")[-1]["error"]["code"] == "pause_used"


def test_a_question_takes_an_answer_and_not_an_approval(stack, member):
    stack.model.script(Reply("Thanks."))
    run = member.past_run(events=pausing("question", "Which size?"), then=transitions.pause)
    with member.socket(stack, run, "format=json") as socket:
        token = outcome(socket)["pause"]["token"]
        send(socket, "approve", token=token)
        assert "asks a question" in read_until(socket, "error")[-1]["error"]["message"]
        send(socket, "answer", token=token, answer="Large")
        assert outcome(socket)["tool_calls"][0]["result"] == "Large"


def test_a_working_run_refuses_a_message_and_can_be_stopped(stack, member):
    stack.model.script(Reply("Half of this is sent.", hold=threading.Event()))
    with member.socket(stack, member.past_run()) as socket:
        send(socket, "message", message="Go on")
        run_id = read_until(socket, "text_delta")[-1]["run_id"]
        send(socket, "message", message="And this")
        assert read_until(socket, "error")[-1]["error"]["code"] == "run_active"
        send(socket, "stop", run_id=run_id)
        assert outcome(socket)["status"] == "cancelled"


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ("hello", "Invalid JSON"),
        ("[]", "object"),
        ("[" * 5000, "Invalid JSON"),
        (b"{}", "not bytes"),
        ({"type": "dance"}, "'approve', 'decline'"),
        ({"type": "message"}, "`message`: Field required"),
        ({"type": "message", "message": 5}, "`message`"),
        ({"type": "message", "message": "Hi", "colour": "red"}, "`colour`"),
        ({"type": "message", "message": " "}, "is empty"),
        ({"type": "message", "message": "a\x00"}, "U+0000"),
        ({"type": "message", "message": "😀" * 32_001}, "The limit is 32,000"),
        ({"type": "approve", "token": "unknown"}, "no such pause"),
        ({"type": "stop", "run_id": "last"}, "`run_id`"),
        ("x" * (FRAME_LIMIT + 1), f"The limit is {FRAME_LIMIT:,}"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_frame_gets_its_cause_and_the_socket_goes_on(stack, member, frame, cause):
    run = member.past_run()
    with member.socket(stack, run) as socket:
        socket.send(json.dumps(frame) if isinstance(frame, dict) else frame)
        assert cause in read_until(socket, "error")[-1]["error"]["message"]
        send(socket, "stop", run_id=str(run.pk))
        assert len(read_until(socket, "accepted")) == 1


def test_a_run_outlives_a_socket_that_closes_during_a_tool(stack, member):
    gate, run = Gate(uuid4().hex), member.past_run()
    stack.model.script(Reply(calls=[("slow_read", {"gate": gate.name})]), Reply("All read."))
    channel = f"asgi__group__{conversation_group(run.conversation_id)}"
    with Redis.from_url(settings.REDIS_URL) as redis:
        with member.socket(stack, run) as socket:
            send(socket, "message", message="Read it")
            run_id = read_until(socket, "accepted")[-1]["run_id"]
            wait_until(lambda: gate.arrivals)
            assert redis.pubsub_numsub(channel)[0][1] == 1
        # Leaving the group is the last thing that a consumer does.
        wait_until(lambda: redis.pubsub_numsub(channel)[0][1] == 0)
    assert find_run(member.scope, run_id).status == "running"
    gate.open()
    member.wait_for(run_id)
    assert summarise_run(find_run(member.scope, run_id))["text"] == "All read."
    assert gate.arrivals == 1
