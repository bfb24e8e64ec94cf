import re
from html import unescape

import pytest
from django.test import Client

from agents.kernel import events as e
from agents.kernel.pauses import Change, Resolution
from agents.pages.chat import MAX_LISTED, TURNS_SHOWN
from agents.runs import transitions
from agents.runs.conversations import conversations_of
from tenants.scope import scoped
from tests.agents.pages.members import Member, calling, pausing, reply

STARTED = e.MessageStartEvent(message_id="m", model="written")
APPROVAL = pausing("approval", "Add 24", changes=(Change(label="Stock", before="10", after="34"),))


def page_of(member, events, then=transitions.complete):
    run = member.past_run("Question", events, then)
    return member.client.get(f"/chats/{run.conversation_id}").text


def result(**fields):
    return e.ToolResultEvent(tool_call_id="c", tool_name="top_sellers", result="raw", **fields)


def count_conversations(member):
    with scoped(member.scope):
        return conversations_of(member.scope).count()


def test_the_chat_needs_a_sign_in(database):
    assert Client().get("/?ask=hi").url == "/sign-in?next=/%3Fask%3Dhi"


def test_a_conversation_is_only_its_own_persons(member, owner, make_tenant, make_member):
    url = f"/chats/{member.past_run('A private matter').conversation_id}"
    for other in (Member(owner), Member(make_member(make_tenant(domain="probe")))):
        assert other.client.get(url).status_code == 404
        assert other.client.post(f"{url}/delete").status_code == 404
        assert "A private matter" not in other.client.get("/").text
    assert "A private matter" in member.client.get(url).text


def test_ask_fills_the_box_as_text(member):
    page = member.client.get("/", {"ask": "</textarea><b>"}).text
    assert "&lt;/textarea&gt;&lt;b&gt;</textarea>" in page


@pytest.mark.parametrize(("model", "shown"), [("offline", True), ("openai:any", False)])
def test_the_page_says_when_no_language_model_answers(member, settings, model, shown):
    settings.SYMFONIC_MODEL = model
    assert ("No language model is answering" in member.client.get("/").text) == shown


def test_a_first_message_that_is_sent_twice_makes_one_conversation(stack, member):
    form = {"message": "Hello", "key": "k", "tenant": member.scope.tenant_id}
    first, second = (member.client.post("/chats/new", form).json() for _ in range(2))
    assert first["url"] == second["url"]
    assert count_conversations(member) == 1
    with scoped(member.scope):
        run = conversations_of(member.scope).get().runs.get()
    member.wait_for(run.pk, "failed")  # The model has no script.


def test_a_first_message_never_lands_in_a_tenant_that_another_tab_chose(member, make_tenant):
    refusal = member.client.post("/chats/new", {"message": "Hi", "tenant": make_tenant().pk})
    assert refusal.status_code == 409
    assert count_conversations(member) == 0


def test_every_older_conversation_is_reachable_once(member):
    titles = [f"Topic {number}" for number in range(MAX_LISTED + 2)]
    for title in titles:
        member.past_run(title)
    first = member.client.get("/").text
    rest = member.client.get(unescape(re.search(r'hx-get="(/chats\?before.*?)"', first)[1])).text
    assert re.findall(r">(Topic \d+)<", first + rest) == titles[::-1]
    assert "Show older" not in rest
    assert member.client.get("/chats?before=soon").status_code == 400


def test_a_display_that_the_answer_repeats_is_shown_once(member):
    called = [*calling("top_sellers", days=7), result(display="Cola **led**.")]
    for answer in ("Cola **led**.", "It was a good week."):
        assert page_of(member, [*called, *reply(answer)]).count("<strong>led</strong>") == 1


def test_a_discarded_message_leaves_nothing(member):
    void = [
        STARTED,
        e.ThinkingDeltaEvent(text="void thought"),
        e.TextDeltaEvent(text="void text"),
        e.ToolCallStartEvent(tool_name="void_tool", tool_call_id="v"),
        e.MessageDiscardedEvent(reason="Interrupted."),
    ]
    page = page_of(member, [*reply("Kept.", stop_reason="pause_turn"), *void, *reply("Again.")])
    assert "void" not in page.lower()
    assert page.index("Kept.") < page.index("Again.")


@pytest.mark.parametrize(
    ("events", "then", "words"),
    [
        (reply("Long", stop_reason="max_tokens"), transitions.complete, ["Long", "was cut off"]),
        (reply(stop_reason="refusal"), transitions.complete, ["refused to answer"]),
        (reply(), transitions.complete, ["without saying anything"]),
        ([STARTED, e.TextDeltaEvent(text="So far")], transitions.cancel, ["So far", "Stopped"]),
        ([], lambda run: transitions.fail(run, "deadline", "Too <slow>."), ["Too &lt;slow&gt;."]),
        (calling("top_sellers"), transitions.cancel, [">Error<", "Stopped"]),
    ],
)
def test_each_way_to_end_is_put_in_words(member, events, then, words):
    page = page_of(member, events, then)
    assert [word for word in words if word not in page] == []
    assert "Running" not in page


def test_an_open_approval_shows_before_and_after(member):
    page = page_of(member, APPROVAL, transitions.pause)
    assert re.search(r">Stock<.*>10<.*>34<", page)
    assert 'value="approve"' in page


@pytest.mark.parametrize("outcome", ["declined", "expired", "cancelled"])
def test_an_approval_that_ended_shows_how_and_offers_no_button(member, outcome):
    page = page_of(member, APPROVAL, lambda run: transitions.cancel(run, outcome))
    assert f">{outcome.title()}<" in page
    assert ">Not run<" in page
    assert 'value="approve"' not in page


def test_an_approved_write_that_failed_does_not_look_done(member):
    approved = e.ResumeEvent(tool_call_id="c", resolution=Resolution(outcome="approved"))
    page = page_of(member, [*APPROVAL, approved, result(is_error=True), *reply("Sorry.")])
    assert "Approved, but failed" in page


def test_a_long_conversation_opens_on_its_latest_turns_and_gives_the_rest_on_request(member, owner):
    conversation = member.past_run("Turn 0.").conversation_id
    for number in range(1, TURNS_SHOWN + 2):
        member.past_run(f"Turn {number}.", within=conversation)

    def numbers(html):
        return [int(n) for n in re.findall(r"Turn (\d+)\.", html.partition("<article")[2])]

    page = member.client.get(f"/chats/{conversation}").text
    assert numbers(page) == list(range(2, TURNS_SHOWN + 2))
    link = unescape(re.search(r'hx-get="([^"]+/earlier[^"]+)"', page)[1])
    earlier = member.client.get(link).text
    assert numbers(earlier) == [0, 1]
    assert "Show earlier" not in earlier
    assert Member(owner).client.get(link).status_code == 404
    assert member.client.get(link.partition("?")[0], {"before": "soon"}).status_code == 400
