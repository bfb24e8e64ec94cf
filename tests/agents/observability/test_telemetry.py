import json

import pytest

from agents import Agent, ProviderError, tool
from agents.capabilities.delegation import Child, Delegation
from agents.gateway.provider import gateway
from agents.observability.callbacks import observers_of
from agents.observability.config import configured_callbacks
from agents.observability.telemetry import Telemetry
from agents.providers.scripted import ScriptedProvider, call
from agents.runs.control import cancel_run, start_run
from agents.worker.runner import perform_run


@pytest.fixture
def episodes(register):
    records = []
    register(Telemetry(lambda line: records.append(json.loads(line))))
    return records


def test_a_pause_ends_one_episode_and_its_answer_begins_another(talk, episodes):
    run = talk.say("Write for Zanzibar.", call("guarded_write", amount=3), "Zanzibar is done.")
    talk.answer(run, approved=True)
    assert [(each["status"], each["tools"], each["model_calls"]) for each in episodes] == [
        ("paused", [], 1),
        ("completed", ["guarded_write"], 1),
    ]
    assert {each["run_id"] for each in episodes} == {str(run.pk)}
    assert "Zanzibar" not in json.dumps(episodes)


def test_a_failure_is_named_and_not_quoted(talk, model, episodes):
    model.scripts["turn"].append(ProviderError("It would not speak of Zanzibar."))
    talk.begin("Hello")
    [episode] = episodes
    assert (episode["status"], episode["error"]) == ("failed", "provider_error")
    assert "Zanzibar" not in json.dumps(episode)


def test_a_run_that_a_person_stops_has_not_failed(scope, model, episodes):
    run = start_run(scope, message="Hello", wake_worker=False)

    def stop(request):
        cancel_run(scope, run_id=run.pk)
        return "Too late."

    model.scripts["turn"].append(stop)
    perform_run(run.tenant_id, run.pk)
    assert [(each["status"], each["error"]) for each in episodes] == [("stopped", None)]


def test_a_child_has_an_episode_of_its_own(scope, episodes):
    @tool(effect="read")
    def search() -> str:
        """Search the shelves."""
        raise LookupError

    script = [call("run_agent", name="finder", task="Find tea."), call("search"), "None.", "None."]
    children = Delegation([Child("finder", "Finds things.", tools=[search])])
    agent = Agent(gateway(scope, ScriptedProvider(*script)), capabilities=[children])
    agent.run("Any tea?", callbacks=observers_of(scope).callbacks)
    fields = ("agent", "status", "model_calls", "tool_errors")
    assert [tuple(map(each.get, fields)) for each in episodes] == [
        ("finder", "completed", 2, 1),
        ("agent", "completed", 2, 0),
    ]


def test_lines_can_go_to_the_log(talk, register, settings, caplog):
    settings.SYMFONIC_TELEMETRY = "logger"
    register(*configured_callbacks())
    talk.say("Hello")
    [line] = [each.message for each in caplog.records if each.name == "symfonic.episodes"]
    assert json.loads(line)["status"] == "completed"


def test_a_file_that_can_no_longer_be_written_fails_no_run(talk, register, settings, tmp_path):
    settings.SYMFONIC_TELEMETRY = str(tmp_path / "episodes.jsonl")
    register(*configured_callbacks())
    tmp_path.rmdir()
    assert talk.text("Hello") == "Noted."
