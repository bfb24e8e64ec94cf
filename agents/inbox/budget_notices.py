"""Tells a tenant's admins, in their inboxes and by email, that its budget is refusing turns."""

from django.utils import timezone

from agents.gateway.ledger import REFUSING, budget_warnings
from memory.reminders import Reminder
from memory.store.writes import Writing
from tenants.jobs import Lease, clear_due
from tenants.models import Membership, Role
from tenants.people import person_of_member
from tenants.scope import scoped


def notify_admins(lease: Lease) -> None:
    """As a reminder that is due now, for each of them."""
    scope = lease.scope
    if REFUSING not in (warnings := budget_warnings(scope)):
        return
    text = " ".join([*warnings, "The limits are under Settings, Usage."])
    members = Membership.objects.filter(tenant=scope.tenant_id, user__is_active=True)
    with scoped(scope):
        admins = list(map(person_of_member, members.exclude(role=Role.MEMBER)))
    drafts = [Reminder(text, due_at=timezone.now(), person_id=each.pk) for each in admins]
    writing = Writing(scope, drafts, None)
    with scoped(scope):
        writing.save()
        lease.verify()
        clear_due(kind=lease.kind, target=lease.target)
