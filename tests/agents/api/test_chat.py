import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tenants.models import Person
from tenants.scope import Scope, scoped
from tests.support.model_server import Reply
from tests.support.turns import begin, chat, model_calls, settled


def test_a_turn_is_answered_and_metered(api, stack, tenant):
    stack.model.script(
        Reply("Hi there.", input_tokens=1000, cache_read_tokens=500, output_tokens=50)
    )
    run = chat(api)
    assert (run["status"], run["text"], run["pause"]) == ("completed", "Hi there.", None)
    assert run["usage"]["input_tokens"] == 1000
    assert run["usage"]["cost_usd"] == "0.0016"  # 500 x $2, 500 x $0.20 and 50 x $10 a million.
    assert api.get(f"/runs/{run['id']}").json() == run
    assert [(call.purpose, call.outcome) for call in model_calls(tenant)] == [("turn", "completed")]


def test_each_request_begins_with_the_one_before(api, stack):
    stack.model.responder = lambda body: Reply("Noted.")
    chat(api, "Our milk supplier is Arla.")
    conversation = chat(api, "Who supplies our milk?")["conversation_id"]
    chat(api, "And the milk's price?", conversation_id=conversation)
    _, first, second = stack.model.requests
    assert "Arla" in first["messages"][-1]["content"]
    assert second["messages"][: len(first["messages"])] == first["messages"]
    assert second["tools"] == first["tools"]


def test_every_attempt_is_recorded_and_the_answer_shows_once(api, stack, tenant):
    stack.model.script(
        Reply(status=429, headers={"Retry-After": "0"}),
        Reply("Half an ans", cut="broken"),
        Reply("A whole answer."),
    )
    assert chat(api)["text"] == "A whole answer."
    assert [call.outcome for call in model_calls(tenant)] == ["failed", "failed", "completed"]
    refused, cut, whole = model_calls(tenant)
    assert (refused.cost_usd, cut.estimated, whole.estimated) == (0, True, False)
    assert cut.cost_usd > 0


def test_a_failed_turn_says_why_and_the_conversation_goes_on(api, stack):
    stack.model.script(Reply(status=401), Reply("Back again."))
    failed = chat(api)
    assert (failed["status"], failed["error"]["code"]) == ("failed", "provider_error")
    assert chat(api, conversation_id=failed["conversation_id"])["text"] == "Back again."


def test_a_resend_returns_the_first_run(api, stack):
    stack.model.responder = lambda body: Reply("Once.")

    def send(message="Hello"):
        return api.post("/chat", json={"message": message}, headers={"Idempotency-Key": "k1"})

    with ThreadPoolExecutor(4) as pool:
        runs = [response.json() for response in pool.map(send, ["Hello"] * 4)]
    assert len({run["id"] for run in runs}) == len(stack.model.requests) == 1
    assert {run["text"] for run in runs} == {"Once."}
    assert send("Something else").status_code == 409


def test_a_running_conversation_takes_no_second_message(api, stack):
    hold = threading.Event()
    stack.model.script(Reply("One two three four.", hold=hold))
    run_id = begin(api)
    conversation = api.get(f"/runs/{run_id}").json()["conversation_id"]
    refused = api.post("/chat", json={"message": "More", "conversation_id": conversation})
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "run_active")
    hold.set()
    assert settled(api, run_id)["text"] == "One two three four."


def test_what_postgres_cannot_hold_does_not_fail_a_turn(api, stack):
    stack.model.script(Reply("a\x00b 你好 🥛"))
    assert chat(api, "Привет 🥛")["text"] == "a\ufffdb 你好 🥛"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"message": "Hi", "userid": "ana"}', 400, "userid: Unknown field"),
        (b'{"message": "  "}', 400, "message"),
        (b'{"message": "a\\u0000b"}', 400, "message"),
        (b'{"message": "\\ud800"}', 400, "message"),
        (b'{"\\ud800": 1}', 400, "Unknown field"),
        (b'{"message": "Hi", "conversation_id": "7"}', 400, "conversation_id"),
        (b'{"message": "%b"}' % (b"a" * 32_001), 400, "limit is 32,000"),
        (b'{"message": "%b"}' % (b"a" * 2**20), 413, "limit"),
        (b"[]", 400, "Expected a dictionary"),
        (b"{", 400, "JSON parse error"),
        (b"[" * 100_000, 400, "nested"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_by_name(local_api, body, status, cause):
    response = local_api.post("/api/v1/chat", body, content_type="application/json")
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]


def test_errors_outside_the_views_have_the_same_shape(local_api):
    unknown = local_api.get("/api/v1/chats", headers={"Authorization": "Bearer nope"})
    responses = [unknown, local_api.get("/api/v1/chats/"), local_api.get("/api/v1/chat")]
    assert [response.status_code for response in responses] == [401, 404, 405]
    assert all(set(response.json()["error"]) == {"code", "message"} for response in responses)


@pytest.mark.parametrize(
    "query", ["user_id=", "user_id=a&user_id=b", "cursor=zz", "cursor=cD1hYmM=", "cursor=cD0lMDA="]
)
def test_a_query_that_is_unclear_is_refused(local_api, query):
    assert local_api.get(f"/api/v1/chats?{query}").status_code == 400


def test_a_refused_request_leaves_nothing_behind(local_api, tenant):
    body, headers = {"message": "Hi"}, {"Last-Event-ID": "soon"}
    refused = local_api.post("/api/v1/stream", body, "application/json", headers=headers)
    assert refused.status_code == 400
    assert local_api.get("/api/v1/chats?user_id=typo").json()["results"] == []
    with scoped(Scope(tenant.id)):
        assert not Person.objects.exists()
