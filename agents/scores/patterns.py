"""A pattern: a plan that can be used again, for any problem of its kind."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from agents.scores.legality import Instrument, Legality, Level, pair_legality, validate_legality
from agents.scores.values import Key, Name, ShapeError, Text, Value

MAX_BEATS = 20
MAX_KEYS = 8
MAX_PLACEHOLDERS = 12  # In one directive.
PROBLEM = "problem"  # The placeholder that needs no context.
PLACEHOLDER = re.compile(r"\{(\w+)\}")


class PatternBeat(Value):
    step: Name
    level: Level
    instrument: Instrument
    directive: Text

    @property
    def legality(self) -> Legality:
        return pair_legality(self.level, self.instrument)


class Pattern(Value):
    """A directive may hold `{problem}`, and `{key}` for each key of `required_context`."""

    name: Name
    domain: Name = "general"
    description: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)] = ""
    required_context: tuple[Key, ...] = Field((), max_length=MAX_KEYS)
    beats: tuple[PatternBeat, ...] = Field(min_length=1, max_length=MAX_BEATS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        steps = [beat.step for beat in self.beats]
        for kind, names in (("beats", steps), ("keys of context", self.required_context)):
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise ShapeError(f"Two {kind} are named “{repeated[0]}”.")
        if PROBLEM in self.required_context:
            raise ShapeError(f"“{PROBLEM}” is always given, so it cannot be required context.")
        for beat in self.beats:
            validate_legality(beat.step, beat.level, [beat.instrument])
            if len(keys := PLACEHOLDER.findall(beat.directive)) > MAX_PLACEHOLDERS:
                raise ShapeError(
                    f"The beat “{beat.step}” has more than {MAX_PLACEHOLDERS} placeholders."
                )
            for key in keys:
                if key not in (PROBLEM, *self.required_context):
                    raise ShapeError(
                        f"The beat “{beat.step}” uses {{{key}}}, which is not required context."
                    )
        return self

    @property
    def placeholders(self) -> set[str]:
        return {key for beat in self.beats for key in PLACEHOLDER.findall(beat.directive)}

    @property
    def uses_problem(self) -> bool:
        return PROBLEM in self.placeholders

    @property
    def usual_problem(self) -> str:
        """What stands for the problem, where no directive needs one."""
        return self.description or self.name

    def missing_from(self, context: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(key for key in self.required_context if not context.get(key, "").strip())
