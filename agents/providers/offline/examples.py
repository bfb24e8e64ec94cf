"""The syntax of a tool's examples, and its parameters as the examples refer to them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from agents.kernel.provider import ToolSpec
from agents.providers.offline.english import ARTICLES

Kind = Literal["text", "integer", "number", "date", "moment", "choice", "other"]
IGNORED = "_"  # A slot for a few words that mean nothing to the tool.
SIGNS = ("+", "-", "±")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    required: bool
    choices: tuple[Any, ...] = ()

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")


@dataclass(frozen=True)
class Slot:
    name: str
    sample: str
    verbatim: bool


@dataclass(frozen=True)
class Choice:
    options: tuple["Pattern", ...]


Pattern = tuple[str | Slot | Choice, ...]


@dataclass(frozen=True)
class Example:
    text: str
    pattern: Pattern
    pins: dict[str, Any]  # The values that follow "=>".
    clause: bool  # It starts with "...": it goes with a command, and is none by itself.
    negative: bool  # It starts with "!": it sounds like the tool's work, and is not.

    @property
    def has_free_text(self) -> bool:
        """It takes any words. So it is matched word for word, and the router ignores it."""
        return any(slot.verbatim for slot in slots(self.pattern))

    def wordings(self) -> list[list[str | Slot]]:
        """A few sentences that between them use every alternative."""
        return [list(_nth_wording(self.pattern, n)) for n in range(_max_options(self.pattern))]


class ParsedTool:
    """A tool, with its schema and its examples parsed."""

    def __init__(self, spec: ToolSpec) -> None:
        self.name, self.writes, self.grammar = spec.name, spec.writes, spec.grammar
        self.words = set(re.findall("[a-z]+", " ".join(spec.examples).lower()))
        self.label = spec.name.replace("_", " ")
        self.summary = re.split(r"(?<=[.!?])\s", " ".join(spec.description.split()))[0]
        self.parameters = {
            name: _parse_parameter(name, schema, spec.parameters)
            for name, schema in spec.parameters.get("properties", {}).items()
        }
        examples = [self._parse_example(text) for text in spec.examples]
        bare = [
            each
            for each in examples
            if each.has_free_text and len(each.pattern) == 1 and not self.writes
        ]
        self.examples = [each for each in examples if each not in bare]
        # The parameter that takes a whole question which nothing else answers.
        self.catch_all = next((slot.name for each in bare for slot in slots(each.pattern)), None)

    def of_kind(self, *kinds: Kind) -> list[Parameter]:
        return [each for each in self.parameters.values() if each.kind in kinds]

    @property
    def name_parameters(self) -> list[Parameter]:
        """The parameters that take a question's names in order: not those that a clause fills."""
        placed = {x.name for each in self.examples if each.clause for x in slots(each.pattern)}
        return [each for each in self.of_kind("text") if self.writes or each.name not in placed]

    @property
    def first_example(self) -> str:
        """The first example, as a person would type it."""
        parts = self.examples[0].wordings()[0] if self.examples else [self.label]
        words = (p if isinstance(p, str) else p.sample or f"<{p.name}>" for p in parts)
        return " ".join("".join(words).split())

    def _parse_example(self, text: str) -> Example:
        sentence, _, pinned = text.partition("=>")
        try:
            pieces = re.findall(r"\{[^{}]*\}|[][()|{}]|[^][()|{}]+", sentence.lstrip(".! "))
            example = Example(
                text=text,
                pattern=_parse_choice(iter(pieces), "").options[0],
                pins=dict(self._parse_pin(pin) for pin in pinned.split()),
                clause=text.startswith("..."),
                negative=text.startswith("!"),
            )
            known = {*self.parameters, IGNORED}
            for slot in slots(example.pattern):
                if self.writes and not example.negative and slot.name not in known:
                    raise ValueError(f"it has no parameter {slot.name}")
        except ValueError as error:
            raise ValueError(f"The example {text!r} of {self.name} is faulty: {error}.") from None
        return example

    def _parse_pin(self, pin: str) -> tuple[str, Any]:
        name, _, value = pin.partition("=")
        if name not in self.parameters:
            raise ValueError(f"it has no parameter {name}")
        if self.parameters[name].kind == "integer" and value not in SIGNS:
            return name, int(value)
        return name, {"true": True, "false": False}.get(value, value)


