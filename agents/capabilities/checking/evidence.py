"""Collects the evidence for an answer: the numbers and texts in results, messages and context."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any, Literal

from django.utils.functional import cached_property

from agents.capabilities.checking.numerals import parse_numerals
from agents.kernel.history import SUMMARY_KIND
from agents.kernel.messages import ToolMessage
from agents.kernel.phases import Turn

# "any" matches every kind, and "plain" all but a percentage. "name" is part of a name.
Category = Literal["money", "count", "percent", "plain", "any", "name"]
MAX_NAME = 80  # Characters.
MAX_JSON_DEPTH = 30
MAX_SHORT_TEXT = 1000  # Characters. A quoted memory is shorter.

_DECIMAL = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR = re.compile(r"(\d{4})-\d\d-\d\d")
_SIGN = re.compile(r"[%$£€¥]")
_KEY_WORD = re.compile(r"[A-Z]?[a-z]+")
_PERCENT = {"percent", "percentage", "pct"}


@dataclass(frozen=True)
class Keys:
    """Words in the JSON keys of a domain's results. With them, a count cannot pass for money."""

    money: Collection[str] = ()
    counts: Collection[str] = ()


@dataclass(frozen=True)
class Source:
    kind: Literal["tool", "person", "memory", "instructions"]
    ref: str = ""  # A call's id, or a memory's.
    tool: str = ""


@dataclass(frozen=True)
class Row:
    """An object in a list. `names` are its texts that no other row of that list has."""

    table: tuple[Source, str]
    index: int
    names: tuple[str, ...]


@dataclass(frozen=True)
class KnownValue:
    value: Decimal
    category: Category
    source: Source
    path: str = ""
    row: Row | None = None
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

    keys: Keys = Keys()
    known: list[KnownValue] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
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
    def years(self) -> set[int]:
        return {int(year) for text in self.texts for year in _YEAR.findall(text)}

    @cached_property
    def tables(self) -> list[list[Row]]:
        found = defaultdict[object, list[Row]](list)
        for row in self.rows:
            found[row.table].append(row)
        return list(found.values())

    @cached_property
    def _by_size(self) -> tuple[list[Decimal], list[tuple[int, KnownValue]]]:
        ordered = sorted(enumerate(self.known), key=lambda each: abs(each[1].value))
        return [abs(known.value) for _, known in ordered], ordered

    def add_text(self, text: str, source: Source, path: str = "", row: Row | None = None) -> None:
        is_name = bool(path) and len(text) <= MAX_NAME and not text.endswith(".")
        is_repeat, plain = text.casefold() in self.texts, not _SIGN.search(text)
        self.texts.add(text.casefold())
        if _DATE.fullmatch(text) or (is_repeat and is_name and plain):
            return
        for value, kind in (_in_short_text if len(text) <= MAX_SHORT_TEXT else _in_long_text)(text):
            category: Category = "name" if is_name and kind == "plain" else kind
            name = text.casefold() if is_name else ""
            self.known.append(KnownValue(value, category, source, path, row, name))

    def add_result(self, result: ToolMessage) -> None:
        source = Source("tool", result.tool_call_id, result.tool_name)
        self.displays.append(result.display or "")
        try:
            data = json.loads(result.content, parse_float=Decimal, parse_constant=str)
        except (ValueError, RecursionError, InvalidOperation):
            self.add_text(result.content, source)
        else:
            self.texts.add(result.content.casefold())
            self._walk(data, source, "", None)

    def _walk(self, data: Any, source: Source, path: str, row: Row | None) -> None:
        if path.count(".") > MAX_JSON_DEPTH:
            return
        if isinstance(data, dict):
            self.spans += [KnownValue(days, "count", source, path) for days in _days_between(data)]
            for key, item in data.items():
                self.nouns |= {word.removesuffix("s") for word in _key_words(key)}
                self._walk(item, source, f"{path}.{key}".lstrip("."), row)
        elif isinstance(data, list):
            self.lengths.append(KnownValue(Decimal(len(data)), "count", source, path))
            for index, (item, names) in enumerate(zip(data, _unique_names(data), strict=True)):
                own = Row((source, path), index, names) if names else None
                self.rows += [own] if own else []
                self._walk(item, source, f"{path}[{index}]", own or row)
        elif isinstance(data, str) and not _DECIMAL.fullmatch(data):
            self.add_text(data, source, path, row)
        elif data is not None and not isinstance(data, bool) and abs(Decimal(data).adjusted()) < 24:
            self.known.append(KnownValue(Decimal(data), self._category_of(path), source, path, row))

    def _category_of(self, path: str) -> Category:
        words = set(_key_words(path.rpartition(".")[2]))
        if words & _PERCENT:
            return "percent"
        if words.intersection(self.keys.money):
            return "money"
        return "count" if words.intersection(self.keys.counts) else "any"


def collect_evidence(turn: Turn, keys: Keys, *, from_person: bool = True) -> Evidence:
    """The latest comes first. The model's own words and arguments are never evidence."""
    evidence = Evidence(keys)
    for message in reversed(turn.messages):
        if message.role == "tool":
            evidence.add_result(message)
        elif message.role == "user":
            if from_person:
                evidence.add_text(message.text, Source("person"))
            for item in message.context:
                if item.kind == "clock":
                    evidence.texts.add(item.text)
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


def _key_words(key: str) -> list[str]:
    return [word.lower() for word in _KEY_WORD.findall(key)]


def _days_between(data: dict[str, Any]) -> Iterator[Decimal]:
    texts = [x for x in data.values() if isinstance(x, str) and _DATE.fullmatch(x)]
    try:
        first, last = map(date.fromisoformat, texts)
    except ValueError:
        return
    yield Decimal(abs((last - first).days) + 1)


def _unique_names(items: list[Any]) -> list[tuple[str, ...]]:
    def names(item: Any) -> set[str]:
        texts = [x for x in item.values() if isinstance(x, str)] if isinstance(item, dict) else []
        return {x.casefold() for x in texts if len(x) <= MAX_NAME and not _DECIMAL.fullmatch(x)}

    named = list(map(names, items))
    seen, shared = set[str](), set[str]()
    for each in named:
        shared |= seen & each
        seen |= each
    return [tuple(sorted(each - shared - {""})) for each in named]
