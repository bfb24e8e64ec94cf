"""Evaluation suites: the form of a case, and reading cases from TOML. See docs/evaluation.md."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    StringConstraints,
    ValidationError,
    model_validator,
)

from tenants.errors import Invalid
from tenants.scope import Scope
from tenants.text import storable

MAX_BYTES, MAX_CASES, MAX_TURNS = 2_000_000, 500, 20

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Lookup(_Table):
    """A value that is known only when the case runs: a field of what a reading tool gives."""

    tool: Words
    arguments: dict[str, Any] = {}
    field: Words  # Such as rows.0.name.


Expected = Words | StrictInt | StrictFloat | Lookup


class CaseTurn(_Table):
    """A message or a reply to a pause, and what must hold after it."""

    say: Annotated[Words, Field(max_length=32_000)] | None = None
    approve: bool | None = None
    answer: Words | None = None
    new_conversation: bool = False
    person: Annotated[Words, Field(max_length=50)] = "tester"

    tool: Annotated[list[Words], _ONE_OR_MORE] = []  # Any one of them.
    arguments: dict[str, Any] = {}
    may_write: Annotated[list[Words], _ONE_OR_MORE] = []
    chart: bool = False
    pause: Literal["approval", "question", "any"] | None = None
    # Of an inner list, any one will do.
    has: Annotated[
        list[Annotated[list[Expected], Field(min_length=1), _ONE_OR_MORE]], _ONE_OR_MORE
    ] = []
    lacks: Annotated[list[Expected], _ONE_OR_MORE] = []
    learned: Annotated[list[Words], _ONE_OR_MORE] = []
    closed: Annotated[list[Words], _ONE_OR_MORE] = []

    @model_validator(mode="after")
    def _is_clear(self) -> Self:
        if [self.say, self.approve, self.answer].count(None) != 2:
            raise ValueError("give one of say, approve and answer")
        if self.arguments and not self.tool:
            raise ValueError("arguments need a tool")
        return self

    @property
    def checks_something(self) -> bool:
        return any(
            [self.tool, self.chart, self.pause, self.has, self.lacks, self.learned, self.closed]
        )


class Case(_Table):
    name: Annotated[Words, Field(max_length=100)]
    held_out: bool = False
    facts: Annotated[list[Words], _ONE_OR_MORE] = []  # What is known of the first turn's person.
    turns: list[CaseTurn] = Field(alias="turn", min_length=1, max_length=MAX_TURNS)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.turns[0].say is None:
            raise ValueError("its first turn must say something")
        if not any(turn.checks_something for turn in self.turns):
            raise ValueError("it checks nothing")
        return self

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


@dataclass(frozen=True)
class Suite:
    """A domain's cases.

    Attributes:
        path: A TOML file. Its name, without the ending, is the suite's.
        setup: Fills an empty sandbox with the data that the cases ask about.
    """

    path: Path
    setup: Callable[[Scope], object] = lambda scope: None

    @property
    def name(self) -> str:
        return self.path.stem

    def cases(self) -> list[Case]:
        try:
            if self.path.stat().st_size > MAX_BYTES:
                raise Invalid(f"{self.path.name} is over the limit of {MAX_BYTES:,} bytes.")
            tables = tomllib.loads(self.path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise Invalid(f"{self.path.name} must be saved as UTF-8.") from None
        except (OSError, RecursionError, ValueError) as error:
            raise Invalid(f"{self.path.name} cannot be read as TOML: {error}") from None
        found = tables.get("case")
        if (
            tables.keys() != {"case"}
            or not isinstance(found, list)
            or not 0 < len(found) <= MAX_CASES
        ):
            raise Invalid(
                f"{self.path.name} must hold 1 to {MAX_CASES} [[case]] tables, and no more."
            )
        cases = [parse_case(x, f"Case {n} of {self.path.name}") for n, x in enumerate(found, 1)]
        names = [case.name for case in cases]
        if twice := [name for name in names if names.count(name) > 1]:
            raise Invalid(f"Two cases of {self.path.name} are named “{twice[0]}”.")
        return cases


def parse_case(definition: object, known_as: str = "The case") -> Case:
    try:
        case = Case.model_validate(definition)
    except ValidationError as error:
        fault = error.errors()[0]
        place = " ".join(str(x + 1) if isinstance(x, int) else x for x in fault["loc"][:3])
        why = fault["msg"].removeprefix("Value error, ")
        raise Invalid(f"{known_as} is faulty{f' at {place}' * bool(place)}: {why}.") from None
    if storable(case.as_json()) != case.as_json():
        raise Invalid(f"{known_as} holds a character that cannot be stored.")
    return Case.model_validate(case.as_json())  # TOML's dates become text, as a model sends them.
