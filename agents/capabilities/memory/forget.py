"""The tool `forget`: finds what a person means, previews it for approval, and deletes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from agents.capabilities.memory.episodes import TurnRecord, hide_episodes
from agents.kernel.errors import ToolError
from agents.kernel.pauses import Change, Preview
from agents.kernel.tools import Tool, ToolOutput, tool
from agents.tool_errors import as_tool_errors
from memory.extraction.findings import covers
from memory.models import Kind, Layer, Memory
from memory.prompt_text import prompt_text
from memory.recall.search import recall
from memory.store import deletion
from memory.store.episodes import ASSISTANT
from memory.store.queries import valid_at, visible
from tenants.audit import lock_tenant
from tenants.models import AuditEntry
from tenants.scope import scoped

FORGETTABLE_LAYERS = (Layer.SEMANTIC, Layer.EPISODIC, Layer.WORKING, Layer.PROSPECTIVE)
MAX_PAST_FACTS = 2000  # The latest that a request to forget is compared with.

_FORGET_EXAMPLES = [
    "Forget that {about...:we close early on Wednesdays}",
    "forget [what I said|what I told you|everything] about {about...}",
]


@dataclass(frozen=True)
class ForgetTool:
    record: TurnRecord

    def as_tool(self) -> Tool:
        return tool(effect="database", examples=_FORGET_EXAMPLES, approval=self.preview)(
            self.forget
        )

    def forget(
        self, about: str, to_delete: Sequence[UUID] = (), to_hide: Sequence[UUID] = ()
    ) -> ToolOutput:
        """Forget something. The tool itself shows what would go, and asks for approval.

        Args:
            about: What to forget, in the words of the memory if you know them.
            to_delete: Leave it out. The approval fills it.
            to_hide: Leave it out. The approval fills it.
        """
        scope = self.record.scope
        with as_tool_errors():
            lock_tenant(scope)
            left = visible(scope).filter(pk__in=to_delete).values_list("pk", flat=True)
            deletion.forget(scope, memory_ids=list(left))
            hide_episodes(scope, ids=to_hide)
        return ToolOutput("It is forgotten. Do not repeat it.", display="I have forgotten that.")

    def preview(
        self, about: str, to_delete: Sequence[UUID] = (), to_hide: Sequence[UUID] = ()
    ) -> Preview:
        scope = self.record.scope
        with as_tool_errors():
            deleted, hidden = self._dry_run_forget(self._find_matches(about))
        answers = sum(memory.speaker == ASSISTANT for memory in hidden)
        hidden = [memory for memory in hidden if memory.speaker != ASSISTANT]
        changes = [
            Change(label=_display_name(memory), before=prompt_text(scope, memory), after=fate)
            for memories, fate in ((deleted, "Deleted"), (hidden, "Never recalled"))
            for memory in memories
        ]
        summary = f"Forget {len(changes)} {'memory' if len(changes) == 1 else 'memories'}"
        if answers:
            echoes = f"{answers} that may repeat it"
            changes.append(Change(label="Answers", before=echoes, after="Never recalled"))
        return Preview(
            summary=summary,
            changes=tuple(changes),
            arguments={
                "about": about,
                "to_delete": [str(memory.pk) for memory in deleted],
                "to_hide": [str(memory.pk) for memory in hidden],
            },
        )

    def _find_matches(self, about: str) -> list[Memory]:
        """What has the words that were asked about, or else the one nearest memory."""
        scope, embedder = self.record.scope, self.record.embedder
        results = recall(
            scope, about, limit=30, layers=FORGETTABLE_LAYERS, relevant_only=True, embedder=embedder
        )
        found = [
            each.memory
            for each in results
            if each.memory.pk != self.record.said_id and each.memory.speaker != ASSISTANT
        ]
        # Recall leaves out a superseded fact, yet a question about the past still finds it.
        past = visible(scope).filter(kind=Kind.FACT).exclude(valid_at()).order_by("-updated_at")
        with scoped(scope):
            known = dict.fromkeys([*found, *past[:MAX_PAST_FACTS]])
        matches = [each for each in known if covers(each.content, about)] or found[:1]
        if not matches:
            raise ToolError("I remember nothing like that, so there is nothing to forget.")
        facts = [each for each in matches if each.kind == Kind.FACT]
        with scoped(scope):
            # Forgetting a fact hides its episodes. Deleting one would take its other facts too.
            told = set(visible(scope).filter(uses__memory__in=facts, kind=Kind.EPISODE))
        return [each for each in matches if each not in told]

    def _dry_run_forget(self, named: list[Memory]) -> tuple[list[Memory], list[Memory]]:
        """What forgetting these would delete and hide, found by a dry run that is rolled back."""
        scope = self.record.scope
        entries = AuditEntry.objects.filter(tenant=scope.tenant_id).order_by("sequence")
        with scoped(scope):
            lock_tenant(scope)
            start = entries.values_list("sequence", flat=True).last() or 0
            with transaction.atomic():
                deletion.forget(scope, memory_ids=[memory.pk for memory in named])
                done = list(entries.filter(sequence__gt=start).values_list("action", "target"))
                transaction.set_rollback(True)

            def affected(action: str) -> list[Memory]:
                ids = [target for each, target in done if each == action]
                own = visible(scope).filter(pk__in=ids).exclude(pk__in=self.record.ids)
                return list(own.order_by("-layer", "-kind", "occurred_at"))

            return affected("memory.deleted"), affected("memory.hidden")


def _display_name(memory: Memory) -> str:
    if memory.kind == Kind.EPISODE:
        return "An answer" if memory.speaker == ASSISTANT else "A message"
    return f"Shared {memory.kind}" if memory.person_id is None else memory.kind.capitalize()
