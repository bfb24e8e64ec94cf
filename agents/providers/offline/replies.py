"""The provider's reply to a message, and the Markdown that its texts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agents.kernel.markdown import escape
from agents.providers.offline.examples import ParsedTool
from agents.providers.offline.matcher import Match


@dataclass(frozen=True)
class Call:
    tool: ParsedTool
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    """Markdown, calls or both. A question carries the call that its answer will complete."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    pending_read: Call | None = None
    pending_write: Match | None = None


def describe_match(match: Match) -> str:
    values = ", ".join(
        f"{match.tool.parameters[name].label}: {value}" for name, value in match.arguments.items()
    )
    return escape(f"{match.tool.label} ({values})" if values else match.tool.label)


def not_understood(words: str) -> Reply:
    return Reply(
        f"I did not understand “{escape(words)}”, so I have not answered. Try other words, or put "
        "a name in quotation marks."
    )


def suggestion(tool: ParsedTool) -> str:
    return f"“{escape(tool.first_example)}”"


def help_text(tools: Sequence[ParsedTool]) -> str:
    lines = [f"- {escape(each.summary)} Try {suggestion(each)}" for each in tools]
    memory = "Tell me something, and I can quote it when you ask about it later."
    return "\n\n".join(["Here is what I can do:", "\n".join(lines), memory] if lines else [memory])
