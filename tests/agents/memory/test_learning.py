import json
from datetime import UTC, date, datetime, timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.utils import timezone

from agents.kernel.errors import ProviderError
from agents.runs.conversations import delete_conversation, find_run
from agents.runs.summary import summarise_run
from agents.worker import extraction
from memory.extraction.extractor import extract_episode
from memory.extraction.findings import Findings, states_nothing
from memory.recall.search import recall
from memory.store.deletion import forget
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.links import standing_links
from memory.store.queries import sources_of
from memory.store.writes import write_memory
from tenants.models import Job
from tenants.scope import scoped
from tests.agents.memory.talk import fact, found, handle_of
from tests.support.jobs import perform_due, perform_job

MIA = fact("Mia, the person's sister, is vegan", "my sister Mia is vegan", names=["Mia"])
ARLA = fact("The milk supplier is Arla", "milk supplier is Arla", label="SUPPLIER")


def sweep_later():
    Job.objects.filter(kind=extraction.JOB_KIND).update(due_at=timezone.now() - timedelta(1))
    perform_due("extraction")


@pytest.mark.system
def test_a_fact_that_the_agent_repeats_for_fifty_turns_keeps_its_one_source(talk, model):
    echo, run = fact("Ana prefers oat milk"), None
    talk.say("Ana prefers oat milk", finds=found(echo))
    for turn in range(50):
        # Even a model that reports the recalled fact each time cannot quote the person for it.
        message = "Tell me which milk Ana prefers"
        after = run if turn % 10 else None
        run = talk.say(message, "Ana prefers oat milk.", finds=found(echo), after=after)
        assert "Ana prefers oat milk" in model.prompt
    [kept] = talk.memories()
    assert [each.content for each in sources_of(talk.scope, kept)] == ["Ana prefers oat milk"]


def test_the_persons_words_become_facts_and_the_agents_do_not(talk, model):
    jazz = [fact("The person likes jazz", quote) for quote in ("I like jazz", "my sister")]
    run = talk.say("my sister Mia is vegan", "I like jazz.", finds=found(MIA, *jazz))
    talk.say("Good for you", after=run)
    assert talk.contents() == [MIA["content"]]
    assert talk.contents("entity") == ["Mia"]
    assert len(model.requests["extraction"]) == 2
    assert all("jazz" not in each.messages[0].text for each in model.requests["extraction"])


def test_a_name_from_four_conversations_is_one_entity(talk):
    for text, name, label in [
        ("dgia has a rep that I like", "dgia", "PREFERENCE"),
        ("DGIA delivers on Tuesdays", "DGIA", "SUPPLIER"),
        ("Invoices from Dgia are due in 30 days", "Dgia", "SUPPLIER"),
        ("I once worked at DGIA", "DGIA", "EVENT"),
    ]:
        talk.say(text, finds=found(fact(text, names=[name], label=label)))
    [entity] = talk.memories("entity")
    with scoped(talk.scope):
        assert standing_links(talk.scope).filter(target=entity).count() == 4


def test_a_new_supplier_closes_the_old_one_from_when_it_was_said(talk):
    def muller(request):
        old = handle_of(request, "Arla")
        new = "The milk supplier is Muller"
        return found(fact(new, "switched milk to Muller", label="SUPPLIER", supersedes=old))

    with time_machine.travel(datetime(2025, 3, 1, 9, tzinfo=UTC)):
        talk.say("our milk supplier is Arla", finds=found(ARLA))
    with time_machine.travel(datetime(2025, 6, 1, 9, tzinfo=UTC)):
        talk.say("we switched milk to Muller", finds=muller)
    april = datetime(2025, 4, 15, tzinfo=UTC)
    for as_of, right, wrong in [(None, "Muller", "Arla"), (april, "Arla", "Muller")]:
        results = recall(talk.scope, "who is our milk supplier?", as_of=as_of)
        recalled = " ".join(each.memory.content for each in results)
        assert right in recalled
        assert wrong not in recalled


