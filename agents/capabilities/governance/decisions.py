"""Records and reads governance decisions. They are events of the turn, so they survive a crash."""

from typing import Any, Literal, get_args

from agents.kernel.phases import Turn

Mode = Literal["off", "observe", "enforce"]
Stage = Literal["hygiene", "guardrails", "route", "rewrite", "steer", "result", "critic"]

GOVERNANCE_DECIDED = "governance_decided"
INTENT_CLASSIFIED = "intent_classified"
TOOLS_ROUTED = "tools_routed"


def log_decision(turn: Turn, stage: Stage, decision: str, **details: Any) -> None:
    turn.report(GOVERNANCE_DECIDED, stage=stage, decision=decision, **details)


def decisions(turn: Turn, stage: Stage) -> list[dict[str, Any]]:
    return [each for each in turn.reported(GOVERNANCE_DECIDED) if each["stage"] == stage]


def check_mode(mode: Mode) -> None:
    if mode not in get_args(Mode):
        raise ValueError(f"The mode must be one of {get_args(Mode)}, not {mode!r}.")
