"""What a small model needs: plain schemas, leniency where it is safe, and a second try."""

from datetime import date
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel

from agents import Agent, TextDeltaEvent, Unlisted, tool
from agents.capabilities.governance import Selection
from agents.capabilities.governance.pipeline import governed
from agents.capabilities.text_calls import TextCalls
from agents.providers.scripted import ScriptedProvider, call


class Line(BaseModel):
    amount: Decimal


def sales(
    names: list[str] = [],  # noqa: B006
    since: date | None = None,
    by: Literal["gross_profit", "units"] = "units",
    cap: int | None = 5,
    lines: list[Line] | None = None,
    days: Unlisted[int | None] = None,
):
    """Give the sales."""
    return [names, since, by, cap, days]


def test_a_schema_has_no_needless_keyword():
    line = {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]}
    assert tool(sales).spec.parameters == {
        "type": "object",
        "properties": {
            "names": {"type": "array", "items": {"type": "string"}},
            "since": {"type": "string", "format": "date"},
            "by": {"type": "string", "enum": ["gross_profit", "units"], "default": "units"},
            "cap": {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": 5},
            "lines": {"type": "array", "items": line},
        },
    }


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ({"names": None, "since": "", "by": None, "other": None}, '[[],null,"units",5,null]'),
        (
            {"names": "tea", "by": "Gross profit", "cap": None},
            '[["tea"],null,"gross_profit",null,null]',
        ),
        ({"days": 7, "since": ""}, '[[],null,"units",5,7]'),
    ],
)
def test_a_read_takes_what_is_plainly_meant_and_a_write_does_not(arguments, result):
    def use(effect):
        provider = ScriptedProvider(call("sales", **arguments), "Done.")
        return Agent(provider, [tool(effect=effect)(sales)]).run("Sales?").tool_calls[0]

    assert use("read").result == result
    assert use("database").is_error


def test_an_unlisted_tool_runs_and_is_not_offered():
    provider = ScriptedProvider(call("sales"), "Done.")
    result = Agent(provider, [tool(sales)], unlisted=["sales"]).run("Sales?")
    assert (provider.requests[0].tools, result.tool_calls[0].is_error) == ((), False)


class Trickling(ScriptedProvider):
    def stream(self, request):
        *_, reply = super().stream(request)
        yield from (TextDeltaEvent(text=each) for each in reply.text)
        yield reply


def shown_and_result(*replies):
    agent = Agent(Trickling(*replies), [tool(effect="read")(sales)], [TextCalls()])
    *events, end = agent.stream_typed("Sales?")
    return "".join(x.text for x in events if isinstance(x, TextDeltaEvent)), end.result


@pytest.mark.parametrize(
    "written",
    [
        '<tools>\n{"name": "sales", "arguments": {}}\n</tools>',
        '<tool_call>{"name": "unknown"}',
        '{"name": "sales", "arguments": {"by": "units"}}',
        '```json\n[{"type": "function", "name": "sales"}]\n```',
        'sales(by="units")',
        "```python\nsales()\n```",
        "<function=sales>{}</function>",
        '{"arguments": {"by": "units"}, "name": "sales"}',
        'sales(\n    by="units")',
        '  functions.sales({"by": "units"})',
        'sales {"by": "units"}',
        "<｜tool▁calls▁begin｜>sales",
    ],
)
@pytest.mark.parametrize("lead", ["", "Let me look.\n"])
def test_a_call_that_is_written_as_text_gets_another_try_and_is_never_shown(written, lead):
    shown, result = shown_and_result(lead + written, call("sales"), "Five.")
    assert (shown, result.text, len(result.tool_calls)) == (f"{lead}Five.", "Five.", 1)


def test_a_model_that_keeps_writing_calls_ends_with_a_plain_message():
    shown, result = shown_and_result(*["sales()"] * 4)
    assert shown == result.text
    assert result.text.startswith("I could not use my tools")


@pytest.mark.parametrize(
    "text",
    [
        *("sales", "sales (net) rose, and 1 < 2.", 'Use `sales()` or {"name": "Tea"}.'),
        *("[a](/b)\ns", "It prints <function f at 0x10>.", "Put it in <tools> there."),
        "```python\nx = 1\nsales(by=x)\n```",
    ],
)
def test_other_text_is_shown_whole(text):
    shown, result = shown_and_result(text)
    assert shown == result.text == text


def test_a_call_of_a_made_up_tool_is_not_shown():
    assert shown_and_result('{"name": "get_sales", "arguments": {}}', "Five.")[0] == "Five."


def test_an_unlisted_tool_does_not_escape_an_allow_list():
    rules = governed(selection=Selection(mode="enforce", allowed=["other"]))
    agent = Agent(ScriptedProvider(call("sales"), "No."), [tool(sales)], rules, unlisted=["sales"])
    assert agent.run("Sales?").tool_calls[0].is_error


def test_a_model_that_recites_its_tools_is_cut_off_and_corrected():
    class Reciting(ScriptedProvider):
        def stream(self, request):
            if not self.requests:
                self.requests.append(request)
                yield TextDeltaEvent(text="<tools>\n{'name': 'sales', ")
                yield TextDeltaEvent(text="'description': ")
                raise AssertionError("It was read to its end.")
            yield from super().stream(request)

    agent = Agent(Reciting("Five."), [tool(sales)], [TextCalls()])
    assert "".join(agent.stream_text("Sales?")) == "Five."
