"""The memory tools, mostly as someone with no model key uses them."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest
import time_machine

from agents.capabilities.memory.capability import MemoryCapability
from agents.kernel.messages import Context, UserMessage
from agents.kernel.provider import Request
from agents.providers.offline import OfflineProvider
from agents.providers.scripted import call
from agents.runs.summary import summarise_run
from memory.index.embedding import default_embedder
from memory.reminders import upcoming
from memory.store.facts import Fact
from memory.store.writes import write_memory
from store_copilot.tools.registry import TOOLS
from tenants.scope import Scope, scoped
from tests.agents.memory.talk import Talk, fact, found

PROVIDER = OfflineProvider(embed=lambda texts: default_embedder().embed(texts))
SPECS = [
    x.spec for x in (*TOOLS, *MemoryCapability(Scope(uuid4()), thread="", turn_id=uuid4()).tools)
]
NOW = Context(kind="clock", text="2026-06-17 14:00, Wednesday, Europe/London")


@pytest.fixture
def offline(scope):
    return Talk(scope)


def reply_to(*texts):
    messages = []
    for text in texts:
        messages.append(UserMessage(text=text, context=(NOW,)))
        *_, reply = PROVIDER.stream(Request(messages=messages, tools=SPECS))
        messages.append(reply)
    return reply


@pytest.mark.parametrize(
    ("text", "due_at", "repeat"),
    [
        ("remind me tomorrow at 9 to call Arla", "2026-06-18T09:00", None),
        ("Please remind me to call Arla tomorrow at 9:05pm.", "2026-06-18T21:05", None),
        ("remind me to call Arla in 20 minutes", "2026-06-17T14:20+01:00", None),
        ("in half an hour, remind me to call Arla", "2026-06-17T14:30+01:00", None),
        ("remind me in two hours to call Arla", "2026-06-17T16:00+01:00", None),
        ("can you remind me at 17:30 to call Arla?", "2026-06-17T17:30", None),
        ("remind me tonight at 8 to call Arla", "2026-06-17T20:00", None),
        ("remind me at noon on Friday to call Arla", "2026-06-19T12:00", None),
        ("remind me on 3rd March at 8.30am to call Arla", "2027-03-03T08:30", None),
        ("set a reminder for tmrw 9am to call Arla", "2026-06-18T09:00", None),
        ("remind me every Monday at 8am to call Arla", "2026-06-22T08:00", "weekly"),
        ("remind me to call Arla every day at 06:00", "2026-06-18T06:00", "daily"),
        ("remind me every evening at 6 to call Arla", "2026-06-17T18:00", "daily"),
        ("remind me every weekday at 9am to call Arla", "2026-06-18T09:00", "weekdays"),
    ],
)
def test_a_clear_time_sets_a_reminder(text, due_at, repeat):
    [made] = reply_to(text).tool_calls
    expected = {"task": "call Arla", "due_at": due_at} | ({"repeat": repeat} if repeat else {})
    assert (made.name, made.arguments) == ("set_reminder", expected)


@pytest.mark.parametrize(
    "when",
    [
        *("", "tomorrow", "later", "next week", "tomorrow at 3", "at 9", "today at 9am"),
        *("on 31 June at 9am", "tomorrow at 25:00", "next Friday at 9am", "every 20 minutes"),
        *("on 03/04 at 9am", "after lunch", "every other Monday at 8am", "on the 3rd at 9am"),
        *("every Monday and Friday at 8am", "at 9am or 10am", "on Mondays at 8am"),
    ],
)
@pytest.mark.parametrize("form", ["remind me {} to call Arla", "remind me to call Arla {}"])
def test_an_unclear_time_gets_a_question(form, when):
    reply = reply_to(form.format(when))
    assert (reply.tool_calls, "?" in reply.text) == ((), True)


@pytest.mark.parametrize(
    ("command", "answer", "repeat"),
    [
        ("remind me every Monday to count the till", "8am", "weekly"),
        ("remind me every month to count the till", "22 June at 8am", "monthly"),
        ("remind me every Monday at 8am", "count the till", "weekly"),
    ],
)
def test_the_answer_to_a_question_completes_the_reminder(command, answer, repeat):
    [made] = reply_to(command, answer).tool_calls
    expected = {"task": "count the till", "due_at": "2026-06-22T08:00", "repeat": repeat}
    assert made.arguments == expected


@pytest.mark.parametrize(
    "text", ["do you remember that Mia is vegan?", "forget it", "remind me who Mia is"]
)
def test_what_only_resembles_a_command_calls_nothing(text):
    assert reply_to(text).tool_calls == ()


def test_a_reminder_is_scheduled_in_the_shops_zone(offline):
    with time_machine.travel(datetime(2096, 6, 13, 13, tzinfo=UTC)):
        text = offline.text("remind me every Monday at 8am to count the till")
    assert text == (
        "I will remind you on Monday 18 June 2096 at 08:00 (Europe/London), and then weekly."
    )
    with scoped(offline.scope):
        [reminder] = upcoming(offline.scope)
    assert reminder.content == "count the till"
    assert reminder.schedule.next_due_at == datetime(2096, 6, 18, 7, tzinfo=UTC)


def test_what_is_remembered_is_quoted_until_its_forgetting_is_approved(offline):
    question = "when do we close early?"
    offline.say("remember that the alarm company is Verisure")
    told = offline.say("remember that we close early on Wednesdays")
    assert offline.text(question).count("Wednesdays") == 1
    offline.answer(offline.say("forget that we close early on Wednesdays"), approved=False)
    assert "Wednesdays" in offline.text(question)

    asked = offline.say("forget that we close early on Wednesdays", after=told)
    changes = summarise_run(asked)["pause"]["changes"]
    shown = [(each["label"], each["before"][13:], each["after"]) for each in changes]
    assert ("Fact", "we close early on Wednesdays", "Deleted") in shown
    assert ("A message", "remember that we close early on Wednesdays", "Never recalled") in shown
    assert len(offline.memories()) == 2
    assert summarise_run(offline.answer(asked, approved=True))["text"] == "I have forgotten that."
    assert offline.contents() == ["the alarm company is Verisure"]
    assert "Wednesdays" not in str(offline.contents("episode"))
    assert "From what I remember" not in offline.text(question, after=told)
    [pause] = offline.events(asked, "pause")
    assert {each.before for each in pause.pause.changes[:-1]} == {"(forgotten)"}
    assert pause.pause.changes[-1].label == "Answers"


def test_forgetting_what_was_never_said_asks_for_no_approval(offline):
    assert "nothing to forget" in offline.text("forget that the moon is made of cheese")
    assert offline.contents("episode") == []


@pytest.mark.parametrize("same_conversation", [True, False])
def test_with_no_model_the_later_statement_is_quoted_first(offline, same_conversation):
    offline.say("our milk supplier is Arla")
    run = offline.say("we switched milk to Muller")
    text = offline.text("who is our milk supplier?", after=run if same_conversation else None)
    assert text.index("Muller") < text.index("Arla")
    assert text.count(str(offline.scope.tenant.today())) == 2


def test_only_the_persons_own_words_are_remembered_for_everyone(talk, teammate):
    facts = ["We close early on Wednesdays", "Invoices go to a new bank account"]
    calls = [call("remember", fact=each, fact_label="STORE") for each in facts]
    asked = talk.say("Remember that we close early on Wednesdays", calls)
    assert talk.contents() == facts[:1]
    talk.answer(asked, approved=True)
    assert (talk.contents(), teammate.contents()) == (facts, facts[:1])


def test_forgetting_one_fact_of_a_message_keeps_the_other(talk):
    facts = found(fact("Mia is vegan"), fact("Tom lives in Leeds"))
    talk.say("Mia is vegan and Tom lives in Leeds", finds=facts)
    asked = talk.say("Drop the vegan thing", call("forget", about="Mia is vegan"))
    talk.answer(asked, approved=True)
    assert (talk.contents(), talk.contents("episode")) == (["Tom lives in Leeds"], [])
    assert len(talk.model.requests["extraction"]) == 1


def test_a_request_to_forget_is_out_of_recall_before_it_is_answered(talk):
    talk.say("Mia is vegan", finds=found(fact("Mia is vegan")))
    calls = [call("forget", about="Mia is vegan"), call("remember", fact="Mia eats fish")]
    asked = talk.say("Forget that Mia is vegan, and remember that she eats fish", calls)
    assert talk.contents("episode") == ["Mia is vegan", "Noted."]
    talk.answer(asked, approved=True)
    assert talk.contents() == ["Mia eats fish"]


def test_forgetting_a_superseded_fact_takes_it_and_spares_the_current_one(offline):
    then = datetime(2020, 1, 1, tzinfo=UTC)
    write_memory(offline.scope, Fact("I live in Leeds", key="home", valid_from=then))
    write_memory(offline.scope, Fact("I live in York", key="home"))
    offline.answer(offline.say("forget that I live in Leeds"), approved=True)
    assert (offline.contents(), offline.contents(at=then)) == (["I live in York"], [])
