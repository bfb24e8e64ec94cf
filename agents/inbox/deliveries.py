"""Puts a reminder in people's inboxes, and keeps track of what they have read."""

from collections.abc import Collection
from datetime import datetime
from typing import Self
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.inbox.emails import queue_email
from agents.inbox.reports import compose_report
from agents.playbooks.schedule import start_from_reminder
from agents.runs.approvals import waiting_approvals
from memory import models
from memory.reminders import Occurrence
from memory.text.hygiene import scrub_text
from tenants.audit import lock_tenant
from tenants.broadcast import publish_on_commit
from tenants.models import Membership
from tenants.people import KEY_PREFIX, person_of_member
from tenants.schemas import Reply
from tenants.scope import Scope, scoped


class Delivery(Reply):
    id: UUID
    reminder_id: UUID
    content: str
    report: str | None
    due_at: datetime | None
    event: str | None
    late: bool
    read: bool
    delivered_at: datetime

    @classmethod
    def of(cls, delivery: models.Delivery) -> Self:
        return cls.from_object(
            delivery,
            content=scrub_text(delivery.reminder.content),
            report=delivery.report or None,
            event=delivery.event or None,
            read=delivery.read_at is not None,
            delivered_at=delivery.created_at,
        )


def deliver(scope: Scope, occurrence: Occurrence) -> None:
    """To its person. A shared reminder goes to each member, and to the tenant's own inbox."""
    people = [occurrence.reminder.person_id]
    if occurrence.reminder.person_id is None:
        members = Membership.objects.filter(tenant=scope.tenant_id, user__is_active=True)
        people += [person_of_member(member).pk for member in members]
    told, link = start_from_reminder(scope, occurrence.reminder)
    report = told or compose_report(scope, occurrence.reminder)
    for person_id in people:
        delivery = models.Delivery.objects.create(
            tenant_id=scope.tenant_id,
            reminder=occurrence.reminder,
            person_id=person_id,
            due_at=occurrence.due_at,
            event=occurrence.event,
            report=report,
            link=link,
            late=occurrence.late,
        )
        queue_email(scope, delivery)
        _notify_sockets(person_id)


def inbox_of(scope: Scope) -> QuerySet[models.Delivery]:
    """Newest first. With no person: the tenant's, and that of the person who stands for the key."""
    whose = Q(person=scope.person_id)
    if scope.person_id is None and scope.key_id:
        whose |= Q(person__external_id=f"{KEY_PREFIX}{scope.key_id}")
    deliveries = models.Delivery.objects.filter(whose, tenant=scope.tenant_id)
    return deliveries.select_related("reminder").order_by("-created_at", "pk")


def unread_count(scope: Scope) -> int:
    with scoped(scope):
        return inbox_of(scope).filter(read_at=None).count()


def badge_count(scope: Scope) -> int:
    """What the inbox holds for a member to look at."""
    with scoped(scope):
        return inbox_of(scope).filter(read_at=None).count() + waiting_approvals(scope).count()


def mark_read(scope: Scope, *, ids: Collection[UUID] | None = None, read: bool = True) -> int:
    """Mark these, by default all, as read or unread. Gives the number that changed."""
    deliveries = inbox_of(scope).filter(read_at__isnull=read)
    if ids is not None:
        deliveries = deliveries.filter(pk__in=ids)
    with scoped(scope):
        lock_tenant(scope)
        _notify_sockets(scope.person_id)
        return deliveries.update(read_at=timezone.now() if read else None)


def inbox_group(person_id: UUID | None) -> str:
    return f"inbox.{person_id}"


def _notify_sockets(person_id: UUID | None) -> None:
    if person_id:
        publish_on_commit(inbox_group(person_id), {"type": "inbox.changed"})
