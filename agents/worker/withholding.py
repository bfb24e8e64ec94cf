"""Keeps what was forgotten or edited away out of the history that a model is shown.

The log is not changed, so people still see the transcript. Which turns hold such a thing was
decided when it was forgotten, and is read here from the state of their episodes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, Subquery

from agents.capabilities.memory.episodes import episode_id
from agents.kernel import events as e
from agents.kernel.messages import AssistantMessage
from agents.kernel.state import State
from agents.models import Run, Status
from memory.models import Hidden, Kind, Memory
from memory.store.deletion import PRECAUTION
from memory.store.episodes import ASSISTANT, USER
from memory.text.claims import keywords
from tenants.models import AuditEntry
from tenants.scope import Scope

WITHHELD = "(Withheld: this has since been forgotten or corrected.)"


@dataclass
class Withholding:
    """What to withhold from one run's history.

    Attributes:
        turns: When each earlier run of the conversation began, in order.
        forgotten: By run and speaker, when what they said was forgotten.
        answered: The runs whose answers memory holds, and so has compared with what was forgotten.
        exposed: The runs whose answers were made with something forgotten in their prompt.
    """

    current: Run
    turns: dict[UUID, datetime]
    answered: set[UUID]
    exposed: set[UUID]
    forgotten: dict[tuple[UUID, str], datetime] = field(default_factory=dict)

    @classmethod
    def load(cls, scope: Scope, run: Run) -> Self:
        """One statement, and another if an episode is missing."""
        episodes = Memory.objects.filter(run_id=OuterRef("pk"), kind=Kind.EPISODE)
        said, answer = episodes.filter(speaker=USER), episodes.filter(speaker=ASSISTANT)
        hidden, precaution = Q(hidden=Hidden.FORGOTTEN), Q(metadata__has_key=PRECAUTION)
        rows = (
            run.conversation.runs.exclude(pk=run.pk)
            .order_by("created_at")
            .annotate(
                has_message=Exists(said),
                has_answer=Exists(answer),
                is_exposed=Exists(answer.filter(hidden)),
                message_at=Subquery(said.filter(hidden).values("updated_at")[:1]),
                answer_at=Subquery(answer.filter(hidden, ~precaution).values("updated_at")[:1]),
            )
        )
        self = cls(
            run,
            turns={row.pk: row.created_at for row in rows},
            answered={row.pk for row in rows if row.has_answer},
            exposed={row.pk for row in rows if row.is_exposed},
        )
        missing = {}
        for row in rows:
            unanswered = row.status == Status.COMPLETED and not row.has_answer
            for speaker, at, is_missing in (
                (USER, row.message_at, not row.has_message),
                (ASSISTANT, row.answer_at, unanswered),
            ):
                if at:
                    self.forgotten[row.pk, speaker] = at
                elif is_missing and row.attempt:  # A turn that a client copied in has no episodes.
                    missing[str(episode_id(row.pk, speaker))] = row.pk, speaker
        # Only the audit log tells an episode that was deleted from one that was never stored.
        deletions = AuditEntry.objects.filter(tenant=scope.tenant_id, action="memory.deleted")
        for target, at in deletions.filter(target__in=missing).values_list("target", "at"):
            self.forgotten[missing[target]] = at
        return self

    def shown(self, run: Run, events: Sequence[e.Event]) -> list[e.Event]:
        """A run's events, with a placeholder for whatever the model may not see again."""
        events = [self._without_summary(run, event) for event in events]
        if run is self.current:
            return _without_request(events)
        if (run.pk, USER) in self.forgotten:
            cuts = [x for x in events if isinstance(x, e.CompactionEvent)]
            return [e.UserMessageEvent(text=WITHHELD), *cuts, _answer(WITHHELD)]
        opening = [x for x in events if isinstance(x, _BEFORE_THE_MODEL)]
        if (run.pk, ASSISTANT) in self.forgotten:
            return [*opening, _answer(WITHHELD)]
        if run.attempt and (run.pk in self.exposed or self._saw_forgotten(run)):
            # Only its answer's text is known to be free of it, and not its thinking or its calls.
            text = State(events).result().text if run.pk in self.answered else ""
            return [*opening, _answer(text or WITHHELD)]
        return events

    def _saw_forgotten(self, run: Run, *, skipping: int = 0) -> bool:
        """Whether a turn before this one, but for the latest few, was forgotten after it began."""
        if not self.forgotten:
            return False
        earlier = [pk for pk, began in self.turns.items() if began < run.created_at]
        seen = set(earlier[: max(len(earlier) - skipping, 0)])
        return any(pk in seen and at >= run.created_at for (pk, _), at in self.forgotten.items())

    def _without_summary(self, run: Run, event: e.Event) -> e.Event:
        if not isinstance(event, e.CompactionEvent):
            return event
        # Where a client has left a branch, the latest turns are not the ones that were kept.
        tainted = self._saw_forgotten(run, skipping=0 if run.follows else event.kept_turns)
        return event.model_copy(update={"summary": ""}) if tainted else event


_BEFORE_THE_MODEL = (e.UserMessageEvent, e.CompactionEvent, e.ContextEvent)


def has_forgotten(event: object) -> bool:
    return (
        isinstance(event, e.ToolResultEvent) and event.tool_name == "forget" and not event.is_error
    )


def _answer(text: str) -> e.Event:
    message = AssistantMessage(text=text)
    return e.MessageEndEvent(message_id="", stop_reason=message.stop_reason, message=message)


def _without_request(events: list[e.Event]) -> list[e.Event]:
    """A turn that has just forgotten something no longer needs the words that asked for it.

    A message that asks for more is left, since the model has yet to answer it.
    """
    if not any(map(has_forgotten, events)) or (state := State(events)).open_calls:
        return events
    about = " ".join(str(x.arguments.get("about")) for x in state.uses if x.name == "forget")
    if len(keywords(state.text) - keywords(about)) > 1:
        return events
    return [_without_words(event) for event in events]


def _without_words(event: e.Event) -> e.Event:
    match event:
        case e.UserMessageEvent():
            return event.model_copy(update={"text": WITHHELD})
        case e.MessageEndEvent(message=message) if message.tool_calls:
            calls = tuple(
                call.model_copy(update={"arguments": {"about": WITHHELD}})
                if call.name == "forget"
                else call
                for call in message.tool_calls
            )
            silent = message.model_copy(update={"text": "", "tool_calls": calls})
            return event.model_copy(update={"message": silent})
    return event
