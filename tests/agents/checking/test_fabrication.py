import pytest

from agents import Agent, tool
from agents.capabilities.checking import Checking
from agents.providers.scripted import ScriptedProvider, call
from tests.agents.checking.turns import flagged, reported

UUID = "9a1c52e0-7b1d-4f6e-8c3a-0d5e2f4b6a71"


def findings(answer, **options):
    checking = Checking(figures="off", fabrication="observe", **options)
    result = Agent(ScriptedProvider(answer), capabilities=[checking]).run("Go on.")
    found = [x for each in reported(result, "fabrication_detected") for x in each["findings"]]
    return [(x["kind"], x["confidence"]) for x in found]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (f"The job is {UUID}.", [("uuid", 0.95)]),
        (f"It has task_id={UUID}.", [("uuid", 0.95)]),
        ("It has task_id=abc123.", [("kv", 0.8)]),
        ("I updated the stock.", [("verb_claim", 0.8)]),
        ("I emailed them. I sent out the orders.", [("verb_claim", 0.8)] * 2),
        ("No problem — I've updated the stock", [("verb_claim", 0.8)]),
        ("I've set up a reminder, anything else?", [("verb_claim", 0.8)]),
        ("The email has been sent.", [("verb_claim", 0.8)]),
        ("Ich habe den Bestand aktualisiert.", [("verb_claim", 0.8)]),
        ("He actualizado el stock. J’ai ajouté le thé.", [("verb_claim", 0.8)] * 2),
        ("I spawned worker 9a1c52e0.", [("verb_claim", 0.8), ("short_hex_near_verb", 0.6)]),
        ("Look for pid 9a1c52e0.", [("short_hex_near_key", 0.6)]),
    ],
)
def test_each_kind_of_finding_has_its_confidence(answer, expected):
    assert findings(answer) == expected


@pytest.mark.parametrize(
    "answer",
    [
        "I have not updated anything. Nothing has been changed.",
        "Have I set that right?",
        "I added up the days, and I ordered them by size.",
        "Once the stock has been updated, tell me.",
        "I've created a draft, and I've changed the wording.",
        "Use:\n```sql\n-- Find it. I ran this.\nSELECT 1 WHERE user_id = 42;\n```",
        "> I have sent the invoice.",
        "He set the price. Ich habe nichts geändert. No he cambiado nada.",
        "The colour is 9a1c52e0. Your id: unknown.",
    ],
)
def test_what_claims_nothing_passes(answer):
    assert findings(answer) == []


def test_an_answer_that_speaks_for_others_claims_nothing():
    assert flagged("I have sent the invoice.", "Translate: Ich habe sie gesendet.") == []
    assert flagged("Some orders have been refunded.", "Why is revenue down?") == []


def test_a_domain_adds_its_own_keys():
    assert findings("It is ticket=T-88.") == []
    assert findings("It is ticket=T-88.", identifier_keys=["ticket"]) == [("kv", 0.8)]


def test_an_id_from_a_result_or_the_person_is_backed():
    answer = f"Job {UUID.upper()} has sku=TEA-1, not sku=TEA-2 or sku=TEA-10."
    results = [("read", f'{{"job": "{UUID}"}}')]
    assert flagged(answer, "Is it tea-1?", results) == ["sku=TEA-2", "sku=TEA-10"]


def test_a_claim_needs_a_call_of_its_own_kind():
    answer = "I updated the stock. I emailed the supplier."
    assert flagged(answer, results=[("update_stock", "ok")]) == ["I emailed"]
    assert flagged(answer, results=[("stock_update_report", "ok")]) == ["I updated", "I emailed"]


@tool(approval=True)
def update_stock():
    """Change the stock."""
    return "ok"


def test_a_declined_call_backs_no_claim():
    provider = ScriptedProvider(call("update_stock"), "I updated it.", "It is as it was.")
    agent = Agent(provider, [update_stock], [Checking()])
    assert agent.resume(agent.run("Change it."), approved=False).text == "It is as it was."


@pytest.mark.parametrize(
    ("message", "backed"), [("Did you do it?", True), ("What about cola?", False)]
)
def test_an_earlier_turns_call_backs_only_a_look_back(message, backed):
    provider = ScriptedProvider(call("update_stock"), "I updated it.", "I updated it.")
    agent = Agent(provider, [update_stock], [Checking(fabrication="refuse")])
    first = agent.resume(agent.run("Change it."), approved=True)
    assert first.text == "I updated it."
    assert (agent.run(message, history=first.messages).text == "I updated it.") is backed