@cache
def compile_phrase(phrase: str) -> tuple[re.Pattern[str], tuple[tuple[str, str], ...]]:
    """A regex for words that each end in a space, with no articles, and the phrase's pins."""
    text, _, pinned = phrase.lstrip(". ").partition("=>")
    marks = {"(": "(?:", "[": "(?:", "]": ")?", ")": ")", "|": "|", "^": "^", "$": "$"}
    parts = []
    for piece in re.findall(r"\{[^}]*\}|<\w+>|\w+\??|[][()|^$]", text.lower()):
        if piece[0] == "{":
            key = piece[1:-1].partition(":")[0]
            value = r"\d+ " if piece.endswith(":9}") else "<name> (?:(?:and |or )?<name> )*"
            parts.append(f"(?P<{key}>{value})")
        elif piece not in ARTICLES:
            parts.append(marks.get(piece, f"{piece} "))
    pins = (pin.partition("=") for pin in pinned.split())
    return re.compile(f"(?<![^ ])(?:{''.join(parts)})"), tuple((x, y or "yes") for x, _, y in pins)


def slots(pattern: Pattern) -> Iterator[Slot]:
    for part in pattern:
        if isinstance(part, Slot):
            yield part
        elif isinstance(part, Choice):
            for option in part.options:
                yield from slots(option)


def literals(pattern: Pattern) -> Iterator[str]:
    for part in pattern:
        if isinstance(part, str):
            yield part
        elif isinstance(part, Choice):
            for option in part.options:
                yield from literals(option)


def _parse_choice(pieces: Iterator[str], closer: str) -> Choice:
    options: list[list[str | Slot | Choice]] = [[]]
    for piece in pieces:
        if piece == closer:
            return Choice((*map(tuple, options), *([()] if closer == "]" else [])))
        if piece == "|" and closer:
            options.append([])
        elif piece in ("(", "["):
            options[-1].append(_parse_choice(pieces, ")" if piece == "(" else "]"))
        elif piece in (")", "]", "|", "{", "}"):
            raise ValueError(f"{piece} is out of place")
        elif piece.startswith("{"):
            name, _, sample = piece[1:-1].partition(":")
            options[-1].append(Slot(name.removesuffix("..."), sample, name.endswith("...")))
        else:
            options[-1].append(piece)
    if closer:
        raise ValueError(f"{closer} is missing")
    return Choice((tuple(options[0]),))


def _max_options(pattern: Pattern) -> int:
    return max((len(part.options) for part in pattern if isinstance(part, Choice)), default=1)


def _nth_wording(pattern: Pattern, n: int) -> Iterator[str | Slot]:
    for part in pattern:
        if isinstance(part, Choice):
            yield from _nth_wording(part.options[n % len(part.options)], n)
        else:
            yield part


def _parse_parameter(name: str, schema: dict[str, Any], whole: dict[str, Any]) -> Parameter:
    schema = next(each for each in schema.get("anyOf", [schema]) if each.get("type") != "null")
    if "$ref" in schema:
        schema = whole["$defs"][schema["$ref"].rpartition("/")[2]]
    kinds: dict[str, Kind] = {"string": "text", "integer": "integer", "number": "number"}
    kind = kinds.get(schema.get("type", ""), "other")
    if "enum" in schema:
        kind = "choice"
    elif "format" in schema:
        formats: dict[str, Kind] = {"date": "date", "date-time": "moment"}
        kind = formats.get(schema["format"], "other")
    return Parameter(name, kind, name in whole.get("required", ()), tuple(schema.get("enum", ())))
