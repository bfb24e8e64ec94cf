"""Follows an approved skill, once a message has led to one of its tools."""

from collections.abc import Sequence
from typing import Any

from agents.kernel.provider import Request

Step = tuple[str, dict[str, Any]]


def with_plan(asked: Sequence[Step], request: Request) -> list[Step]:
    """Add the calls that must come first and, to a skill's first tool, the rest of its tools.

    Only reads that need no argument are added: nothing here may guess a value or a write.
    """
    plan, chosen = request.plan, dict(asked)
    free = {t.name for t in request.tools if not t.writes and not t.parameters.get("required")}
    steps = list(asked)
    if steps and plan.tools and steps[0][0] == plan.tools[0]:
        steps += [(name, {}) for name in plan.tools if name in free and name not in chosen]
    ordered: list[Step] = []

    def add(step: Step, waiting: frozenset[str]) -> None:
        for before, after in plan.preconditions:
            is_missing = before not in waiting and all(before != name for name, _ in ordered)
            if after == step[0] and before in free and is_missing:
                add((before, chosen.get(before, {})), waiting | {after})
        if step not in ordered or step[0] not in free:
            ordered.append(step)

    for step in steps:
        add(step, frozenset())
    return ordered
