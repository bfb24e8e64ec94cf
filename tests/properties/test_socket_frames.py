"""Any frame, on a socket of the running product."""

import json
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosedError

from agents.models import Run
from tenants.scope import scoped
from tests.agents.pages.members import Member, read_until, send, text_of
from tests.properties.seeded import seeded
from tests.support.model_server import Reply

FIELDS = {
    "message": ["message", "key"],
    "approve": ["token"],
    "decline": ["token"],
    "answer": ["token", "answer"],
    "stop": ["run_id"],
}
texts = st.text(max_size=20) | st.sampled_from(["\0", "a\0", "\ud800", " ", "x" * 5000])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


@st.composite
def commands(draw):
    """They name no pause or run that exists, and have no message that can be kept."""
    kind = draw(st.sampled_from(list(FIELDS)))
    fields = {name: draw(texts | st.uuids().map(str) | values) for name in FIELDS[kind]}
    if isinstance(fields.get("message"), str):
        fields["message"] = draw(st.sampled_from(["", " \n", "a\0", "\ud800", "x" * 32_001]))
    return json.dumps({"type": kind, **fields} | draw(st.dictionaries(texts, values, max_size=1)))


frames = st.one_of(
    commands(),
    commands(),
    commands().flatmap(lambda text: st.integers(0, len(text) - 1).map(lambda end: text[:end])),
    values.map(json.dumps),
    st.text(max_size=20),
    st.binary(max_size=20),
)


@pytest.fixture
def member(owner):
    return Member(owner)


def answer_to_hello(stack, socket):
    stack.model.script(Reply("Hello there."))
    send(socket, "message", message="Hello")
    assert UUID(read_until(socket, "accepted")[-1]["run_id"])
    return text_of(read_until(socket, "message_end"))


def test_each_bad_frame_gets_one_error_and_the_socket_goes_on(stack, member):
    with member.socket(stack, member.past_run()) as socket:

        @seeded(200)
        @given(frames)
        def is_refused(frame):
            socket.send(frame)
            error = read_until(socket, "error")[-1]["error"]
            assert error["code"] in ("invalid", "not_found")
            assert 10 < len(error["message"]) <= 300

        is_refused()
        with scoped(member.scope):
            assert Run.objects.count() == 1
        assert answer_to_hello(stack, socket) == "Hello there."


def test_text_that_is_not_utf_8_closes_its_own_socket_only(stack, member):
    run = member.past_run()
    with member.socket(stack, run) as other, member.socket(stack, run) as socket:
        socket.send(b"\xff", text=True)
        with pytest.raises(ConnectionClosedError):
            read_until(socket, "error")
        assert answer_to_hello(stack, other) == "Hello there."
