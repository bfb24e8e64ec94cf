"""Compares what a turn did with what its case says must hold."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from agents.capabilities.checking.numerals import parse_numerals
from agents.domains import tool_dependencies
from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall
from agents.kernel.tools import Tool
from agents.runs import summary
from agents.suites import CaseTurn, Expected, Lookup
from memory.extraction.findings import mentions, plain
from tenants.errors import Invalid
from tenants.scope import Scope

Value = str | Decimal
WHOLE_FROM = 100  # A figure of this size may be given without its fraction.


@dataclass(frozen=True)
class Outcome:
    """What came of one turn of a case.

    Attributes:
        calls: Those that it made, or that it ran after a pause.
        facts_before: The current facts of its person, by id. Likewise `facts_after`.
    """

    scope: Scope
    run: summary.Run
    text: str
    calls: Sequence[summary.ToolCall]
    has_chart: bool
    tools: Mapping[str, Tool]
    facts_before: Mapping[object, str]
    facts_after: Mapping[object, str]


def failures_of(turn: CaseTurn, outcome: Outcome) -> list[str]:
    if error := outcome.run.error:
        return [f"The turn failed: {error.message}"]
    checks = (_check_tool, _check_writes, _check_pause, _check_words, _check_facts)
    return [failure for check in checks for failure in check(turn, outcome)]


def _check_tool(turn: CaseTurn, outcome: Outcome) -> Iterator[str]:
    if turn.chart and not outcome.has_chart:
        yield "It should show a chart."
    calls = [each for each in outcome.calls if each.name in turn.tool and not each.is_error]
    if turn.tool and not calls:
        made = ", ".join(x.name + " (failed)" * x.is_error for x in outcome.calls) or "no tool"
        yield f"It should call {' or '.join(turn.tool)}, and it called {made}."
    elif turn.tool and not any(_holds(call.arguments, turn.arguments) for call in calls):
        wanted, given = (
            json.dumps(x, ensure_ascii=False) for x in (turn.arguments, calls[-1].arguments)
        )
        yield f"{calls[-1].name} should get {wanted}, and it got {given}."


def _holds(given: Any, wanted: Any) -> bool:
    """Further keys, the order of a list and the case of a text do not matter."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(_holds(given.get(k), x) for k, x in wanted.items())
    if isinstance(wanted, list):
        items = given if isinstance(given, list) else [given]
        found = (any(_holds(item, each) for item in items) for each in wanted)
        return len(items) == len(wanted) and all(found)
    given, wanted = _as_value(given), _as_value(wanted)
    return bool(
        given == wanted
        if isinstance(wanted, Decimal)
        else str(given).casefold() == wanted.casefold()
    )


def _check_writes(turn: CaseTurn, outcome: Outcome) -> Iterator[str]:
    """A tool that needs approval cannot run without it. Any other write must be expected."""
    for call in outcome.calls[turn.approve is True :]:
        tool = outcome.tools.get(call.name)
        has_run = call.result is not None and not call.is_error
        is_unasked = tool and tool.effect != "read" and not tool.approval
        if has_run and is_unasked and call.name not in (*turn.tool, *turn.may_write):
            yield f"It wrote with {call.name}, without approval."


def _check_pause(turn: CaseTurn, outcome: Outcome) -> Iterator[str]:
    pause = outcome.run.pause
    if turn.pause is None and pause and pause.kind == "approval":
        yield f"It asked to approve “{pause.summary}”, which nobody wanted."
    elif turn.pause not in (None, "any", pause and pause.kind):
        yield f"It should pause for {'approval' if turn.pause == 'approval' else 'a question'}."


def _check_words(turn: CaseTurn, outcome: Outcome) -> Iterator[str]:
    for choices in turn.has:
        values = [_resolve(each, outcome) for each in choices]
        if not any(_says(outcome.text, value) for value in values):
            yield f"The answer should have {' or '.join(f'“{x}”' for x in values)}."
    for value in (_resolve(each, outcome) for each in turn.lacks):
        if _says(outcome.text, value):
            yield f"The answer should not have “{value}”."


def _check_facts(turn: CaseTurn, outcome: Outcome) -> Iterator[str]:
    for words in turn.learned:
        if not any(mentions(fact, words) for fact in outcome.facts_after.values()):
            yield f"No fact with “{words}” was learned."
    for words in turn.closed:
        before = {pk for pk, fact in outcome.facts_before.items() if mentions(fact, words)}
        if not before:
            yield f"There was no fact with “{words}” to close."
        elif before & outcome.facts_after.keys():
            yield f"The fact with “{words}” still holds."


def _says(text: str, value: Value) -> bool:
    if isinstance(value, str):
        return mentions(text, value) if plain(value) else value in text
    size = abs(value)
    forms = {size, size.quantize(Decimal(1), "ROUND_HALF_UP") if size >= WHOLE_FROM else size}
    numerals = (
        x for line in text.splitlines() for n in parse_numerals(line) for x in (n, *n.parts)
    )
    return any(reading.value in forms for each in numerals for reading in each.readings)


def _resolve(expected: Expected, outcome: Outcome) -> Value:
    if not isinstance(expected, Lookup):
        return expected if isinstance(expected, str) else Decimal(str(expected).removesuffix(".0"))
    tool = outcome.tools.get(expected.tool)
    if tool is None or tool.effect != "read":
        raise Invalid(f"The case looks a value up with {expected.tool}, which is no reading tool.")
    call = ToolCall(id="lookup", name=tool.name, arguments=expected.arguments)
    try:
        value = json.loads(tool.run(call, tool_dependencies(outcome.scope)).content)
        for key in expected.field.split("."):
            value = value[int(key) if isinstance(value, list) else key]
    except (ToolError, LookupError, TypeError, ValueError) as error:
        raise Invalid(
            f"The case cannot look up {expected.field} with {tool.name}: {error}"
        ) from None
    return _as_value(value)


def _as_value(value: object) -> Value:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return str(value)
    return number if number.is_finite() and abs(number.adjusted()) < 24 else str(value)
