"""The memory tools: `remember`, `forget` and `set_reminder`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents.capabilities.memory.episodes import TurnRecord, hide_episodes
from agents.kernel.errors import ToolError
from agents.kernel.pauses import Change, Preview
from agents.kernel.tools import Tool, ToolOutput, tool
from agents.tool_errors import as_tool_errors
from memory.extraction.findings import stems
from memory.extraction.writer import label_of, may_share
from memory.models import Kind, Layer, Memory
from memory.prompt_text import prompt_text
from memory.recall.search import recall
from memory.reminders import Reminder
from memory.store import deletion
from memory.store.episodes import ASSISTANT
from memory.store.facts import Fact
from memory.store.queries import find_memory, valid_at, visible
from memory.store.writes import write_memory
from memory.text.citations import cite
from tenants.audit import lock_tenant
from tenants.models import AuditEntry
from tenants.scope import scoped
from tenants.timezones import zone_of

Repeat = Literal["hourly", "daily", "weekdays", "weekly", "monthly", "yearly"]
FORGETTABLE_LAYERS = (Layer.SEMANTIC, Layer.EPISODIC, Layer.WORKING, Layer.PROSPECTIVE)
MIN_WORD_OVERLAP = 0.75  # The share of a text's words that another must have, to be about it.
MAX_PAST_FACTS = 2000  # The latest that a request to forget is compared with.

_REMEMBER_EXAMPLES = [
    "Remember that {fact...:we close early on Wednesdays}",
    "(do not forget|keep in mind|bear in mind) that {fact...}",
]
_FORGET_EXAMPLES = [
    "Forget that {about...:we close early on Wednesdays}",
    "forget [what I said|what I told you|everything] about {about...}",
]
_REMIND_EXAMPLES = [
    "Remind me {due_at:tomorrow at 9am} to {task...:call Sam}",
    "remind me {due_at} (that|about) {task...}",
    "remind me to {task...} [{due_at}]",
    "remind me (that|about) {task...} {due_at}",
    "remind me {due_at}",
    "{due_at} remind me (to|that|about) {task...}",
    "set reminder [for] {due_at} to {task...}",
]


@dataclass(frozen=True)
class MemoryTools:
    record: TurnRecord
    shared_labels: Collection[str] = ()

    def all(self) -> list[Tool]:
        return [
            tool(effect="database", examples=_REMEMBER_EXAMPLES)(self.remember),
            tool(effect="database", examples=_FORGET_EXAMPLES, approval=self.preview)(self.forget),
            tool(effect="database", examples=_REMIND_EXAMPLES)(self.set_reminder),
        ]

    def remember(self, fact: str, fact_label: str = "") -> ToolOutput:
        """Keep a fact for later conversations. Call it only when the person asks you to.

        Args:
            fact: One sentence that stands alone, close to the person's own words.
            fact_label: One of the labels that you were given, if one fits.
        """
        scope, label = self.record.scope, label_of(fact_label)
        with as_tool_errors():
            message = find_memory(scope, self.record.said_id)
            # "Forget X and remember Y" is out of recall by now, and can be no source.
            said, sources = message.content, [] if message.hidden else [message.pk]
            # Text in a tool's result or in a memory must not be able to write for the whole team.
            shared = label in self.shared_labels and _covers(said, fact)
            shared = shared and may_share(scope, fact, said=said)
            draft = Fact(fact, label=label, importance=7, shared=shared, sources=sources)
            memory = write_memory(scope, draft, embedder=self.record.embedder).memory
        whom = " for everyone here" if shared else ""
        return ToolOutput(
            f"Kept{whom}: {cite(memory.pk, prompt_text(scope, memory))}",
            display=f"I will remember that{whom}.",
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

    def set_reminder(self, task: str, due_at: datetime, repeat: Repeat | None = None) -> ToolOutput:
        """Set a reminder. If the time is unclear, ask, and do not guess.

        Args:
            task: What to remind the person of.
            due_at: When it first fires. With no offset, it is in the person's time zone.
        """
        scope = self.record.scope
        zone = zone_of(scope, scope.person_id)
        due = due_at if due_at.tzinfo else due_at.replace(tzinfo=zone)
        if due < timezone.now() and not repeat:
            raise ToolError("That time has passed. When should I remind you?")
        with as_tool_errors():
            draft = Reminder(task, due_at=due, repeat=repeat or "")
            memory = write_memory(scope, draft, embedder=self.record.embedder).memory
        first = (memory.schedule.next_due_at or due).astimezone(zone)
        when = f"on {first:%A} {first.day} {first:%B %Y at %H:%M} ({zone})"
        when += f", and then {'on ' * (repeat == 'weekdays')}{repeat}" if repeat else ""
        return ToolOutput(
            f"It fires {when}: {cite(memory.pk, prompt_text(scope, memory))}",
            display=f"I will remind you {when}.",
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
        matches = [each for each in known if _covers(each.content, about)] or found[:1]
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


def _covers(text: str, words: str) -> bool:
    wanted = stems(words)
    return bool(wanted) and len(wanted & stems(text)) >= MIN_WORD_OVERLAP * len(wanted)


def _display_name(memory: Memory) -> str:
    if memory.kind == Kind.EPISODE:
        return "An answer" if memory.speaker == ASSISTANT else "A message"
    return f"Shared {memory.kind}" if memory.person_id is None else memory.kind.capitalize()
