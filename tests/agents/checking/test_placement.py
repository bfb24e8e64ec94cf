"""A true figure must be given for the product, measure and period that it is of."""

import json
import re
import time

import pytest

from agents import Agent, TextDeltaEvent
from agents.capabilities.checking import Checking, Keys
from agents.providers.scripted import ScriptedProvider, call
from store_copilot.domain import STORE
from tests.agents.checking.turns import flagged, linked, summary

COMPARED = {
    "start": "2026-03-01",
    "end": "2026-03-14",
    "revenue": "7400.50",
    "refunds": "46.15",
    "units": 3920,
    "orders": 1610,
    "revenue_per_day": "528.61",
    "revenue_change": "310.25",
    "revenue_change_percent": "4.4",
    "orders_change_percent": "6.9",
    "other": {"start": "2026-02-01", "end": "2026-02-28", "revenue": "7090.25", "orders": 1506},
    "rows": [
        {"name": "Oat Milk 1L", "revenue": "440.00", "units": 176, "stock": 23},
        {"name": "Rye Loaf", "revenue": "612.30", "units": 157, "stock": 2},
    ],
}
DAYS = {
    "start": "2026-03-12",
    "end": "2026-03-13",
    "revenue": "1130.00",
    "rows": [
        {"name": "Thursday 12 March 2026", "revenue": "510.40"},
        {"name": "Friday 13 March 2026", "revenue": "619.60"},
    ],
}
RESULTS = [("compare", json.dumps(COMPARED)), ("days", json.dumps(DAYS))]
CHOICE = re.compile(r"\{(.*?)/(.*?)\}")


@pytest.mark.parametrize(
    "answer",
    [
        "Revenue in March was {£7,400.50/£46.15}.",
        "Revenue in {March/February} was £7,400.50.",
        "Revenue in {March/January} was £7,400.50.",
        "Last month you took {£7,090.25/£7,400.50}.",
        "You had 1,610 {orders/units} this month.",
        "Revenue rose by {£310.25/£7,400.50}.",
        "Revenue was {£7,400.50/£310.25} in March.",
        "You took {£528.61/£7,400.50} a day.",
        "Orders were up {6.9%/4.4%}.",
        "Orders went from {1,506/3,920} to 1,610.",
        "Revenue was £7,400.50, up from {£7,090.25/£7,400.50}.",
        "You had refunds of {£46.15/£7,400.50} on revenue of £7,400.50.",
        "Yesterday brought in {£619.60/£510.40}, and Thursday £510.40.",
        "The rye made {£612.30/£7,400.50}.",
        "The rye made £612.30 of the shop's {£7,400.50/£440.00}.",
        "Oat milk made £440.00. It sold {176/157} units.",
        "Oat milk has {23/176} units left.",
        "Oat milk has {23/2} in stock.",
        "Oat milk and rye sold {176 and 157/157 and 176}, respectively.",
        "Refunds and revenue were {£46.15 and £7,400.50/£7,400.50 and £46.15}.",
        "In {February/March}:\n- Revenue: £7,090.25\n- Orders: 1,506",
        "- **Rye Loaf**\n  - Revenue: {£612.30/£440.00}\n- **Oat Milk**\n  - Revenue: £440.00",
        "| Product | Sold | Stock |\n|---|---|---|\n| Oat Milk | {176/23} | 23 |",
        "| | March | February |\n|---|---|---|\n| Orders | 1,610 | {1,506/1,610} |",
        "| Day | Revenue |\n|---|---|\n| Thu 12 | £510.40 |\n| Total | {£1,130.00/£619.60} |",
        "Im {Februar/März} lag der Umsatz bei 7.090,25 €.",
        "Este mes hubo {1.610/3.920} pedidos.",
        "Hier, le chiffre d'affaires était de {619,60 €/510,40 €}.",
    ],
)
def test_a_figure_passes_in_its_place_and_is_found_in_another(answer):
    assert flagged(CHOICE.sub(r"\1", answer), results=RESULTS) == []
    assert flagged(CHOICE.sub(r"\2", answer), results=RESULTS)


def test_the_question_says_what_a_bare_figure_is_of():
    question = "What was revenue in February?"
    assert linked("It was £7,090.25.", question, RESULTS) == ["£7,090.25"]
    assert flagged("It was £7,400.50.", question, RESULTS) == ["£7,400.50"]


def test_a_call_says_what_its_result_is_of():
    results = [
        ("stock", json.dumps({"stock_value": value}), {"include": [name]})
        for name, value in (("Bakery", "120.50"), ("Drinks", "340.75"))
    ]
    assert flagged("Bakery stock is worth £120.50.", results=results) == []
    assert flagged("Bakery stock is worth £340.75.", results=results) == ["£340.75"]


@pytest.mark.parametrize("answer", ["Das Roggenbrot brachte 612,30 €.", "Cheddar made £7,400.50."])
def test_a_figure_that_may_or_may_not_be_in_its_place_is_shown_with_no_link(answer):
    assert flagged(answer, results=RESULTS) == linked(answer, results=RESULTS) == []


def test_the_persons_figure_may_be_given_for_anything():
    assert flagged("Your rye target is £440.", "Is 440 a fair target?", RESULTS) == []


@pytest.mark.parametrize("keys", [Keys(), Keys(money=["revenue"]), STORE.checking["keys"]])
def test_the_model_is_told_what_the_figure_is_of(keys):
    replies = "Green Tea:\n- Revenue: £122.59\n", "- Revenue: £2.99"
    provider = ScriptedProvider(call("summary"), *replies)
    events = list(Agent(provider, [summary], [Checking(keys=keys)]).stream_typed("How is tea?"))
    assert "122.59" not in "".join(x.text for x in events if isinstance(x, TextDeltaEvent))
    told = "“£122.59” is the revenue of Farm Eggs 12 pack for 2026-03-01 to 2026-03-14"
    assert told in provider.requests[-1].messages[-1].for_model()


def test_with_no_synonyms_a_key_is_called_by_its_own_words():
    provider = ScriptedProvider(
        call("summary"), "There were 1,204 orders.", "There were 318 orders."
    )
    assert Agent(provider, [summary], [Checking()]).run("Well?").text == "There were 318 orders."


@pytest.mark.parametrize("piece", ["Oat milk sold 176 units, ", "| Oat milk | 176 |\n", "176, "])
def test_the_time_taken_grows_with_the_answer_and_no_faster(piece):
    def seconds(times):
        started = time.process_time()
        flagged(piece * times, results=RESULTS)
        return time.process_time() - started

    seconds(1)
    assert seconds(800) < 20 * seconds(100)
