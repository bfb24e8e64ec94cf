"""A model's generation settings: `max_tokens`, `temperature`, `top_p` and `top_k`."""

import logging
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Annotated, Any, TypedDict

from pydantic import Field, TypeAdapter, ValidationError

logger = logging.getLogger(__name__)

RULES: dict[str, tuple[Any, str]] = {
    "max_tokens": (Annotated[int, Field(ge=1, le=1_000_000)], "a whole number from 1 to 1,000,000"),
    "temperature": (Annotated[float, Field(ge=0, le=2)], "a number from 0 to 2"),
    "top_p": (Annotated[float, Field(gt=0, le=1)], "a number above 0, and at most 1"),
    "top_k": (Annotated[int, Field(ge=1)], "a whole number, 1 or more"),
}


class Sampling(TypedDict, total=False):
    temperature: float | None
    top_p: float | None
    top_k: int | None


@dataclass(frozen=True)
class SamplingParams:
    """None leaves a setting to the provider."""

    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None

    def __post_init__(self) -> None:
        for name, value in self.given.items():
            object.__setattr__(self, name, validate_setting(name, value))

    @property
    def given(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def over(self, inherited: "SamplingParams") -> "SamplingParams":
        return SamplingParams(**inherited.given | self.given)  # type: ignore[arg-type]

    def without(self, unsupported: Collection[str], model: str) -> "SamplingParams":
        """Drop what a model would refuse, and say so once in a process."""
        for name in sorted(self.given.keys() & unsupported):
            _warn_once(model, name)
        return replace(self, **dict.fromkeys(unsupported))


def validate_setting(name: str, value: object, *, known_as: str = "") -> float:
    kind, words = RULES[name]
    adapter: TypeAdapter[float] = TypeAdapter(kind)
    try:
        return adapter.validate_python(value)
    except ValidationError:
        raise ValueError(f"{known_as or name} must be {words}, not {value!r}.") from None


@cache
def _warn_once(model: str, setting: str) -> None:
    logger.warning("%s does not take %s, so that setting is not sent to it.", model, setting)
