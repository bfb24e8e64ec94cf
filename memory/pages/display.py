"""Presents a memory in plain words, and renders pages in the reader's time zone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from markdown_it import MarkdownIt

from memory.models import Hidden, Kind, Layer, Memory, Origin
from memory.store.episodes import ASSISTANT
from memory.text.hygiene import scrub_text
from tenants.pages.access import MemberRequest
from tenants.timezones import zone_of

# In the order of the list: what is known, and last what was merely said.
LAYERS: dict[str, str] = {
    Layer.SEMANTIC: "Facts",
    Layer.PROCEDURAL: "Skills",
    Layer.PROSPECTIVE: "Reminders",
    Layer.WORKING: "Notes",
    Layer.EPISODIC: "Conversations",
}
NOUNS: dict[str, str] = {Kind.EPISODE: "message", Kind.ENTITY: "name"}
ORIGINS: dict[str, str] = {
    Origin.STATED: "Added directly",
    Origin.EDITED: "Edited by hand",
    Origin.EXTRACTED: "Learned from a conversation",
    Origin.DERIVED: "Worked out from other memories",
}
HIDDEN: dict[str, str] = {
    Hidden.FORGOTTEN: "No longer recalled",
    Hidden.ARCHIVED: "Archived",
    Hidden.INACTIVE: "Not in use",
}
ENDED: dict[str, str] = {Kind.FACT: "No longer true", Kind.NOTE: "Expired"}
MAX_HEADLINE = 2000
_MARKDOWN = MarkdownIt("js-default")


@dataclass(frozen=True)
class MemoryDisplay:
    """A memory as templates show it."""

    memory: Memory
    why: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return scrub_text(self.memory.content)

    @property
    def is_answer(self) -> bool:
        """The assistant said it, so it is Markdown."""
        return self.memory.speaker == ASSISTANT

    @property
    def headline(self) -> str:
        """A skill without its steps, and an answer without its tables."""
        if self.is_answer:
            return _without_markdown(self.text[:MAX_HEADLINE])
        return self.text.partition("\n")[0] if self.memory.kind == Kind.SKILL else self.text

    @property
    def is_message(self) -> bool:
        return self.memory.kind == Kind.EPISODE

    @property
    def noun(self) -> str:
        return NOUNS.get(self.memory.kind, self.memory.kind)

    @property
    def label(self) -> str:
        return humanize_code(self.memory.label)

    @property
    def origin(self) -> str:
        return ORIGINS[self.memory.origin]

    @property
    def speaker(self) -> str:
        user = "you" if self.memory.person_id else "a person"
        names = {"user": user, "assistant": "the assistant"}
        return names.get(self.memory.speaker, self.memory.speaker)

    @property
    def corrected(self) -> bool:
        """Another version took over the whole of its period."""
        return self.memory.valid_to == self.memory.occurred_at

    @property
    def state(self) -> str:
        """Why it is not recalled today, or nothing."""
        memory, now = self.memory, timezone.now()
        if memory.hidden:
            return HIDDEN[memory.hidden]
        if self.corrected:
            return "Corrected"
        if memory.valid_to and memory.valid_to <= now:
            return ENDED.get(memory.kind, "Out of date")
        return "Not true yet" if memory.kind == Kind.FACT and memory.occurred_at > now else ""


def _without_markdown(answer: str) -> str:
    """Its prose on one line, or its tables' cells if it has nothing else."""
    prose, cells = list[str](), list[str]()
    in_table = False
    for token in _MARKDOWN.parse(answer):
        in_table = token.type == "table_open" or (in_table and token.type != "table_close")
        parts = token.children or [token]
        words = "".join(" " if part.type.endswith("break") else part.content for part in parts)
        (cells if in_table else prose).append(words)
    return " ".join(" ".join(prose).split()) or " · ".join(filter(None, cells)) or answer


def for_display(memories: Iterable[Memory]) -> list[MemoryDisplay]:
    return [MemoryDisplay(memory) for memory in memories]


def humanize_code(code: str) -> str:
    """DELIVERS_ON as "delivers on". What a person spelt in their own way stays so."""
    return code.replace("_", " ").lower() if code.isupper() else code


def render_page(
    request: MemberRequest, page: str, context: dict[str, Any], *, status: int = 200
) -> HttpResponse:
    scope = request.tenant_scope
    with timezone.override(zone_of(scope, scope.person_id)):
        return render(request, f"memory/{page}.html", context, status=status)
