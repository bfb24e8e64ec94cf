"""The queue of customers' writes, on which staff decide.

The turn that asks goes on to its end. A decision is a run of its own in the same conversation,
whose log begins with the call and its resolution. So it happens once, like any resumed pause.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from agents.capabilities.staff_approval import Outcome, requests_in
from agents.kernel import events as e
from agents.kernel import reply_events
from agents.kernel.messages import AssistantMessage, ToolCall
from agents.kernel.pauses import Pause, Resolution
from agents.models import ACTIVE, Approval, Run, Status
from agents.runs import transitions
from agents.runs.conversations import find_conversation
from memory.text.hygiene import scrub_text
from tenants.audit import audit
from tenants.broadcast import publish_on_commit
from tenants.db import first_or_not_found
from tenants.errors import Conflict, Forbidden, NotFound
from tenants.jobs import Lease, clear_due, limit_lock_wait, set_due
from tenants.keys import maker_of
from tenants.models import Role
from tenants.scope import Scope, scoped
from tenants.text import clean_text, storable

JOB_KIND = "approval"
MAX_NOTE_LENGTH = 2000
BUSY_DELAY = timedelta(seconds=1)  # While the customer's next turn is under way.
_OPENING = "(Staff's decision on an earlier request. The person did not write this.)"


def approvals_of(scope: Scope) -> QuerySet[Approval]:
    """All of the tenant's, for any of its staff."""
    if scope.is_customer:
        raise Forbidden("Only staff decide on a customer's request.")
    rows = Approval.objects.filter(tenant=scope.tenant_id)
    return rows.select_related("run__conversation__person")


def waiting_approvals(scope: Scope) -> QuerySet[Approval]:
    rows = approvals_of(scope).filter(status=Approval.Status.WAITING)
    return rows.filter(expires_at__gt=timezone.now()).order_by("created_at")


def find_approval(scope: Scope, approval_id: UUID) -> Approval:
    with scoped(scope):
        rows = approvals_of(scope).filter(pk=approval_id)
        return first_or_not_found(rows, "There is no such approval.")


def waiting_requests(scope: Scope) -> list[Pause]:
    """Those of the scope's own person."""
    rows = waiting_approvals(Scope(scope.tenant_id))
    with scoped(scope):
        return [each.pause for each in rows.filter(run__conversation__person=scope.person_id)]


def approvals_group(tenant_id: UUID) -> str:
    return f"approvals.{tenant_id}"


def queue_approvals(run: Run, events: Sequence[e.Event]) -> None:
    """Call it in the transaction that logs these events of a locked run."""
    for approval_id, request in requests_in(events).items():
        scope = Scope(run.tenant_id, run.conversation.person_id)
        until = timezone.now() + timedelta(seconds=settings.SYMFONIC_PAUSE_SECONDS)
        run.approvals.create(
            id=approval_id,
            tenant_id=run.tenant_id,
            request=storable(request.model_dump(mode="json")),
            expires_at=until,
        )
        set_due(scope, kind=JOB_KIND, target=approval_id, at=until)
        audit(scope, "approval.requested", approval_id)
        _notify_staff(scope)


def decide_approval(scope: Scope, *, approval_id: UUID, approved: bool, note: str = "") -> Approval:
    """Once. An admin key that names nobody decides as the member who made it, if one did."""
    if note.strip():
        note = scrub_text(clean_text(note, name="note", limit=MAX_NOTE_LENGTH))
    with scoped(scope):
        approval = _lock(scope, approval_id)
        if approval.status == Approval.Status.WAITING and approval.expires_at > timezone.now():
            if not scope.person_id and (maker := maker_of(scope.key_id)):
                scope = replace(scope, person_id=maker.pk)
            approval.note, approval.decider_id = note.strip(), scope.person_id
            status = Approval.Status.APPROVED if approved else Approval.Status.DECLINED
            has_started = _close(scope, approval, status)
            if has_started:
                clear_due(kind=JOB_KIND, target=approval.pk)
            else:
                set_due(scope, kind=JOB_KIND, target=approval.pk)
            return approval
    if approval.status in (Approval.Status.WAITING, Approval.Status.EXPIRED):
        raise Conflict("This request has expired.", code="pause_expired")
    raise Conflict(f"This request was already {approval.status}.", code="pause_used")


def settle_approval(lease: Lease) -> None:
    """Expire a request, or start the run of a decision that found its conversation busy."""
    with suppress(NotFound), scoped(scope := lease.scope):
        limit_lock_wait()
        approval = _lock(scope, lease.target)
        lease.verify()
        if approval.status != Approval.Status.WAITING:
            has_started = _start_outcome(scope, approval)
        elif (left := approval.expires_at - timezone.now()) > timedelta(0):
            lease.postpone(left)
            return
        else:
            has_started = _close(scope, approval, Approval.Status.EXPIRED)
        if not has_started:
            lease.postpone(BUSY_DELAY)


def outcome_of(run: Run) -> Outcome:
    """The capability that speaks for staff in a decision's run."""
    approval = find_approval(Scope(run.tenant_id), run.pk)
    return Outcome(approval.pause, status=approval.status, note=approval.note)


def _lock(scope: Scope, approval_id: UUID) -> Approval:
    """With its conversation's active run, which must be locked before the tenant is."""
    conversation_id = find_approval(scope, approval_id).run.conversation_id
    conversation = find_conversation(Scope(scope.tenant_id), conversation_id, lock=True)
    list(conversation.runs.filter(status__in=ACTIVE).select_for_update(no_key=True))
    return find_approval(scope, approval_id)


def _close(scope: Scope, approval: Approval, status: Approval.Status) -> bool:
    approval.status, approval.decided_at = status, timezone.now()
    approval.save()
    has_started = _start_outcome(scope, approval)
    audit(scope, f"approval.{status}", approval.pk, tool=approval.pause.tool_name[:64])
    _notify_staff(scope)
    return has_started


def _start_outcome(scope: Scope, approval: Approval) -> bool:
    """False while a turn is under way. One that only waits for the customer's reply is ended."""
    conversation = approval.run.conversation
    if conversation.runs.filter(pk=approval.pk).exists():
        return True
    if active := conversation.runs.filter(status__in=ACTIVE).first():
        if active.status != Status.PAUSED:
            return False
        transitions.cancel(active)
    conversation.updated_at = timezone.now()
    conversation.save(update_fields=["updated_at"])
    run = conversation.runs.create(
        id=approval.pk, tenant_id=scope.tenant_id, role=Role.CUSTOMER, is_decision=True
    )
    transitions.queue(run, _opening_events(approval))
    return True


def _opening_events(approval: Approval) -> list[e.Event]:
    # A provider refuses a history in which two calls share an id.
    request = approval.pause.model_copy(update={"tool_call_id": f"call_{approval.pk.hex[:24]}"})
    call = ToolCall(id=request.tool_call_id, name=request.tool_name, arguments=request.arguments)
    calling = AssistantMessage(tool_calls=(call,), stop_reason="tool_use")
    start = reply_events.starting("staff")
    resolution = Resolution.model_validate({"outcome": str(approval.status)})
    return [
        e.UserMessageEvent(text=_OPENING),
        e.ContextEvent(),
        start,
        *reply_events.end_events(start, calling, None),
        e.PauseEvent(pause=request),
        e.ResumeEvent(tool_call_id=call.id, resolution=resolution),
    ]


def _notify_staff(scope: Scope) -> None:
    publish_on_commit(approvals_group(scope.tenant_id), {"type": "inbox.changed"})
