import threading

from tests.support.model_server import Reply
from tests.support.turns import begin, chat, frames, held_in_tool, paused, settled, text_of
from tests.support.waiting import wait_until

ANSWER = " ".join(f"word{n}" for n in range(60))


def replay(api, run_id, cursor=""):
    with api.stream("GET", f"/runs/{run_id}/events", headers={"Last-Event-ID": cursor}) as response:
        return list(frames(response))


def test_typed_events_end_with_the_run(api, stack):
    stack.model.script(Reply(thinking="Hmm.", calls=[("nothing", {})]), Reply(ANSWER))
    with api.stream("POST", "/stream/typed", json={"message": "Go"}) as response:
        assert response.headers["Content-Type"].startswith("text/event-stream")
        received = list(frames(response))
    names = {name for _, name, _ in received}
    assert {"thinking_delta", "tool_call_start", "tool_result", "usage", "message_end"} <= names
    assert text_of(received) == ANSWER
    _, name, run = received[-1]
    assert (name, run) == ("response_complete", api.get(f"/runs/{run['id']}").json())
    assert "native" not in str(received)


def test_the_plain_stream_has_text_and_the_run(api, stack):
    stack.model.script(Reply(ANSWER, thinking="Hmm."))
    accept = {"Accept": "text/event-stream"}
    with api.stream("POST", "/stream", json={"message": "Go"}, headers=accept) as response:
        received = list(frames(response))
    assert {name for _, name, _ in received} == {"text_delta", "response_complete"}
    assert text_of(received) == ANSWER


def test_a_reconnect_from_any_frame_gives_exactly_the_rest(api, stack):
    stack.model.script(Reply(ANSWER))
    with api.stream("POST", "/stream/typed", json={"message": "Go"}) as response:
        live = list(frames(response))
    run_id = live[-1][2]["id"]
    for place, (cursor, _, _) in enumerate(live):
        rest = replay(api, run_id, cursor)
        assert text_of(live[: place + 1]) + text_of(rest) == ANSWER
        assert rest[-1][1] == "response_complete"


def test_a_reader_who_joins_in_mid_answer_gets_it_whole_from_one_call(api, stack):
    hold = threading.Event()
    stack.model.script(Reply(ANSWER, hold=hold))
    run_id = begin(api)
    wait_until(lambda: api.get(f"/runs/{run_id}").json()["text"])
    received = []
    with api.stream("GET", f"/runs/{run_id}/events") as response:
        for frame in frames(response):
            received.append(frame)
            if frame[1] == "text_delta":
                hold.set()
    assert text_of(received) == ANSWER
    assert received[-1][2]["usage"]["model_calls"] == len(stack.model.requests) == 1


def test_a_run_outlives_its_reader(api, stack):
    run_id, gate = held_in_tool(api, stack, "slow_read")
    stack.model.script(Reply("Read."))
    gate.open()
    assert settled(api, run_id)["text"] == "Read."


def test_a_stream_ends_at_a_pause_and_replays_through_it_later(api, stack):
    run = paused(api, stack)
    cursor, name, last = replay(api, run["id"])[-1]
    assert (name, last["pause"]) == ("response_complete", run["pause"])
    stack.model.script(Reply("Written."))
    api.post(f"/resume/{run['pause']['token']}", json={"approved": True})
    assert [name for _, name, _ in replay(api, run["id"], cursor)][:2] == ["resume", "tool_result"]
    assert [name for _, name, _ in replay(api, run["id"])].count("response_complete") == 1


def test_a_cursor_that_is_none_is_refused(api, stack):
    stack.model.script(Reply("Hi."))
    response = api.get(f"/runs/{chat(api)['id']}/events", headers={"Last-Event-ID": "soon"})
    assert response.status_code == 400
