import pytest
from pydantic import BaseModel

from agents import Agent, OutputError
from agents.gateway.completer import ModelCompleter
from agents.providers.scripted import ScriptedProvider
from memory.completer import CompletionError


class Order(BaseModel):
    item: str
    parts: list["Order"] = []


ITEM = 'tea } ``` </think> "'
JSON = Order(item=ITEM).model_dump_json()
TEA, DRAFT = '{"item": "tea"}', '{"item": "coffee"}'


def complete(reply):
    completer = ModelCompleter(ScriptedProvider(reply))
    return completer.complete(instructions="", text="Order", shape=Order, purpose="summary")


def run(reply):
    return Agent(ScriptedProvider(reply)).run("Order", output_type=Order).output


@pytest.mark.parametrize("read", [complete, run])
@pytest.mark.parametrize(
    "form",
    [
        "@",
        "```json\n@\n```",
        "```\n@\n```\nAnything else?",
        "Here's the order: @ Enjoy!",
        'As [1] says, a 6" {sign} is no order. @',
        f"<think>Perhaps {DRAFT}? No.</think>\n\n@",
        f"Perhaps {DRAFT}? No.</think>Sure:\n```JSON\n@```",
        f"The form is {DRAFT}, so:\n```json\n@\n```",
        "@\n@",
    ],
)
def test_wrapped_json_is_read_whatever_its_strings_hold(read, form):
    assert read(form.replace("@", JSON)) == Order(item=ITEM)


@pytest.mark.parametrize(("read", "error"), [(complete, CompletionError), (run, OutputError)])
@pytest.mark.parametrize(
    "reply",
    [
        "No JSON here",
        f"<think>Perhaps {TEA}",
        f"<think>Perhaps {TEA}</think> I cannot say.",
        f"Either {TEA} or {DRAFT}",
        f'Sure: {{"item": "box", "parts": [{TEA}, ',
        f'Sure: {{"item": box, "parts": [{TEA}]}}',
        pytest.param("So " + "[" * 5000 + "]" * 5000, id="deep"),
    ],
)
def test_a_draft_a_part_or_one_of_two_answers_is_not_the_answer(read, error, reply):
    with pytest.raises(error, match="wrong shape"):
        read(reply)


def test_wrapped_json_of_the_wrong_shape_is_refused_by_its_field():
    with pytest.raises(CompletionError, match="item: Field required"):
        complete("```json\n{}\n```")


def test_a_wrapped_value_need_not_be_an_object():
    assert Agent(ScriptedProvider("<think>2?</think> 3")).run("Count", output_type=int).output == 3
