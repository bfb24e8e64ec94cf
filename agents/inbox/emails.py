"""Emails deliveries to members. Separate from firing, so a mail failure loses no reminder."""

import logging
from datetime import timedelta
from smtplib import SMTPDataError, SMTPRecipientsRefused
from uuid import UUID

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.text import Truncator

from memory.models import Delivery
from memory.text.hygiene import scrub_text
from tenants.audit import audit, lock_tenant
from tenants.jobs import clear_due, is_due, overdue, set_due
from tenants.people import membership_of
from tenants.scope import Scope, scoped
from tenants.timezones import zone_of
from tenants.users import EMAIL_FIELD

logger = logging.getLogger(__name__)

DUE_KIND = "reminder_email"
MAX_ATTEMPTS = 10  # With waits that double from two minutes, the last is after 17 hours.


def queue_email(scope: Scope, delivery: Delivery) -> None:
    if _address(delivery):
        set_due(scope, kind=DUE_KIND, target=delivery.pk, at=timezone.now())


def send_due_emails() -> None:
    for scope, delivery_id in overdue(DUE_KIND):
        if (message := _claim(scope, delivery_id)) is None:
            continue
        try:
            message.send()
        except (OSError, ValueError) as error:
            # The error's own text may hold the address.
            logger.warning("Delivery %s was not emailed: %s", delivery_id, type(error).__name__)
            if isinstance(error, SMTPRecipientsRefused | SMTPDataError | ValueError):
                continue
            return  # The server is at fault, and each further try could hold this worker.
        with scoped(scope):
            lock_tenant(scope)
            Delivery.objects.filter(pk=delivery_id).update(emailed_at=timezone.now())
            clear_due(kind=DUE_KIND, target=delivery_id)


def _claim(scope: Scope, delivery_id: UUID) -> EmailMessage | None:
    """Set the next attempt before making this one, which also keeps other workers off it."""
    with scoped(scope):
        lock_tenant(scope)
        if not is_due(kind=DUE_KIND, target=delivery_id):
            return None
        clear_due(kind=DUE_KIND, target=delivery_id)
        delivery = Delivery.objects.filter(pk=delivery_id).first()
        if delivery is None or not (address := _address(delivery)):
            return None
        if delivery.email_attempts >= MAX_ATTEMPTS:
            audit(scope, "reminder.email_failed", delivery.reminder_id)
            return None
        delivery.email_attempts += 1
        delivery.save(update_fields=["email_attempts"])
        wait = timedelta(minutes=2**delivery.email_attempts)
        set_due(scope, kind=DUE_KIND, target=delivery_id, at=timezone.now() + wait)
        return _message(scope, delivery, address)


def _address(delivery: Delivery) -> str | None:
    if not settings.EMAIL_URL or delivery.person is None:
        return None
    member = membership_of(delivery.person)
    return getattr(member.user, EMAIL_FIELD) if member else None


def _message(scope: Scope, delivery: Delivery, address: str) -> EmailMessage:
    content, zone = scrub_text(delivery.reminder.content), zone_of(scope, delivery.person_id)
    context = {"content": content, "delivery": delivery, "tenant": scope.tenant, "zone": zone}
    with timezone.override(zone):
        body = render_to_string("inbox/email.txt", context)
    # "=?" would begin an encoded word, which a mail program decodes into anything at all.
    line = "".join(c if c.isprintable() else " " for c in content).replace("=?", "= ?")
    return EmailMessage(
        f"Reminder: {Truncator(' '.join(line.split())).chars(70)}",
        body,
        to=[address],
        # A worker may die after sending. This id identifies the repeat as a duplicate.
        headers={"Message-ID": f"<{delivery.pk}@symfonic>", "Auto-Submitted": "auto-generated"},
    )
