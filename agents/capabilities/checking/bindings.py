"""What a value in a result is a figure of: its subject, its measure and its period."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Literal

from agents.capabilities.checking.periods import Period, period_between, period_named

# How a value relates to its measure. "level" is the measure itself.
Form = Literal["level", "change", "share", "average"]
MAX_NAME = 80  # Characters.

_KEY_WORD = re.compile(r"[A-Z]?[a-z]+")
_PERCENT = {"percent", "percentage", "pct"}
_EARLIER = {"other", "previous", "before", "prior"}
_FORMS: dict[Form, set[str]] = {
    "change": {"change", "difference"},
    "share": {"share"},
    "average": {"per", "usual", "average"},
}
_QUALIFIERS = {"total"}.union(_PERCENT, _EARLIER, *_FORMS.values())
# A description such as "for milk (Oat Milk, Whole Milk) at Soho without Cola".
_DESCRIPTION = re.compile(r"(?:for|at|on|without) ")
_BETWEEN_NAMES = re.compile(r"\bwithout .*|\b(?:for|at|on|and) |[(),]")


@dataclass(frozen=True)
class Keys:
    """Words in the JSON keys of a domain's results.

    Attributes:
        money: With `counts` and `percents`, so that one kind of figure cannot pass for another.
        measures: For a key, the phrases that people use for it. A phrase may be in several, and
            may end in `*`. A `#` at either end stands for the figure. With no measures at all,
            each key is one, and is called by its own words.
        loose: Those of the phrases that have other senses too, as "cost" has.
        undated: The measures that are as of now, whatever period their result covers.
        subjects: The keys whose text names the object that they are in.
        filters: The keys, in a call or a result, whose text says what its figures are limited to.
        coverage: The key of the period that has data, to which a result's own period is cut.
        wholes: Words that mark a key as being about everything, as in `shop_revenue`.
    """

    money: Collection[str] = ()
    counts: Collection[str] = ()
    percents: Collection[str] = ()
    measures: Mapping[str, Collection[str]] = field(default_factory=dict)
    loose: Collection[str] = ()
    undated: Collection[str] = ()
    subjects: Collection[str] = ("name", "title")
    filters: Collection[str] = ()
    coverage: str = ""
    wholes: Collection[str] = ()

    def category_of(self, key: str) -> Literal["money", "count", "percent", "any"]:
        words = set(key_words(key))
        if words & _PERCENT or words.intersection(self.percents):
            return "percent"
        if key in self.counts:
            return "count"
        if words.intersection(self.money):
            return "money"
        return "count" if words.intersection(self.counts) else "any"

    def measure_of(self, key: str) -> str:
        """The measure that comes first in the key, and of those the longest. Empty for none."""
        words = key_words(key)
        if not self.measures:
            return "_".join(each for each in words if each not in _QUALIFIERS)
        spans = ((a, b) for a in range(len(words)) for b in range(len(words), a, -1))
        return next((x for a, b in spans if (x := "_".join(words[a:b])) in self.measures), "")


@dataclass(frozen=True)
class Binding:
    """What a value is a figure of.

    Attributes:
        names: Of its subject, such as a product's name and code. None for a figure of everything.
        groups: Other texts beside it or above it, such as that product's supplier.
        other: The period that `period` is compared with.
        in_row: It is one of a list.
    """

    names: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    measure: str = ""
    form: Form = "level"
    period: Period | None = None
    other: Period | None = None
    in_row: bool = False

    def describe(self, key: str) -> str:
        """Such as "the refunds of Green Tea for 2026-03-01 to 2026-03-14"."""
        words = [each for each in key_words(key) if each not in _EARLIER]
        subject = f"of {self.names[0]}" if self.names else "" if self.in_row else "overall"
        parts = ("the", *words, subject, f"for {self.period}" if self.period else "")
        return " ".join(filter(None, parts))


def key_words(key: str) -> list[str]:
    return [word.lower() for word in _KEY_WORD.findall(key)]


def bind_call(arguments: Mapping[str, Any], keys: Keys) -> Binding:
    """What a call asked about, which its result may not repeat."""
    return _with_names(Binding(), _texts_under(keys.filters, arguments))


def bind_object(data: dict[str, Any], outer: Binding, keys: Keys, *, is_row: bool) -> Binding:
    """What the values in this object have in common."""
    texts = _texts_under(keys.subjects, data)
    beside = [x for x in data.values() if _is_name(x) and x not in texts]
    if is_row and not texts:
        texts, beside = beside, []
    if texts:
        bound = _with_names(replace(outer, names=()), texts)
        groups = (*outer.groups, *outer.names, *filter(_is_capitalised, beside))
        bound = replace(bound, groups=groups) if bound.names else replace(bound, names=outer.names)
    else:
        bound = _with_names(outer, _texts_under(keys.filters, data))
    inner = {key: x for key, y in data.items() if isinstance(y, dict) and (x := period_between(y))}
    other = next((x for key, x in inner.items() if _EARLIER & set(key_words(key))), outer.other)
    period = period_between(data) or bound.period
    if period and (covered := inner.get(keys.coverage)) and period.overlap(covered):
        period = Period(max(period.start, covered.start), min(period.end, covered.end))
    if period and bound.period and not is_row:
        period = replace(period, weekday=bound.period.weekday)
    return replace(bound, period=period, other=other, in_row=outer.in_row or is_row)


def bind_value(key: str, data: dict[str, Any], outer: Binding, keys: Keys) -> Binding:
    """The binding of the value under this key of the object `data`."""
    if isinstance(data[key], list) and data.get("average_per"):
        return replace(outer, form="average")
    if isinstance(data[key], list | dict):
        return outer
    words, measure = set(key_words(key)), keys.measure_of(key)
    own = words - set(key_words(measure))
    form: Form = next((form for form, marks in _FORMS.items() if own & marks), "level")
    if form == "level" and outer.form == "average" and outer.in_row:
        form = "average"
    if form in ("change", "share") and not measure:
        beside = {keys.measure_of(x) for x, y in data.items() if isinstance(y, str | int | Decimal)}
        measure = beside.pop() if len(beside := beside - {""}) == 1 else ""
    bound = replace(outer, measure=measure, form=form)
    if words.intersection(keys.wholes):
        bound = replace(bound, names=(), groups=())
    if measure in keys.undated:
        is_past = bool(words & _EARLIER)  # The stock before a change is not the stock.
        return replace(bound, measure="" if is_past else measure, period=None, other=None)
    return replace(bound, period=outer.other) if words & _EARLIER else bound


def _with_names(binding: Binding, texts: list[str]) -> Binding:
    """A text such as "November 2026" or "Monday" names a period, and not a subject."""
    periods = {text: period_named(text) for text in texts}
    found = {each for each in periods.values() if each}
    names = dict.fromkeys((*binding.names, *(text for text in texts if not periods[text])))
    period = found.pop() if len(found) == 1 else binding.period
    if period and binding.period and period.weekday is not None:
        period = replace(binding.period, weekday=period.weekday)
    return replace(binding, names=tuple(names), period=period)


def _texts_under(keys: Collection[str], data: Mapping[str, Any]) -> list[str]:
    values = [x.get("name") if isinstance(x, dict) else x for x in map(data.get, keys)]
    texts = [x for each in values for x in (each if isinstance(each, list) else [each])]
    return [name for text in texts if isinstance(text, str) for name in _names_in(text)]


def _names_in(text: str) -> list[str]:
    names = _BETWEEN_NAMES.split(text) if _DESCRIPTION.match(text) else [text]
    return [each.strip() for each in names if _is_name(each)]


def _is_name(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_NAME and any(map(str.isalpha, value))


def _is_capitalised(text: str) -> bool:
    return text[:1].isupper() and not text.isupper()
