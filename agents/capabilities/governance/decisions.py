"""The record of what governance decided. It is in the turn's events, so it outlives a crash."""

from typing import Any, Literal, get_args

from agents.kernel.phases import Turn

Mode = Literal["off", "observe", "enforce"]
Stage = Literal["hygiene", "guardrails", "route", "rewrite", "steer", "result", "critic"]

DECIDED = "governance_decided"
CLASSIFIED = "intent_classified"
ROUTED = "tools_routed"


def decide(turn: Turn, stage: Stage, decision: str, **details: Any) -> None:
    turn.report(DECIDED, stage=stage, decision=decision, **details)


def decisions(turn: Turn, stage: Stage) -> list[dict[str, Any]]:
    return [each for each in turn.reported(DECIDED) if each["stage"] == stage]


def check_mode(mode: Mode) -> None:
    if mode not in get_args(Mode):
        raise ValueError(f"The mode must be one of {get_args(Mode)}, not {mode!r}.")