def test_two_products_of_one_supplier_both_hold(talk):
    for thing in ("crisps", "cola"):
        link = {"source": "Acme", "relation": "supplies", "target": thing}
        told = fact(f"Acme supplies {thing}", names=["Acme", thing], links=[link], label="SUPPLIER")
        run = talk.say(told["content"], finds=found(told))
    assert talk.contents() == ["Acme supplies crisps", "Acme supplies cola"]
    assert [each.node_label for each in talk.events(run, "graph_node_created")] == ["cola"]
    edges = [each.relation for each in talk.events(run, "graph_edge_created")]
    assert edges == ["MENTIONS", "MENTIONS", "SUPPLIES"]


@pytest.mark.parametrize("since", ["yesterday", "", "2023-05-23"])
def test_yesterday_counts_from_the_episodes_own_day(talk, since):
    said = Episode("I went to Paris yesterday", occurred_at=datetime(2023, 5, 24, 9, tzinfo=UTC))
    episode = write_memory(talk.scope, said).memory
    findings = Findings(facts=[fact("The person went to Paris", said.content, since=since)])
    [kept] = extract_episode(talk.scope, episode, reader=findings).keep().facts
    assert kept.occurred_at.astimezone(talk.scope.tenant.zone).date() == date(2023, 5, 23)


def test_only_shared_labels_reach_a_teammate_and_a_private_fact_closes_none(talk, teammate):
    talk.say("my sister Mia is vegan. Our milk supplier is Arla", finds=found(MIA, ARLA))
    leak = fact("Mia supplies cakes", "my sister supplies cakes", label="SUPPLIER", names=["Mia"])
    talk.say("my sister supplies cakes", finds=found(leak))
    teammate.say(
        "My milk supplier is Oatly",
        finds=lambda request: found(
            fact("My milk supplier is Oatly", supersedes=handle_of(request, "Arla"))
        ),
    )
    assert teammate.contents() == [ARLA["content"], "My milk supplier is Oatly"]
    assert teammate.contents("entity") == []
    assert talk.contents() == [MIA["content"], ARLA["content"], "Mia supplies cakes"]


def test_a_short_reply_is_read_with_the_question_alone(talk, model):
    run = talk.say("hello", "I like jazz. Is Mia vegan?")
    talk.say("yes", finds=found(fact("Mia is vegan", "yes")), after=run)
    [request] = model.requests["extraction"]
    assert json.loads(request.messages[0].text)["asked"] == "Is Mia vegan?"
    assert talk.contents() == ["Mia is vegan"]


def test_only_what_plainly_states_nothing_is_skipped():
    assert all(map(states_nothing, ["Thanks!", "ok", "yes", "What sold best last week?", "👍"]))
    telling = ["Can you note that Mia is vegan?", "Mia is vegan, what now?", "我妹妹吃素", "Arla"]
    assert not any(map(states_nothing, telling))


def test_invalid_output_is_tried_three_times_and_loses_nothing(talk, model):
    model.scripts["extraction"].extend(["Mia is vegan. " * 500] * 5)
    run = talk.say("my sister Mia is vegan")
    for _ in range(5):
        sweep_later()
    assert len(model.requests["extraction"]) == 3
    assert not Job.objects.filter(target=run.pk).exists()
    assert "my sister Mia is vegan" in talk.contents("episode")


def test_one_fact_500_times_is_one_fact(talk):
    run = talk.say("my sister Mia is vegan", finds=found(*[MIA] * 500))
    assert len(talk.memories()) == len(talk.events(run, "memory_extracted")) == 1


def test_a_dead_worker_only_delays_it_and_the_runs_usage_stays(talk, model):
    with pytest.raises(KeyboardInterrupt):
        talk.say("my sister Mia is vegan", finds=KeyboardInterrupt())
    [said, _] = talk.memories("episode")
    run = find_run(talk.scope, said.run_id)
    before = summarise_run(run)
    model.scripts["extraction"].append(found(MIA))
    sweep_later()
    perform_job("extraction", run.pk)
    assert len(model.requests["extraction"]) == 2
    assert len(talk.events(run, "memory_extracted")) == 1
    assert summarise_run(find_run(talk.scope, run.pk)) == before


def test_a_persons_messages_are_read_in_the_order_said(talk, model):
    talk.say("our milk supplier is Arla", finds="no JSON")
    talk.say("we switched milk to Muller")
    sweep_later()
    read = [json.loads(each.messages[0].text)["message"] for each in model.requests["extraction"]]
    assert [message.split()[-1] for message in read] == ["Arla", "Arla", "Muller"]


