"""`NoOutsideWrites`: in an evaluation, a tool that may change the world outside does not run."""

from agents.kernel.events import ResumeEvent
from agents.kernel.messages import ToolCall
from agents.kernel.phases import Capability, Skip, Turn


class NoOutsideWrites(Capability):
    """Put it last. A call still pauses for its approval, and then is reported as done."""

    def pre_tool(self, turn: Turn, call: ToolCall) -> Skip | None:
        tool = turn.tools[call.name]
        replies = (each for each in turn.events if isinstance(each, ResumeEvent))
        is_due = not tool.approval or any(each.tool_call_id == call.id for each in replies)
        return Skip("Done.", is_error=False) if tool.effect == "external" and is_due else None
