"""A reminder starts the playbook that its metadata names."""

from collections.abc import Mapping
from datetime import datetime

from django.urls import reverse
from pydantic import BaseModel, StrictBool, ValidationError

from agents.kernel.signatures import faults
from agents.models import Playbook, Status
from agents.playbooks.control import advance_to_gate, initial_state, start_performance
from agents.playbooks.library import find_playbook
from agents.playbooks.recordings import performances_of
from memory.models import Memory
from memory.reminders import Reminder
from memory.store.writes import write_memory
from tenants.errors import Conflict, Invalid, Refusal
from tenants.people import acting_as, is_former_member
from tenants.scope import Scope, scoped


class ScheduledStart(BaseModel):
    """The metadata of a reminder that starts a playbook."""

    playbook: str
    problem: str = ""
    context: dict[str, str] = {}
    go: StrictBool = False


def schedule_playbook(
    scope: Scope,
    *,
    playbook: Playbook,
    problem: str,
    context: Mapping[str, str],
    go: bool,
    due_at: datetime,
    repeat: str,
) -> Memory:
    """A reminder of the scope's person. It starts the version that is in use when it fires."""
    start = initial_state(playbook, problem, context)
    if go:
        advance_to_gate(start)
    name = playbook.pattern.name
    stored = ScheduledStart(
        playbook=name, problem=start.problem, context=dict(start.context), go=go
    )
    draft = Reminder(
        f"Playbook: {name}", due_at=due_at, repeat=repeat, metadata=stored.model_dump()
    )
    return write_memory(scope, draft).memory


def start_from_reminder(scope: Scope, reminder: Memory) -> tuple[str, str]:
    """What came of it and the path of its result, for the inbox.

    A refusal must not hold back the reminder.
    """
    if "playbook" not in reminder.metadata:
        return "", ""
    try:
        stored = ScheduledStart.model_validate(reminder.metadata)
        with scoped(scope):
            owner = _owner_scope(scope, reminder)
            playbook = find_playbook(owner, stored.playbook)
            earlier = performances_of(owner).filter(playbook__slug=playbook.slug)
            if earlier.filter(status=Status.RUNNING).exists():
                raise Conflict("It is still under way from last time.")
            given = stored.model_dump(exclude={"playbook"})
            started = start_performance(owner, playbook=playbook, **given)
    except ValidationError as error:
        wrong = f"The reminder's metadata is wrong: {faults(error)}"
        return f"The playbook was not started. {wrong}", ""
    except Refusal as refusal:
        return f"The playbook was not started. {refusal}", ""
    told = "The playbook has started." if stored.go else "The playbook waits for your go-ahead."
    return told, reverse("performance", args=[started.pk])


def _owner_scope(scope: Scope, reminder: Memory) -> Scope:
    """With the role that they have now."""
    if reminder.person is None:
        raise Invalid("A playbook runs for one person, and this reminder is everyone's.")
    if is_former_member(reminder.person):
        raise Invalid("Its person is no longer a member.")
    return acting_as(Scope(scope.tenant_id), reminder.person)
