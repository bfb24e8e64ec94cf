"""The six pauses at which the engine waits, and the resolution that answers each."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from agents.scores.patterns import Pattern
from agents.scores.performances import BeatResult
from agents.scores.values import Name, ShapeError, Value, Values, shape_error

MAX_ROUNDS = 6
MAX_BEATS_BY_COMPLEXITY = {1: 3, 2: 5, 3: 8, 4: 12}  # Of a draft.

PauseKind = Literal[
    "confirm-fit",
    "classify-complexity",
    "draft-pattern-round",
    "elicit-context",
    "go-gate",
    "perform-beat",
]


class Pause(Value):
    """
    Attributes:
        round: Of drafting, from 1, with `feedback` on the round before.
        missing: The keys of context that are still needed.
        index: The beat to perform, from 0.
    """

    kind: PauseKind
    round: int | None = None
    most_beats: int | None = None
    feedback: str = ""
    missing: tuple[str, ...] = ()
    index: int | None = None


class ConfirmFit(Value):
    """If it does not fit, `instead` names another pattern. With none, one is drafted."""

    kind: Literal["confirm-fit"] = "confirm-fit"
    fits: bool
    instead: Name | None = None


class ClassifyComplexity(Value):
    kind: Literal["classify-complexity"] = "classify-complexity"
    complexity: int = Field(ge=1, le=4, strict=True)


class DraftRound(Value):
    """A round with no `draft` is one in which none could be made."""

    kind: Literal["draft-pattern-round"] = "draft-pattern-round"
    draft: Pattern | None = None
    accepted: bool = False
    feedback: str = ""


class ElicitContext(Value):
    kind: Literal["elicit-context"] = "elicit-context"
    values: Values


class GoGate(Value):
    kind: Literal["go-gate"] = "go-gate"
    go: bool = Field(strict=True)


class PerformBeat(BeatResult):
    """With an `index`, a result that is sent twice cannot pass for the next beat's."""

    kind: Literal["perform-beat"] = "perform-beat"
    index: int | None = None


Resolution = ConfirmFit | ClassifyComplexity | DraftRound | ElicitContext | GoGate | PerformBeat
_ADAPTER: TypeAdapter[Resolution] = TypeAdapter(Annotated[Resolution, Field(discriminator="kind")])


def parse_resolution(data: Resolution | Mapping[str, Any]) -> Resolution:
    try:
        resolution = _ADAPTER.validate_python(data)
    except ValidationError as error:
        raise shape_error(error) from error
    if isinstance(resolution, DraftRound) and resolution.accepted and not resolution.draft:
        raise ShapeError("A round cannot be accepted with no draft.")
    return resolution
