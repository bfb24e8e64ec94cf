"""`Value`, the frozen JSON model that scores are built from, with its field types and errors."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
    ValidationError,
)

MAX_TEXT = 2000
MAX_ERRORS_SHOWN = 5

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]
Key = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\w{1,40}$")]
Confidence = Annotated[float, Field(ge=0, le=1)]
Values = Annotated[
    Mapping[Key, Text],
    AfterValidator(lambda values: MappingProxyType(dict(sorted(values.items())))),
    PlainSerializer(dict),
    Field(default_factory=dict, validate_default=True),
]


class PlaybookError(Exception):
    """The base of all that the core refuses. It is no `ValueError`, which pydantic would wrap."""


class ShapeError(PlaybookError):
    """A value is missing, unknown, or outside its limits."""


class IllegalBeatError(PlaybookError):
    """A beat has an instrument that its level does not allow."""


class MissingContextError(PlaybookError):
    """A pattern needs context that it was not given."""


class WrongResolutionError(PlaybookError):
    """A resolution does not answer the pause at which the engine stands."""


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def from_json(cls, data: object) -> Self:
        """The value, or a `ShapeError` that names the fields at fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise shape_error(error) from error

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def shape_error(error: ValidationError) -> ShapeError:
    faults = [
        ": ".join(filter(None, [".".join(map(str, fault["loc"]))[:100], fault["msg"]]))
        for fault in error.errors()[:MAX_ERRORS_SHOWN]
    ]
    return ShapeError("; ".join(faults))
