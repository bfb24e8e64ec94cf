"""Keeps what was forgotten or edited away out of the history that a model is shown.

The log is not changed, so people still see the transcript. Which turns hold such a thing was
decided when it was forgotten, and is read here from the state of their episodes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product
from typing import Any, Self
from uuid import UUID

from django.db.models import QuerySet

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
from tenants.prepared import prepared
from tenants.scope import Scope

WITHHELD = "(Withheld: this has since been forgotten or corrected.)"


@dataclass
class Withholding:
    """What to withhold from one run's history.

    Attributes:
        turns: When each earlier run of the conversation began.
        forgotten: By run and speaker, when what they said was forgotten.
        answers: The runs whose answers are known to hold nothing forgotten, and for each whether
            its prompt did.
    """

    current: Run
    turns: dict[UUID, datetime]
    answers: dict[UUID, bool] = field(default_factory=dict)
    forgotten: dict[tuple[UUID, str], datetime] = field(default_factory=dict)

    @classmethod
    def load(cls, scope: Scope, run: Run, earlier: Sequence[Run]) -> Self:
        """One statement, and another if an episode is missing."""
        rows = _episodes(scope, str(run.conversation_id)) if earlier else []
        stored = {row.pk: row for row in rows}
        self, missing = cls(run, {each.pk: each.created_at for each in earlier}), {}
        # A turn that a client copied in was never attempted, and has no episodes.
        for each, speaker in product((x for x in earlier if x.attempt), (USER, ASSISTANT)):
            episode = stored.get(pk := episode_id(each.pk, speaker))
            if episode is None:
                if speaker == USER or each.status == Status.COMPLETED:
                    missing[str(pk)] = each.pk, speaker
            elif episode.hidden == Hidden.FORGOTTEN and PRECAUTION not in episode.metadata:
                self.forgotten[each.pk, speaker] = episode.updated_at
            elif speaker == ASSISTANT:
                self.answers[each.pk] = episode.hidden == Hidden.FORGOTTEN
        # Only the audit log tells an episode that was deleted from one that was never stored.
        if missing:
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
        if run.attempt and (self.answers.get(run.pk) or self._saw_forgotten(run)):
            # Only its answer's text is known to be free of it, and not its thinking or its calls.
            text = State(events).result().text if run.pk in self.answers else ""
            return [*opening, _answer(text or WITHHELD)]
        return events

    def _saw_forgotten(self, run: Run, *, but: int = 0) -> bool:
        """Whether a turn before this one, but for the latest few, was forgotten after it began."""
        if not self.forgotten:
            return False
        earlier = sorted((at, pk) for pk, at in self.turns.items() if at < run.created_at)
        seen = {pk for _, pk in earlier[: max(len(earlier) - but, 0)]}
        return any(pk in seen and at >= run.created_at for (pk, _), at in self.forgotten.items())

    def _without_summary(self, run: Run, event: e.Event) -> e.Event:
        if isinstance(event, e.CompactionEvent) and self._saw_forgotten(run, but=event.kept_turns):
            return event.model_copy(update={"summary": ""})
        return event


@prepared
def _episodes(scope: Scope, thread: str) -> QuerySet[Memory, Any]:
    said = Memory.objects.filter(tenant=scope.tenant_id, thread=thread, kind=Kind.EPISODE)
    return said.exclude(thread="").values_list("pk", "hidden", "updated_at", "metadata", named=True)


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
