"""Collects the evidence for an answer: the numbers and texts in results, messages and context."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any, Literal

from django.utils.functional import cached_property

from agents.capabilities.checking.bindings import (
    MAX_NAME,
    Binding,
    Keys,
    bind_call,
    bind_object,
    bind_value,
    key_words,
)
from agents.capabilities.checking.calculator import calculate
from agents.capabilities.checking.numerals import parse_numerals
from agents.capabilities.checking.periods import parse_day, period_between
from agents.kernel.history import SUMMARY_KIND
from agents.kernel.messages import ToolMessage
from agents.kernel.phases import Turn

# "any" matches every kind, and "plain" all but a percentage. "name" is part of a name.
Category = Literal["money", "count", "percent", "plain", "any", "name"]
MAX_JSON_DEPTH = 30
MAX_SHORT_TEXT = 1000  # Characters. A quoted memory is shorter.

_DECIMAL = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR = re.compile(r"(\d{4})-\d\d-\d\d")
_SIGN = re.compile(r"[%$£€¥]")


@dataclass(frozen=True)
class Source:
    kind: Literal["tool", "person", "memory", "instructions"]
    ref: str = ""  # A call's id, or a memory's.
    tool: str = ""


@dataclass(frozen=True, eq=False)
class KnownValue:
    value: Decimal
    category: Category
    source: Source
    path: str = ""
    binding: Binding | None = None  # None for a number in a text, or a calculated one.
    name: str = ""  # The name that it is part of.

    @property
    def key(self) -> str:
        return self.path.rpartition(".")[2]


@dataclass
class Evidence:
    """All that an answer may take a figure or an id from.

    Attributes:
        lengths: Of the lists in results, and `spans` of their periods, in days.
        nouns: The words of results' keys, in the singular.
        displays: What people are shown of results.
    """

    keys: Keys = field(default_factory=Keys)
    today: date | None = None
    known: list[KnownValue] = field(default_factory=list)
    lengths: list[KnownValue] = field(default_factory=list)
    spans: list[KnownValue] = field(default_factory=list)
    nouns: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    displays: list[str] = field(default_factory=list)

    def between(self, low: Decimal, high: Decimal) -> list[tuple[int, KnownValue]]:
        """Values in a range of magnitudes, each with its index in `known`. Add nothing after."""
        sizes, ordered = self._by_size
        return ordered[bisect_left(sizes, low) : bisect_right(sizes, high)]

    @cached_property
    def bindings(self) -> set[Binding]:
        return {each.binding for each in self.known if each.binding}

    @cached_property
    def years(self) -> set[int]:
        return {int(year) for text in self.texts for year in _YEAR.findall(text)}

    @cached_property
    def _by_size(self) -> tuple[list[Decimal], list[tuple[int, KnownValue]]]:
        ordered = sorted(enumerate(self.known), key=lambda each: abs(each[1].value))
        return [abs(known.value) for _, known in ordered], ordered

    def add_text(self, text: str, source: Source, path: str = "") -> None:
        is_name = bool(path) and len(text) <= MAX_NAME and not text.endswith(".")
        is_repeat, plain = text.casefold() in self.texts, not _SIGN.search(text)
        self.texts.add(text.casefold())
        if _DATE.fullmatch(text) or (is_repeat and is_name and plain):
            return
        for value, kind in (_in_short_text if len(text) <= MAX_SHORT_TEXT else _in_long_text)(text):
            category: Category = "name" if is_name and kind == "plain" else kind
            name = text.casefold() if is_name else ""
            self.known.append(KnownValue(value, category, source, path, name=name))

    def add_result(self, result: ToolMessage, arguments: Mapping[str, Any]) -> None:
        source = Source("tool", result.tool_call_id, result.tool_name)
        self.displays.append(result.display or "")
        try:
            data = json.loads(result.content, parse_float=Decimal, parse_constant=str)
        except (ValueError, RecursionError, InvalidOperation):
            self.add_text(result.content, source)
        else:
            self.texts.add(result.content.casefold())
            self._walk(data, source, "", bind_call(arguments, self.keys))

    def _walk(self, data: Any, source: Source, path: str, binding: Binding) -> None:
        if path.count(".") > MAX_JSON_DEPTH:
            return
        if isinstance(data, dict):
            if period := period_between(data):
                self.spans.append(KnownValue(Decimal(period.days), "count", source, path))
            shared = bind_object(data, binding, self.keys, is_row=path.endswith("]"))
            for key, item in data.items():
                self.nouns |= {word.removesuffix("s") for word in key_words(key)}
                own = bind_value(key, data, shared, self.keys)
                self._walk(item, source, f"{path}.{key}".lstrip("."), own)
        elif isinstance(data, list):
            self.lengths.append(KnownValue(Decimal(len(data)), "count", source, path))
            for index, item in enumerate(data):
                self._walk(item, source, f"{path}[{index}]", binding)
        elif isinstance(data, str) and not _DECIMAL.fullmatch(data):
            self.add_text(data, source, path)
        elif data is not None and not isinstance(data, bool) and abs(Decimal(data).adjusted()) < 24:
            category = self.keys.category_of(path.rpartition(".")[2])
            bound = binding if path and source.tool != calculate.name else None
            self.known.append(KnownValue(Decimal(data), category, source, path, bound))


def collect_evidence(turn: Turn, keys: Keys, *, from_person: bool = True) -> Evidence:
    """The latest comes first. The model's own words and arguments back no figure."""
    evidence = Evidence(keys)
    replies = (each for each in turn.messages if each.role == "assistant")
    arguments = {call.id: call.arguments for each in replies for call in each.tool_calls}
    for message in reversed(turn.messages):
        if message.role == "tool":
            evidence.add_result(message, arguments.get(message.tool_call_id, {}))
        elif message.role == "user":
            if from_person:
                evidence.add_text(message.text, Source("person"))
            for item in message.context:
                if item.kind == "clock":
                    evidence.texts.add(item.text)
                    evidence.today = evidence.today or parse_day(item.text[:10])
                # Feedback quotes the false figure, and a model may have written the summary.
                elif item.kind not in ("feedback", SUMMARY_KIND):
                    source = Source("memory", item.ref) if item.ref else Source("instructions")
                    evidence.add_text(item.text, source)
    evidence.add_text(turn.system, Source("instructions"))
    return evidence


def _values_in(text: str) -> tuple[tuple[Decimal, Category], ...]:
    numerals = (each for found in parse_numerals(text) for each in (found, *found.parts))
    return tuple((reading.value, each.kind) for each in numerals for reading in each.readings)


# Every reply of a conversation is checked against nearly the same texts.
_in_short_text, _in_long_text = lru_cache(16_384)(_values_in), lru_cache(128)(_values_in)
