"""A score: the plan for one problem. It cannot change, and its id is a digest of all of it."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from agents.scores.legality import Instrument, Legality, Level, beat_legality, validate_legality
from agents.scores.patterns import MAX_BEATS, MAX_PLACEHOLDERS, PLACEHOLDER, PROBLEM, Pattern
from agents.scores.values import (
    MAX_TEXT,
    MissingContextError,
    Name,
    PlaybookError,
    Text,
    Value,
    Values,
)

MAX_DIRECTIVE_LENGTH = MAX_TEXT * (1 + MAX_PLACEHOLDERS)  # So any values fit into any pattern.


class Voice(Value):
    instrument: Instrument


class Beat(Value):
    step: Name
    level: Level
    voices: tuple[Voice, ...] = Field(min_length=1)
    directive: str = Field(min_length=1, max_length=MAX_DIRECTIVE_LENGTH)

    @property
    def legality(self) -> Legality:
        return beat_legality(self.level, self.voices)


class Algorithm(Value):
    problem: Text
    pattern: Name | None = None
    domain: Name = "general"
    context: Values
    beats: tuple[Beat, ...] = Field(min_length=1, max_length=MAX_BEATS)


class Score(Algorithm):
    id: str
    fingerprint: str


def fingerprint_problem(statement: str) -> str:
    """The same for statements that differ only in letter case and spacing."""
    return _digest(" ".join(unicodedata.normalize("NFKC", statement).casefold().split()))


def compile_score(
    pattern: Pattern, *, problem: str, context: Mapping[str, str] | None = None
) -> Score:
    context = context or {}
    if missing := pattern.missing_from(context):
        raise MissingContextError(f"“{pattern.name}” needs: {', '.join(missing)}.")
    values = {**context, PROBLEM: problem}
    beats = [
        # In one pass, so that braces in a value stay as they are.
        beat.to_json()
        | {"directive": PLACEHOLDER.sub(lambda found: values[found[1]].strip(), beat.directive)}
        for beat in pattern.beats
    ]
    about = {"problem": problem, "pattern": pattern.name, "domain": pattern.domain}
    return parse_algorithm({**about, "context": context, "beats": beats})


def parse_algorithm(algorithm: Mapping[str, Any]) -> Score:
    """A score with no pattern. Each beat has `voices`, or one `instrument` in their place."""
    beats = algorithm.get("beats")
    voiced = {"beats": list(map(_with_voices, beats))} if isinstance(beats, list | tuple) else {}
    parsed = Algorithm.from_json({**algorithm, **voiced})
    for beat in parsed.beats:
        validate_legality(beat.step, beat.level, (voice.instrument for voice in beat.voices))
    plain = parsed.to_json()
    identity = _digest(json.dumps(plain, sort_keys=True))
    return Score(**plain, id=identity, fingerprint=fingerprint_problem(parsed.problem))


def validate_score_shape(score: Score | Mapping[str, Any]) -> list[str]:
    """What is wrong with a score or its JSON. For a sound one, nothing."""
    try:
        given = Score.from_json(score.to_json() if isinstance(score, Score) else score)
        again = parse_algorithm(given.model_dump(exclude={"id", "fingerprint"}))
    except PlaybookError as error:
        return [str(error)]
    return [
        f"Its {name} is not that of its content."
        for name in ("id", "fingerprint")
        if getattr(given, name) != getattr(again, name)
    ]


def _with_voices(beat: object) -> object:
    if not isinstance(beat, Mapping) or "instrument" not in beat or "voices" in beat:
        return beat
    rest = dict(beat)
    return {"voices": [{"instrument": rest.pop("instrument")}], **rest}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
