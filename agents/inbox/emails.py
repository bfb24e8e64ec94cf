"""Emails deliveries to members. Separate from firing, so a mail failure loses no reminder."""

import logging
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.text import Truncator

from memory.models import Delivery
from memory.text.hygiene import scrub_text
from tenants.audit import audit
from tenants.jobs import Lease, clear_due, set_due
from tenants.people import membership_of
from tenants.scope import Scope, scoped
from tenants.timezones import zone_of
from tenants.users import EMAIL_FIELD

logger = logging.getLogger(__name__)

JOB_KIND = "reminder_email"
MAX_ATTEMPTS = 10  # With waits that double from two minutes, the last is after 17 hours.


def queue_email(scope: Scope, delivery: Delivery) -> None:
    if _address(delivery):
        set_due(scope, kind=JOB_KIND, target=delivery.pk)


def send_email(lease: Lease) -> None:
    scope, rows = lease.scope, Delivery.objects.filter(pk=lease.target)
    with scoped(scope):
        delivery = rows.first()
        if delivery is None or not (address := _address(delivery)):
            return
        if delivery.email_attempts >= MAX_ATTEMPTS:
            audit(scope, "reminder.email_failed", delivery.reminder_id)
            return
        rows.update(email_attempts=(attempts := delivery.email_attempts + 1))
        message = _message(scope, delivery, address)
    try:
        message.send()
    except (OSError, ValueError) as error:
        # The error's own text may hold the address.
        logger.warning("Delivery %s was not emailed: %s", lease.target, type(error).__name__)
        with scoped(scope):
            lease.retry(timedelta(minutes=2**attempts))
        return
    with scoped(scope):
        rows.update(emailed_at=timezone.now())
        clear_due(kind=JOB_KIND, target=lease.target)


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