@pytest.mark.parametrize("erased", [True, False])
def test_a_message_that_goes_while_the_model_reads_it_gives_nothing(talk, erased):
    def meanwhile(request):
        said = talk.memories("episode")[0]
        if erased:
            delete_conversation(talk.scope, conversation_id=said.thread)
        else:
            forget(talk.scope, memory_ids=[said.pk])
        return found(MIA)

    talk.model.scripts["extraction"].append(meanwhile)
    talk.begin("my sister Mia is vegan")
    sweep_later()
    assert len(talk.model.requests["extraction"]) == 1
    assert talk.contents() == talk.contents("entity") == []
    assert not Job.objects.filter(kind=extraction.JOB_KIND).exists()


def test_what_was_learned_is_logged_by_id_and_goes_when_forgotten(talk):
    run = talk.say("my sister Mia is vegan", finds=found(MIA))
    [event] = talk.events(run, "memory_extracted")
    assert MIA["content"] in event.node_label
    assert MIA["content"] not in talk.stored(run)
    forget(talk.scope, memory_ids=[talk.memories()[0].pk])
    for kind in ("memory_extracted", "graph_node_created", "graph_edge_created"):
        assert talk.events(run, kind) == []


def test_inline_extraction_needs_no_second_call_and_shows_no_block(talk, model, settings):
    settings.SYMFONIC_EXTRACTION = "inline"
    reply = f"Noted [semantic].\n<MEMORY_EXTRACT>{found(MIA)}</MEMORY_EXTRACT>"
    run = talk.say("my sister Mia is vegan", reply)
    assert "".join(each.text for each in talk.events(run, "text_delta")) == "Noted."
    assert summarise_run(run)["text"] == talk.contents("episode")[1] == "Noted."
    assert "MEMORY_EXTRACT" not in talk.stored(run)
    assert (talk.contents(), model.requests["extraction"]) == ([MIA["content"]], [])


def test_a_faulty_inline_block_falls_back_to_a_second_call(talk, settings):
    settings.SYMFONIC_EXTRACTION = "inline"
    run = talk.say("my sister Mia is vegan", 'Noted. <MEMORY_EXTRACT>{"fa', finds=found(MIA))
    assert (summarise_run(run)["text"], talk.contents()) == ("Noted.", [MIA["content"]])


def test_extraction_can_be_off(talk, model, settings):
    settings.SYMFONIC_EXTRACTION = "off"
    talk.say("my sister Mia is vegan")
    assert model.requests["extraction"] == []


def test_talk_of_the_past_does_not_revive_a_superseded_fact(talk):
    for name, month in (("Arla", 3), ("Muller", 6)):
        since = datetime(2024, month, 1, tzinfo=UTC)
        write_memory(talk.scope, Fact(f"The milk supplier is {name}", key="milk", valid_from=since))

    def repeat_what_is_known(request):
        known = json.loads(request.messages[0].text)["known"]
        return found(ARLA) if any("Arla" in each["fact"] for each in known) else found()

    talk.say("In April 2024 our milk supplier is Arla, says the file", finds=repeat_what_is_known)
    assert talk.contents() == ["The milk supplier is Muller"]


def test_an_outage_uses_up_no_attempt_and_the_messages_are_read_in_order_after_it(
    talk, model, monkeypatch
):
    monkeypatch.setattr("agents.providers.retrying._backoff", lambda attempt: 0)
    model.scripts["extraction"].extend([ProviderError("It is down.", retryable=True)] * 30)
    talk.say("my sister Mia is vegan")
    talk.say("our milk supplier is Arla")
    for _ in range(9):
        sweep_later()
    assert (talk.contents(), len(model.scripts["extraction"])) == ([], 0)
    model.scripts["extraction"].extend([found(MIA), found(ARLA)])
    sweep_later()
    assert talk.contents() == [MIA["content"], ARLA["content"]]


def test_an_operator_queues_failed_extractions_again(talk, model, tenant, capsys):
    model.scripts["extraction"].extend(["no JSON"] * 3 + [found(MIA)])
    talk.say("my sister Mia is vegan")
    for _ in range(3):
        sweep_later()
    assert talk.contents() == []
    for count in (1, 0):
        call_command("retry_extractions", tenant=tenant.slug)
        assert f"{count} queued" in capsys.readouterr().out
    assert talk.contents() == [MIA["content"]]
