"""Quotes a memory, or one passage of it, for a prompt."""

from memory.index.features import ROLES
from memory.models import Layer, Memory
from memory.text.hygiene import scrub_text
from memory.text.passages import TextSpan
from tenants.scope import Scope

QUOTE_LENGTH = 800  # Where no passage is named.
DATE_TOKENS = len("[2026-01-01] ") / 4  # A list gives each day once.


def dated_text(scope: Scope, memory: Memory, span: TextSpan | None = None) -> str:
    """With its day and any named speaker. It is the same each time, so replays match."""
    if memory.layer == Layer.PROCEDURAL:
        return scrub_text(memory.content)  # Whole, since half of its steps would mislead.
    day = memory.occurred_at.astimezone(scope.tenant.zone).date()
    return f"[{day}] {_speaker(memory)}{scrub_text(excerpt(memory.content, span))}"


def excerpt(text: str, span: TextSpan | None) -> str:
    """An ellipsis marks each end at which there is more."""
    start, end = span or (0, QUOTE_LENGTH)
    return f"{'… ' * (start > 0)}{text[start:end].strip()}{' …' * (end < len(text))}"


def quote_tokens(memory: Memory, span: TextSpan | None) -> float:
    """With its date. An estimate for any model, at four bytes a token."""
    return DATE_TOKENS + len(f"- {_speaker(memory)}{excerpt(memory.content, span)}\n".encode()) / 4


def _speaker(memory: Memory) -> str:
    return "" if memory.speaker.lower() in ("", *ROLES) else f"{memory.speaker}: "
