"""The offline provider in a domain that is no shop, through the real loop."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Literal

import pytest

from agents.kernel.agent import Agent
from agents.kernel.errors import ProviderError, ToolError
from agents.kernel.events import UsageEvent
from agents.kernel.messages import Context
from agents.kernel.phases import Attach, Capability
from agents.kernel.tools import ToolOutput, tool
from agents.providers.offline import OfflineProvider
from memory.index.embedding import default_embedder


@tool(
    effect="read",
    examples=["What is the weather in Paris?", "Is it raining in Oslo?", "Forecast for Lima"],
)
def weather(city: str) -> ToolOutput:
    """Tells the weather. It looks out of the window."""
    if city == "Atlantis":
        raise ToolError("unknown city", display="I know no such city.")
    return ToolOutput({"sky": "clear"}, display=f"**Clear** in {city}")


@tool(
    effect="read",
    examples=[
        "How far did I run last week?",
        "(total|show my) (running distance|mileage)",
        "how long did I spend running => measure=time",
        "! how far did I (swim|cycle)",
    ],
)
def runs(
    start: date | None = None,
    end: date | None = None,
    measure: Literal["distance", "time"] = "distance",
) -> str:
    """Adds up runs."""
    return "*12* km"


@tool(
    approval=True,
    examples=[
        "Lend {copies:2} [copies of] {title:Emma}",
        "lend [some] {title}",
        "take back {copies} {title} => copies=-",
        "... until {due}",
    ],
)
def lend(title: str, copies: int, due: date | None = None) -> str:
    """Lends books."""
    return "Lent"


@tool(examples=["remind me to {task...}"])
def remind(task: str) -> str:
    """Sets a reminder."""
    return "Set"


@tool(examples=["Water the garden"])
def water() -> str:
    """Starts the sprinkler."""
    return "Watering"


TOOLS = [weather, runs, lend, remind, water]


class Told(Capability):
    def __init__(self, memories):
        self.context = [Context(kind="clock", text="2026-06-17 09:00, Wednesday, UTC")]
        self.context += [Context(kind="memory", text=text) for text in memories]

    def assemble_prompt(self, turn):
        return Attach(self.context)


@pytest.fixture(scope="module")
def provider():
    return OfflineProvider(embed=default_embedder().embed)


@pytest.fixture
def chat(provider):
    def last_result(*texts, memories=(), tools=TOOLS):
        agent, history = Agent(provider, tools, [Told(memories)]), ()
        for text in texts:
            result = agent.run(text, history=history)
            history = result.messages
        return result

    return last_result


def calls(result):
    return [(call.name, call.arguments) for call in result.tool_calls]


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("what's the weather like in New York", "weather", {"city": "New York"}),
        ("is it raining in paris", "weather", {"city": "paris"}),
        ("how far did I run in May", "runs", {"start": "2026-05-01", "end": "2026-05-31"}),
        ("how long did I spend running", "runs", {"measure": "time"}),
        ("please lend three copies of Dracula", "lend", {"copies": 3, "title": "Dracula"}),
        ("take back 2 Dracula", "lend", {"copies": -2, "title": "Dracula"}),
        ("lend 1 Emma until tomorrow", "lend", {"copies": 1, "title": "Emma", "due": "2026-06-18"}),
        ("remind me to ask if Jo is in", "remind", {"task": "ask if Jo is in"}),
        ("water the garden", "water", {}),
    ],
)
def test_examples_choose_the_tool_and_fill_its_arguments(chat, text, name, arguments):
    assert calls(chat(text)) == [(name, arguments)]


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("What did order 1001 cost?", 1001),
        ("what did order 7 cost", 7),
        ("cost of order 20456?", 20456),
    ],
)
def test_a_number_of_any_length_fills_an_integer(chat, text, order):
    @tool(effect="read", examples=["What did order {order:1001} cost?"])
    def total(order: int) -> str:
        """Says what an order cost."""
        return "£24"

    assert calls(chat(text, tools=[total])) == [("total", {"order": order})]
    assert calls(chat("What did order 1001 and 1002 cost?", tools=[total])) == []


@pytest.mark.parametrize(
    "text",
    [
        "do not water the garden",
        "did you water the garden?",
        "water the garden if it is dry",
        "I watered the garden",
        "lend 2 Emma until Friday",
        "how far did I swim",
    ],
)
def test_what_only_resembles_an_example_calls_nothing(chat, text):
    assert calls(chat(text)) == []


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("weather in Rome", "**Clear** in Rome"),
        ("weather in Atlantis", "I know no such city."),
        ("total running distance", r"\*12\* km"),
    ],
)
def test_a_result_is_shown_by_its_display_or_else_as_plain_text(chat, text, answer):
    result = chat(text)
    assert (result.text, result.usage) == (answer, UsageEvent())


def test_a_declined_write_is_reported_and_not_tried_again(provider):
    agent = Agent(provider, TOOLS)
    result = agent.resume(agent.run("lend 2 Emma"), approved=False)
    assert (result.text, len(result.tool_calls)) == ("Declined. Nothing was changed.", 1)


def test_a_missing_value_is_asked_for_and_a_bare_answer_gives_it(chat):
    assert chat("lend some Emma").text.startswith("How many?")
    assert calls(chat("lend some Emma", "four")) == [("lend", {"title": "Emma", "copies": 4})]
    assert calls(chat("what is the weather?", "Cairo")) == [("weather", {"city": "Cairo"})]


def test_a_question_lapses_when_the_subject_changes(chat):
    assert calls(chat("lend some Emma", "hello", "4")) == []


def test_with_no_clock_a_period_is_not_guessed(provider):
    result = Agent(provider, TOOLS).run("how far did I run last week?")
    assert calls(result) == []
    assert "today's date" in result.text


@pytest.mark.parametrize("tools", [TOOLS, []])
def test_a_memory_is_quoted_as_text_and_an_earlier_question_is_not(chat, tools):
    memories = [
        "[2026-03-01] who is my dentist?",
        "[2026-03-01] The car is green",
        "[2026-03-02] My dentist is *Dr* <b>Okafor</b>",
    ]
    assert chat("who is my dentist?", memories=memories, tools=tools).text == (
        "From what I remember:\n\n" + r"> \[2026-03-02\] My dentist is \*Dr\* \<b\>Okafor\</b\>"
    )


def test_help_is_made_of_descriptions_and_first_examples(chat):
    text = chat("What can you do?").text
    assert "- Tells the weather. Try “What is the weather in Paris?”" in text
    assert "- Lends books. Try “Lend 2 copies of Emma”" in text


def test_a_long_message_is_refused_with_the_limit(chat):
    assert "400 characters" in chat("lend 2 Emma " * 1000).text


def test_structured_output_is_refused_for_good(provider):
    with pytest.raises(ProviderError, match="needs a language model") as caught:
        Agent(provider).run("hello", output_type=int)
    assert not caught.value.retryable


@pytest.mark.parametrize("example", ["lend {nothing}", "lend (a|b", "lend a) b", "lend => x=1"])
def test_a_faulty_example_is_named(chat, example):
    with pytest.raises(ValueError, match="of lend is faulty"):
        chat("hello", tools=[tool(examples=[example])(lend.function)])


def test_threads_share_one_embedding_of_each_example_and_get_their_own_call_ids():
    embedded = []

    def embed(texts):
        embedded.extend(texts)
        return default_embedder().embed(texts)

    agent = Agent(OfflineProvider(embed=embed), TOOLS)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(agent.run, [f"lend {n} Emma" for n in range(1, 9)]))
    assert [each.pause.arguments["copies"] for each in results] == list(range(1, 9))
    assert len({each.pause.tool_call_id for each in results}) == 8
    assert len(embedded) == len(set(embedded))
