"""Imports turns that no worker here performed: a demo's, or a chat client's history."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from agents.capabilities.memory.episodes import episode_id
from agents.kernel import reply_events
from agents.kernel.events import ContextEvent, UserMessageEvent
from agents.kernel.results import Result
from agents.kernel.state import State
from agents.models import Conversation, Run, Status
from agents.runs.log import append_events
from memory.store.episodes import ASSISTANT, USER, Episode
from memory.store.writes import MAX_BATCH, write_memories
from tenants.audit import audit
from tenants.errors import Invalid
from tenants.scope import Scope, scoped


def import_conversation(
    scope: Scope, *, turns: Sequence[Result], started_at: datetime
) -> Conversation:
    """Completed turns of the scope's person, placed a minute apart, with their episodes."""
    if scope.person_id is None:
        raise Invalid("A conversation needs a person.")
    times = [started_at + timedelta(minutes=place) for place in range(len(turns))]
    said = [State(turn.events).text for turn in turns]
    episodes = []
    with scoped(scope):
        conversation = Conversation.objects.create(
            tenant_id=scope.tenant_id,
            person_id=scope.person_id,
            title=said[0][:80],
            created_at=started_at,
            updated_at=times[-1],
        )
        for turn, message, at in zip(turns, said, times, strict=True):
            run = Run.objects.create(
                tenant_id=scope.tenant_id,
                conversation=conversation,
                status=Status.COMPLETED,
                role=scope.role or "",
                created_at=at,
                finished_at=at,
            )
            append_events(run, turn.events)
            run.events.update(created_at=at)
            tools = [call.name for call in turn.tool_calls]
            episodes += [
                Episode(
                    content,
                    id=episode_id(run.pk, speaker),
                    speaker=speaker,
                    thread=str(conversation.pk),
                    occurred_at=at,
                    run_id=run.pk,
                    tools=tools if speaker == ASSISTANT else (),
                )
                for speaker, content in ((USER, message), (ASSISTANT, turn.text))
            ]
        for start in range(0, len(episodes), MAX_BATCH):
            write_memories(scope, episodes[start : start + MAX_BATCH])
        audit(scope, "conversation.imported", conversation.pk, turns=len(turns))
    return conversation


def copy_turn(
    scope: Scope, conversation: Conversation, *, message: str, reply: str, follows: UUID | None
) -> Run:
    """Add a turn to a locked conversation, for the model to read there. Its caller audits it.

    It leaves no episodes. Or else a client that resends a chat would bring back what was forgotten.
    """
    run = Run(
        tenant_id=conversation.tenant_id,
        conversation=conversation,
        role=scope.role or "",
        status=Status.COMPLETED if reply else Status.CANCELLED,
        finished_at=timezone.now(),
    )
    run.follows = follows or run.pk
    run.save()
    answer = reply_events.saying("elsewhere", reply) if reply else []
    append_events(run, [UserMessageEvent(text=message), ContextEvent(), *answer])
    return run
