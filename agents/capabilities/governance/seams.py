"""`Seams`: an application's hooks on tool calls, which are route, rewrite, steer and result."""

import logging
from collections.abc import Collection, Sequence
from typing import Any

from agents.capabilities.governance.credentials import redact, redact_result
from agents.capabilities.governance.decisions import TOOLS_ROUTED, Stage, log_decision
from agents.kernel.events import ResumeEvent, ToolResultEvent
from agents.kernel.messages import ToolCall, ToolMessage
from agents.kernel.phases import Capability, Rewrite, Skip, Turn

logger = logging.getLogger(__name__)

NOT_CHECKED = "The call was not made, because a check on it failed."
WITHHELD = "The result is withheld, because a check on it failed. The call may have had its effect."


class Seams:
    """Override the ones you need. None means no change. One that raises fails closed."""

    def route(self, turn: Turn, tools: Sequence[str]) -> Collection[str] | None:
        """Which of these tools to offer. It is asked once a turn."""
        return None

    def rewrite(self, turn: Turn, call: ToolCall) -> dict[str, Any] | None:
        """The arguments to call with."""
        return None

    def steer(self, turn: Turn, call: ToolCall) -> Skip | None:
        """Whether to leave out the call, as it stands after every rewrite."""
        return None

    def result(self, turn: Turn, call: ToolCall, result: ToolMessage) -> str | None:
        """What the model, and people, get in place of this result."""
        return None


def seams_overriding(seams: Sequence[Seams], stage: Stage) -> list[Seams]:
    return [each for each in seams if getattr(type(each), stage) is not getattr(Seams, stage)]


def log_seam_failure(turn: Turn, stage: Stage, seam: Seams, **details: str) -> None:
    logger.exception("%s.%s failed", type(seam).__name__, stage)
    reason = "It raised an error. The server's log has the details."
    log_decision(turn, stage, "failed", by=type(seam).__name__, reason=reason, **details)


class SeamRunner(Capability):
    """Runs the rewrite, steer and result seams, and refuses a tool that routing withheld."""

    def __init__(self, seams: Sequence[Seams]) -> None:
        for each in seams:
            if not isinstance(each, Seams):
                raise TypeError(f"{each!r} is not an instance of Seams.")
        self.seams = seams

    def pre_tool(self, turn: Turn, call: ToolCall) -> Rewrite | Skip | None:
        if any(call.name in routed["withheld"] for routed in turn.reported(TOOLS_ROUTED)):
            log_decision(turn, "route", "refused", tool=call.name, reason="It was not offered.")
            return Skip(f"{call.name} is not offered on this turn, so it was not called.")
        # What a person approved runs exactly as they saw it.
        rewritten = call if _is_resumed(turn) else self._rewrite(turn, call)
        if isinstance(rewritten, Skip):
            return rewritten
        changed = Rewrite(rewritten.arguments) if rewritten != call else None
        return self._steer(turn, rewritten) or changed

    def post_tool(self, turn: Turn, call: ToolCall, result: ToolMessage) -> ToolMessage:
        for seam in seams_overriding(self.seams, "result"):
            try:
                content = seam.result(turn, call, result)
                if content is not None and content != result.content:
                    # The display and chart would still show what was taken out.
                    fields = result.model_dump(exclude={"content", "display", "chart"})
                    result = redact_result(turn, ToolMessage(content=content, **fields))
                    log_decision(turn, "result", "changed", tool=call.name, by=type(seam).__name__)
            except Exception:
                log_seam_failure(turn, "result", seam, tool=call.name)
                return ToolMessage.error(call, WITHHELD)
        return result

    def _rewrite(self, turn: Turn, call: ToolCall) -> ToolCall | Skip:
        for seam in seams_overriding(self.seams, "rewrite"):
            try:
                # A copy, or a change in place would alter the conversation too.
                arguments = seam.rewrite(turn, call.model_copy(deep=True))
                if arguments is None or arguments == call.arguments:
                    continue
                if redact(arguments) != arguments:
                    raise ValueError("A rewrite added a credential. Pass it as Given[...].")
                call = ToolCall(id=call.id, name=call.name, arguments=arguments)
            except Exception:
                log_seam_failure(turn, "rewrite", seam, tool=call.name)
                return Skip(NOT_CHECKED)
            by = type(seam).__name__
            log_decision(turn, "rewrite", "changed", tool=call.name, by=by, arguments=arguments)
        return call

    def _steer(self, turn: Turn, call: ToolCall) -> Skip | None:
        guards = seams_overriding(self.seams, "steer")
        for seam in guards:
            try:
                if (skip := seam.steer(turn, call)) is None:
                    continue
                reason = redact(skip.reason)
            except Exception:
                log_seam_failure(turn, "steer", seam, tool=call.name)
                return Skip(NOT_CHECKED)
            log_decision(
                turn, "steer", "skipped", tool=call.name, by=type(seam).__name__, reason=reason
            )
            return skip
        if guards:
            log_decision(turn, "steer", "allowed", tool=call.name)
        return None


def _is_resumed(turn: Turn) -> bool:
    marks = [each for each in turn.events if isinstance(each, ResumeEvent | ToolResultEvent)]
    return bool(marks) and isinstance(marks[-1], ResumeEvent)
