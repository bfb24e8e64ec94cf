import pytest

from agents import Agent, ProviderError
from agents.providers import retrying
from agents.providers.retrying import Retrying
from agents.providers.scripted import ScriptedProvider
from tests.agents.providers.wire import ask


class Clock:
    def __init__(self):
        self.waits = []
        self.sleep = self.waits.append

    def monotonic(self):
        return sum(self.waits)


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(retrying, "time", clock := Clock())
    return clock


def busy(retry_after=None):
    return ProviderError("Busy.", retryable=True, retry_after=retry_after)


def test_each_new_attempt_is_announced_and_waits_longer(clock):
    provider = Retrying(ScriptedProvider(busy(), busy(), "Hi"), sleep=clock.sleep)
    result = Agent(provider).run("Hello")
    reasons = [event.reason for event in result.events if event.type == "message_discarded"]
    assert (result.text, reasons) == ("Hi", ["Trying again. Busy."] * 2)
    assert 0 < clock.waits[0] < clock.waits[1]
    assert (provider.name, provider.model) == ("scripted", "scripted")


def test_the_last_error_is_raised_when_the_attempts_are_spent(clock):
    script = ScriptedProvider(busy(), last := busy(), "Never")
    with pytest.raises(ProviderError) as caught:
        list(Retrying(script, attempts=2, sleep=clock.sleep).stream(ask()))
    assert caught.value is last
    assert len(clock.waits) == 1


@pytest.mark.parametrize("error", [ProviderError("Bad key."), KeyError("bug"), busy(60)])
def test_it_does_not_wait_when_another_attempt_cannot_help(clock, error):
    with pytest.raises(type(error)):
        list(Retrying(ScriptedProvider(error, "Never"), sleep=clock.sleep).stream(ask(timeout=60)))
    assert clock.waits == []


def test_each_attempt_gets_the_time_that_is_left(clock):
    script = ScriptedProvider(busy(20), busy(30), "Hi")
    list(Retrying(script, sleep=clock.sleep).stream(ask(timeout=60)))
    assert [request.timeout for request in script.requests] == [60, 40, 10]


def test_a_caller_who_leaves_at_the_announcement_causes_no_new_attempt(clock):
    script = ScriptedProvider(busy(), "Never")
    pieces = Retrying(script, sleep=clock.sleep).stream(ask())
    assert next(pieces).type == "message_discarded"
    pieces.close()
    assert (len(script.requests), clock.waits) == (1, [])


def test_there_must_be_an_attempt():
    with pytest.raises(ValueError, match="attempts"):
        Retrying(ScriptedProvider(), attempts=0)
