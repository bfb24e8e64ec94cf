"""Summaries written by consolidation, and the model call that words them."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel

from memory.consolidation.model_calls import ask_model, require_grounded, validate_reply
from memory.consolidation.phase import Context
from memory.models import Kind, Layer, Memory
from memory.store.facts import fingerprint
from memory.store.writes import Draft
from tenants.scope import Scope


@dataclass(frozen=True, kw_only=True)
class Summary(Draft):
    occurred_at: datetime

    layer, kind = Layer.SEMANTIC, Kind.SUMMARY

    def build(self, scope: Scope) -> Memory:
        row = super().build(scope)
        row.occurred_at = self.occurred_at
        row.fingerprint = fingerprint(row, row.content, of="summary")
        return row


class Gist(BaseModel):
    summary: str


def summarise(context: Context, lines: list[str]) -> str:
    """Ask the model for a summary. The lines must have one owner."""
    task = "Summarise these lines in at most 80 words, in their language. Add nothing to them."
    summary = validate_reply(ask_model(context, task, lines, Gist).summary)
    return require_grounded(summary, " ".join(lines))
