"""Which instruments may play at which level, from 1 (the raw detail) to 8 (first principles)."""

from collections.abc import Iterable
from typing import Annotated, Literal, Protocol, get_args

from pydantic import Field

from agents.scores.values import IllegalBeatError, ShapeError

Instrument = Literal["analyze", "decide", "question", "order", "integrate"]
Legality = Literal["legal", "unusual", "illegal"]  # From best to worst.
Level = Annotated[int, Field(ge=1, le=8, strict=True)]
INSTRUMENTS: tuple[Instrument, ...] = get_args(Instrument)
LEVELS = range(1, 9)

_EXCEPTIONS: dict[tuple[int, str], Legality] = {
    (1, "question"): "illegal",
    (1, "integrate"): "illegal",
    (7, "order"): "illegal",
    (8, "order"): "illegal",
    (8, "decide"): "unusual",
}


class HasInstrument(Protocol):
    @property
    def instrument(self) -> str: ...


def pair_legality(level: int, instrument: str) -> Legality:
    if level not in LEVELS:
        raise ShapeError(f"A level is from 1 to 8, not {level!r}.")
    if instrument not in INSTRUMENTS:
        raise ShapeError(f"An instrument is one of {', '.join(INSTRUMENTS)}, not {instrument!r}.")
    return _EXCEPTIONS.get((level, instrument), "legal")


def beat_legality(level: int, voices: Iterable[HasInstrument | str]) -> Legality:
    """That of its worst voice. A beat with no voice cannot be played."""
    found = (pair_legality(level, x if isinstance(x, str) else x.instrument) for x in voices)
    return max(found, key=get_args(Legality).index, default="illegal")


def is_legal_beat(level: int, voices: Iterable[HasInstrument | str]) -> bool:
    """An unusual beat is allowed."""
    return beat_legality(level, voices) != "illegal"


def validate_legality(step: str, level: int, instruments: Iterable[str]) -> None:
    for instrument in instruments:
        if pair_legality(level, instrument) == "illegal":
            raise IllegalBeatError(
                f"The beat “{step}” is illegal: {instrument} cannot be used at level {level}."
            )
