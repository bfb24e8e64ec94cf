"""The tools that write memories: `remember` and `set_reminder`."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.utils import timezone

from agents.capabilities.memory.episodes import TurnRecord
from agents.capabilities.memory.forget import ForgetTool
from agents.kernel.errors import ToolError
from agents.kernel.tools import Tool, ToolOutput, tool
from agents.tool_errors import as_tool_errors
from memory.extraction.extractor import related_facts
from memory.extraction.findings import covers
from memory.extraction.supersession import Conflict, assess
from memory.extraction.writer import label_of, may_share, write_fact
from memory.prompt_text import prompt_text
from memory.reminders import Reminder
from memory.store.facts import Fact
from memory.store.queries import find_memory
from memory.store.writes import write_memory
from memory.text.citations import cite
from tenants.timezones import zone_of

Repeat = Literal["hourly", "daily", "weekdays", "weekly", "monthly", "yearly"]

_REMEMBER_EXAMPLES = [
    "Remember that {fact...:we close early on Wednesdays}",
    "(do not forget|keep in mind|bear in mind) that {fact...}",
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
            ForgetTool(self.record).as_tool(),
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
            shared = label in self.shared_labels and covers(said, fact)
            shared = shared and may_share(scope, fact, said=said)
            draft = Fact(fact, label=label, importance=7, shared=shared, sources=sources)
            # No model may be called in this transaction. Extraction settles the unclear cases.
            older = [
                known
                for known in related_facts(scope, fact, timezone.now(), self.record.embedder)
                if assess(known, fact, said=said) is Conflict.CERTAIN
            ]
            memory = write_fact(scope, draft, replacing=older, embedder=self.record.embedder)
        whom = " for everyone here" if shared else ""
        return ToolOutput(
            f"Kept{whom}: {cite(memory.pk, prompt_text(scope, memory))}",
            display=f"I will remember that{whom}.",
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
