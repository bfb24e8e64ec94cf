"""Narrows a turn's tools. It decides once, and each later request of the turn reads the record."""

import logging
from collections.abc import Sequence
from typing import Any

from agents.capabilities.governance.decisions import ROUTED, decide
from agents.capabilities.governance.seams import Seams, having, note_failure
from agents.capabilities.governance.selection import Choice, Selection, intent_of
from agents.kernel.errors import ForcingError
from agents.kernel.history import turn_starts, without_native
from agents.kernel.messages import Message
from agents.kernel.phases import Capability, Turn
from agents.kernel.provider import Request
from agents.kernel.tokens import BYTES_PER_TOKEN

logger = logging.getLogger(__name__)


class Routing(Capability):
    def __init__(self, selection: Selection | None, seams: Sequence[Seams]) -> None:
        self.selection = selection if selection and selection.mode != "off" else None
        self.routes = having(seams, "route")
        self.enforces = selection is not None and selection.mode == "enforce"

    def pre_model(self, turn: Turn, request: Request) -> Request | None:
        if not self.selection and not self.routes:
            return None
        [routed] = turn.reported(ROUTED) or [self._route(turn, request)]
        if not self.enforces and not self.routes:
            return None
        tools = tuple(spec for spec in request.tools if spec.name not in routed["withheld"])
        force = request.plan.force or (None if turn.rounds else routed["force"])
        if force in routed["withheld"]:
            if request.plan.insist:
                raise ForcingError(f"A skill begins with {force}, which is not offered.")
            force = None
        return request.model_copy(
            update={
                "tools": tools,
                "plan": request.plan.model_copy(update={"force": force}),
                "messages": _without_earlier_thinking(request.messages),
            }
        )

    def _route(self, turn: Turn, request: Request) -> dict[str, Any]:
        names = [spec.name for spec in request.tools]
        choice = self._choose(turn, request)
        offered = choice.tools if self.enforces else names
        for seam in self.routes:
            offered = _routed_by(seam, turn, offered)
        selected = [name for name in choice.tools if name in offered]
        spared = [spec for spec in request.tools if spec.name not in selected]
        size = sum(len(spec.model_dump_json(exclude={"examples", "writes"})) for spec in spared)
        routed = {
            "mode": self.selection.mode if self.selection else "off",
            "intent": intent_of(turn),
            "total": len(names),
            "selected": selected,
            "withheld": [name for name in names if name not in offered],
            "force": choice.force if self.enforces and choice.force in offered else None,
            "saved_tokens": size // BYTES_PER_TOKEN,
            "steps": choice.steps,
        }
        turn.report(ROUTED, **routed)
        return routed

    def _choose(self, turn: Turn, request: Request) -> Choice:
        try:
            if self.selection:
                return self.selection.choose(turn, request)
        except Exception:
            if self.enforces:
                raise
            logger.exception("The selection failed, and was only observing")
        return Choice([spec.name for spec in request.tools])


def _routed_by(seam: Seams, turn: Turn, offered: list[str]) -> list[str]:
    try:
        kept = seam.route(turn, tuple(offered))
        left = offered if kept is None else [name for name in offered if name in kept]
    except Exception:
        note_failure(turn, "route", seam)
        return []
    if dropped := [name for name in offered if name not in left]:
        decide(turn, "route", "narrowed", by=type(seam).__name__, dropped=dropped)
    return left


def _without_earlier_thinking(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Thinking blocks are bound to the tools of their request, which may have been others."""
    start = max(turn_starts(messages), default=0)
    return (*map(without_native, messages[:start]), *messages[start:])
