"""What the provider can do with a message, and the things that it says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agents.providers.offline.examples import Ability
from agents.providers.offline.matcher import Match


@dataclass(frozen=True)
class Call:
    ability: Ability
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    """Markdown, calls or both. A question keeps what its answer will complete."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    open_read: Call | None = None
    open_write: Match | None = None


def escape(text: str) -> str:
    """Text on one line, which Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|~&#!]|^[-+=]|(?<=^\d)[.)])", r"\\\1", " ".join(text.split()))


def described(match: Match) -> str:
    values = ", ".join(
        f"{match.ability.parameters[name].label}: {value}"
        for name, value in match.arguments.items()
    )
    return escape(f"{match.ability.label} ({values})" if values else match.ability.label)


def suggestion(ability: Ability) -> str:
    return f"“{escape(ability.shown)}”"


def what_i_can_do(abilities: Sequence[Ability]) -> str:
    lines = [f"- {escape(each.summary)} Try {suggestion(each)}" for each in abilities]
    memory = "Tell me something, and I can quote it when you ask about it later."
    return "\n\n".join(["Here is what I can do:", "\n".join(lines), memory] if lines else [memory])
