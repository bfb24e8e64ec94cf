"""`AskUser`: lets the model pause a turn to put one question to the person."""

from typing import Annotated

from pydantic import Field, StringConstraints

from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall
from agents.kernel.phases import Ask, Capability, Turn
from agents.kernel.tools import tool

__all__ = ["AskUser"]

Question = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Option = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]


@tool(effect="read")
def ask_user(question: Question, options: Annotated[list[Option], Field(max_length=8)] = []) -> str:  # noqa: B006
    """Ask the person a question that no other tool can answer. Never ask for approval."""
    raise ToolError("Nobody can be asked here. Go on without the answer.")


class AskUser(Capability):
    """The person's answer becomes the call's result. The tool's own body never gives one."""

    tools = (ask_user,)

    def pre_tool(self, turn: Turn, call: ToolCall) -> Ask | None:
        if call.name != ask_user.name:
            return None
        arguments = ask_user.bind(call)
        return Ask(arguments["question"], options=tuple(dict.fromkeys(arguments["options"])))
