"""The tools that set, list and cancel reminders."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from django.utils import timezone

from agents.capabilities.memory.episodes import TurnRecord
from agents.kernel.errors import ToolError
from agents.kernel.markdown import escape
from agents.kernel.pauses import Preview
from agents.kernel.signatures import Unlisted
from agents.kernel.tools import Tool, ToolOutput, tool
from agents.tool_errors import as_tool_errors
from memory import reminders
from memory.models import Memory
from memory.prompt_text import prompt_text
from memory.reminders import Reminder
from memory.store.writes import write_memory
from memory.text.citations import cite
from memory.text.claims import keywords
from tenants.scope import scoped
from tenants.timezones import zone_of

# A small model fills in every argument, with the first value that it is offered.
Repeat = Literal["once", "hourly", "daily", "weekdays", "weekly", "monthly", "yearly"]

MAX_LISTED, MAX_SEARCHED = 20, 1000

_REMIND_EXAMPLES = [
    "Remind me {due_at:tomorrow at 9am} to {task...:call Sam}",
    "remind me {due_at} (that|about) {task...}",
    "remind me to {task...} [{due_at}]",
    "remind me (that|about) {task...} {due_at}",
    "remind me {due_at}",
    "{due_at} remind me (to|that|about) {task...}",
    "set reminder [for] {due_at} to {task...}",
]
_LIST_EXAMPLES = [
    "What reminders do I have?",
    "[show|show me|list|tell me|what are|check] [all] [upcoming] reminders",
    "(what|which) reminders (are|have i|have i got|did i|have we|do we have) [set|there|coming up]",
    "(do i have|have i got|are there|any) [any] reminders [set]",
]
_CANCEL = "(cancel|delete|remove|stop|drop|clear)"
_CANCEL_EXAMPLES = [
    "Cancel the reminder about {about...:the bread}",
    f"{_CANCEL} reminder (about|for|to|that|on) {{about...}}",
    f"{_CANCEL} {{about...}} reminder",
    "stop reminding me (about|to|that) {about...}",
]


@dataclass(frozen=True)
class ReminderTools:
    record: TurnRecord

    def all(self) -> list[Tool]:
        cancel = tool(effect="database", approval=self._preview, examples=_CANCEL_EXAMPLES)
        return [
            tool(effect="database", examples=_REMIND_EXAMPLES)(self.set_reminder),
            tool(effect="read", examples=_LIST_EXAMPLES)(self.list_reminders),
            cancel(self.cancel_reminder),
        ]

    def set_reminder(self, task: str, due_at: datetime, repeat: Repeat | None = None) -> ToolOutput:
        """Set a reminder, at the person's local time. If the time is unclear, ask.

        Args:
            repeat: once, unless they said "every".
        """
        scope = self.record.scope
        zone, repeat = zone_of(scope, scope.person_id), None if repeat == "once" else repeat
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

    def list_reminders(self) -> ToolOutput:
        """List the person's reminders."""
        if not (found := self._upcoming()):
            return ToolOutput("There are none.", display="You have no reminders.")
        lines = [self._describe(each) for each in found[:MAX_LISTED]]
        lines += ["There are more on the Memory page."] * (len(found) > MAX_LISTED)
        return ToolOutput("\n".join(lines), display="\n".join(f"- {escape(x)}" for x in lines))

    def cancel_reminder(self, about: str, reminder_id: Unlisted[UUID | None] = None) -> ToolOutput:
        """Cancel a reminder, by words from it."""
        with as_tool_errors():
            chosen = reminder_id or self._one(about).pk
            gone = reminders.cancel_reminder(self.record.scope, memory_id=chosen)
        return ToolOutput("It is cancelled.", display=f"I cancelled “{escape(gone.content)}”.")

    def _preview(self, about: str, reminder_id: UUID | None = None) -> Preview:
        found = self._one(about)
        arguments = {"about": about, "reminder_id": str(found.pk)}
        return Preview(summary=f"Cancel the reminder: {self._describe(found)}", arguments=arguments)

    def _one(self, about: str) -> Memory:
        every, wanted = self._upcoming(), set(keywords(about)) - set(keywords("reminder"))
        found = [each for each in every if wanted <= set(keywords(self._describe(each)))]
        if len(found) == 1:
            return found[0]
        lead = (
            "Several reminders fit. Name one more exactly:" if found else "No reminder fits that."
        )
        lines = [self._describe(each) for each in (found or every)[:MAX_LISTED]]
        display = "\n\n".join([lead, "\n".join(f"- {escape(line)}" for line in lines)]).strip()
        raise ToolError("\n".join([lead, *lines]), display=display)

    def _upcoming(self) -> list[Memory]:
        with scoped(self.record.scope):
            return list(reminders.upcoming(self.record.scope)[:MAX_SEARCHED])

    def _describe(self, reminder: Memory) -> str:
        schedule, scope = reminder.schedule, self.record.scope
        when = f"on the event {schedule.on_event}"
        if schedule.next_due_at:
            at = schedule.next_due_at.astimezone(zone_of(scope, scope.person_id))
            when = f"{at:%A} {at.day} {at:%B %Y at %H:%M}"
        repeats = f", repeating {schedule.repeat}" * bool(schedule.repeat)
        return f"{reminder.content[:300]} ({when}{repeats})"
