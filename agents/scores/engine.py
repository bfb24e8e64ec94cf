"""The state machine that takes a problem to a performance. Only a resolution advances it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, Literal

from agents.scores import pauses
from agents.scores.patterns import Pattern
from agents.scores.performances import Performance, record_beat, scaffold_performance
from agents.scores.score import Score, compile_score
from agents.scores.values import ShapeError, Text, Value, Values, WrongResolutionError

Json = Mapping[str, Any]


class EngineState(Value):
    """
    Attributes:
        kind: "running" has a `pause`. "stopped" never passed the go-gate, and has a `reason`.
        pattern: The one proposed, chosen or last drafted.
        performance: There is none before the go-gate.
    """

    kind: Literal["running", "done", "stopped"] = "running"
    pause: pauses.Pause | None = None
    problem: Text
    patterns: tuple[Pattern, ...] = ()
    pattern: Pattern | None = None
    context: Values
    score: Score | None = None
    performance: Performance | None = None
    reason: str = ""


def create_engine(
    problem: str,
    *,
    pattern: str | None = None,
    patterns: Sequence[Pattern] = (),
    context: Mapping[str, str] | None = None,
) -> EngineState:
    """`pattern` names one of `patterns` to propose. With none, a new one is drafted."""
    fields = {"problem": problem, "patterns": patterns, "context": context or {}}
    return _propose(EngineState.from_json(fields), pattern)


def advance(state: EngineState | Json, resolution: pauses.Resolution | Json) -> EngineState:
    """The next state. The same two values always give the same one, and neither is changed."""
    state, resolution = EngineState.from_json(state), pauses.parse_resolution(resolution)
    if state.pause is None:
        raise WrongResolutionError(f"The engine is {state.kind}, and waits for nothing.")
    if resolution.kind != state.pause.kind:
        raise WrongResolutionError(
            f"The engine waits for {state.pause.kind}, and was given {resolution.kind}."
        )
    match resolution:
        case pauses.ConfirmFit():
            return _compile(state) if resolution.fits else _propose(state, resolution.instead)
        case pauses.ClassifyComplexity():
            max_beats = pauses.MAX_BEATS_BY_COMPLEXITY[resolution.complexity]
            return _replace(
                state, pause=pauses.Pause(kind="draft-pattern-round", round=1, most_beats=max_beats)
            )
        case pauses.DraftRound():
            return _apply_draft(state, state.pause, resolution)
        case pauses.ElicitContext():
            return _compile(_replace(state, context={**state.context, **resolution.values}))
        case pauses.GoGate() if not resolution.go:
            return _stop(state, "It was not given the go-ahead.")
        case pauses.GoGate():
            assert state.score
            return _next_beat(state, scaffold_performance(state.score))
        case pauses.PerformBeat():
            assert state.score
            assert state.performance
            if resolution.index not in (None, state.pause.index):
                raise WrongResolutionError(
                    f"The engine waits for beat {state.pause.index}, not {resolution.index}."
                )
            return _next_beat(state, record_beat(state.score, state.performance, resolution))


def replay(
    start: EngineState | Json, resolutions: Iterable[pauses.Resolution | Json]
) -> EngineState:
    """Where a recording ends. It calls nothing: every answer is in the recording."""
    return reduce(advance, resolutions, EngineState.from_json(start))


def _propose(state: EngineState, name: str | None) -> EngineState:
    if name is None:
        return _replace(state, pattern=None, pause=pauses.Pause(kind="classify-complexity"))
    for pattern in state.patterns:
        if pattern.name == name:
            return _replace(state, pattern=pattern, pause=pauses.Pause(kind="confirm-fit"))
    known = ", ".join(pattern.name for pattern in state.patterns) or "none"
    raise ShapeError(f"There is no pattern named “{name}”. There are: {known}.")


def _apply_draft(state: EngineState, pause: pauses.Pause, result: pauses.DraftRound) -> EngineState:
    assert pause.round
    assert pause.most_beats
    if result.draft and len(result.draft.beats) > pause.most_beats:
        raise ShapeError(f"A draft for this problem has at most {pause.most_beats} beats.")
    state = _replace(state, pattern=result.draft or state.pattern)
    if result.accepted:
        return _compile(state)
    if pause.round == pauses.MAX_ROUNDS:
        return _stop(state, f"No draft was accepted in {pauses.MAX_ROUNDS} rounds.")
    following = {"round": pause.round + 1, "feedback": result.feedback}
    return _replace(state, pause=pause.model_copy(update=following))


def _compile(state: EngineState) -> EngineState:
    """Pause for missing context, or else compile the score and pause at the go-gate."""
    assert state.pattern
    if missing := state.pattern.missing_from(state.context):
        return _replace(state, pause=pauses.Pause(kind="elicit-context", missing=missing))
    score = compile_score(state.pattern, problem=state.problem, context=state.context)
    return _replace(state, score=score, pause=pauses.Pause(kind="go-gate"))


def _next_beat(state: EngineState, performance: Performance) -> EngineState:
    if performance.outcome != "in-progress":
        return _replace(state, kind="done", pause=None, performance=performance)
    pause = pauses.Pause(kind="perform-beat", index=len(performance.played))
    return _replace(state, pause=pause, performance=performance)


def _stop(state: EngineState, reason: str) -> EngineState:
    return _replace(state, kind="stopped", pause=None, reason=reason)


def _replace(state: EngineState, **changes: object) -> EngineState:
    return EngineState.from_json(dict(state) | changes)
