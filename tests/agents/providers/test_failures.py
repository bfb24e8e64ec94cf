"""How every provider fails, through its real SDK."""

import socket
import threading
import time
import traceback
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from agents import Agent, ProviderError
from agents.kernel.errors import ContextExceededError
from agents.providers.retrying import Retrying
from tests.agents.providers.wire import KEY, ask, connect
from tests.support.model_server import ModelServer, Reply


def failure(provider, **fields):
    with pytest.raises(ProviderError) as caught:
        list(provider.stream(ask(**fields)))
    assert "\n" not in str(caught.value)
    return caught.value


@pytest.mark.parametrize(
    ("cut", "cause"), [("clean", "short"), ("broken", "short"), ("overloaded", "Overloaded")]
)
def test_a_cut_stream_runs_no_tool_and_may_be_retried(provider, server, shop, cut, cause):
    server.script(Reply(text="Looking.", calls=[("stock", {"sku": "MUG"})], cut=cut))
    with pytest.raises(ProviderError, match=cause) as caught:
        shop.agent(provider).run("Mugs?")
    assert caught.value.retryable
    assert shop.asked == []


@pytest.mark.parametrize(
    ("status", "cause", "retryable"),
    [
        (400, "refused the request", False),
        (401, "rejected the API key", False),
        (403, "denied access", False),
        (404, "does not know this model", False),
        (413, "too large", False),
        (429, "limiting the rate", True),
        (500, "internal error", True),
        (503, "overloaded", True),
        (529, "overloaded", True),
    ],
)
def test_an_error_names_its_cause_after_one_request(provider, server, status, cause, retryable):
    server.script(Reply(status=status, error="The server's\nown words."))
    error = failure(provider)
    assert cause in str(error)
    assert str(error).endswith(f"({status}): The server's own words.")
    assert (error.retryable, error.retry_after, len(server.requests)) == (retryable, None, 1)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "2", "Retry-After-Ms": "1500"}, 1.5),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "-3"}, 0),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": "nan"}, None),
    ],
)
def test_retry_after_is_read(provider, server, headers, seconds):
    server.script(Reply(status=429, headers=headers))
    assert failure(provider).retry_after == seconds


def test_retry_after_may_be_a_date(provider, server):
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    server.script(Reply(status=429, headers={"Retry-After": date}))
    assert 3000 < failure(provider).retry_after <= 3600


def test_a_spent_quota_is_not_retried(provider, server):
    server.script(Reply(status=429, error_type="insufficient_quota"))
    error = failure(provider)
    assert "out of credit" in str(error)
    assert not error.retryable


def test_a_server_may_say_not_to_retry(provider, server):
    server.script(Reply(status=500, headers={"X-Should-Retry": "false"}))
    assert not failure(provider).retryable


def test_a_key_that_the_server_quotes_is_in_no_message_or_traceback(provider, server):
    server.script(Reply(status=401, error=f"Bad key {KEY}, or sk-proj-****wxyz. " + "x" * 9000))
    error = failure(provider)
    logged = "".join(traceback.format_exception(error))
    assert KEY not in logged
    assert "wxyz" not in logged
    assert len(str(error)) < 500


@pytest.mark.parametrize(
    "words", [{"error": "prompt is too long: 9 tokens"}, {"error_type": "context_length_exceeded"}]
)
def test_a_conversation_that_is_too_long_says_so(provider, server, words):
    server.script(Reply(status=400, **words))
    with pytest.raises(ContextExceededError):
        Agent(provider).run("Hello")


def test_an_unknown_stop_reason_is_named_and_runs_no_tool(provider, server, shop):
    server.script(Reply(calls=[("stock", {})], stop="tea_break"))
    with pytest.raises(ProviderError, match="tea_break"):
        shop.agent(provider).run("Mugs?")
    assert shop.asked == []


def test_a_stream_that_is_not_json_is_an_error(provider, server):
    server.script(Reply(frames=[b"event: message_start\ndata: {oops\n\n"]))
    assert "could not be understood" in str(failure(provider))


def test_a_web_page_points_to_the_base_url(provider, server):
    server.script(Reply(frames=[b"<html>"], headers={"Content-Type": "text/html"}))
    error = failure(provider)
    assert "Check its base URL" in str(error)
    assert not error.retryable


def test_a_redirect_is_not_followed(provider, server):
    with ModelServer() as elsewhere:
        server.script(Reply(status=307, headers={"Location": f"{elsewhere.url}/v1/messages"}))
        assert "redirects" in str(failure(provider))
        assert elsewhere.requests == []


def test_a_server_that_is_down_is_named_without_its_password(kind, server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        error = failure(connect(kind, f"http://me:hunter2@{host}"))
    assert f"test-model at {host} could not be reached" in str(error)
    assert "hunter2" not in str(error)
    assert error.retryable


def test_a_silent_server_meets_the_timeout(provider, server):
    server.script(Reply(text="one two!", hold=threading.Event()))
    assert "did not answer in time" in str(failure(provider, timeout=0.3))


def test_a_server_that_only_pings_meets_the_timeout(provider, server):
    def pings():
        while True:
            yield b": still here\n\n"
            time.sleep(0.02)

    server.script(Reply(frames=pings()))
    assert "did not answer in time" in str(failure(provider, timeout=0.5))


def test_a_turn_survives_a_rate_limit_and_a_cut_and_runs_its_tool_once(provider, server, shop):
    calls = [("stock", {"sku": "MUG"})]
    server.script(
        Reply(status=429, headers={"Retry-After": "7"}),
        Reply(text="Lost words.", calls=calls, cut="broken"),
        Reply(calls=calls),
        Reply(text="Seven."),
    )
    waits = []
    result = shop.agent(Retrying(provider, sleep=waits.append)).run("Mugs?")
    assert (result.text, shop.asked) == ("Seven.", ["MUG"])
    assert waits[0] == 7
    assert server.requests[0] == server.requests[1] == server.requests[2]
