from email import message_from_bytes, policy
from smtplib import SMTPServerDisconnected

import pytest
from django.core.mail.backends.locmem import EmailBackend

from agents.inbox.emails import MAX_ATTEMPTS
from memory.reminders import fire_event
from memory.store.deletion import forget
from tenants.members import member_scope, remove_member
from tests.agents.inbox.reminding import by_three_workers, received, remind
from tests.support.jobs import perform_due


class BrokenBackend(EmailBackend):
    def send_messages(self, messages):
        raise SMTPServerDisconnected


@pytest.fixture(autouse=True)
def _mail_is_set_up(settings, owner, clock):
    settings.EMAIL_URL = "memorymail://"
    owner.user.email = "owner@shop.example"
    owner.user.save()


def send_due_emails():
    perform_due("reminder_email")


def fire(scope, **fields):
    reminder = remind(scope, on_event="van", **fields)
    fire_event(scope, name="van")
    return reminder


def test_each_member_with_an_address_gets_one_email(scope, tenant, make_member, mailoutbox):
    make_member(tenant)
    fire(scope, content="Milk & <eggs>", shared=True)
    by_three_workers(send_due_emails)
    [email] = mailoutbox
    assert (email.to, email.subject) == (["owner@shop.example"], "Reminder: Milk & <eggs>")
    assert email.body.startswith("Milk & <eggs>\n")
    assert "Friday 1 January 2055 at 00:00 (Europe/London)" in email.body


def test_nothing_is_sent_unless_the_operator_set_it_up(scope, settings, mailoutbox):
    settings.EMAIL_URL = ""
    fire(scope)
    send_due_emails()
    assert (len(received(scope)), mailoutbox) == (1, [])


@pytest.mark.parametrize(
    "content",
    ["a\r\nBcc: b@shop.example", "a\u2028b\x0bc\x85d", "=?utf-8?q?a=0ABcc:_b?=", "牛乳" * 2000],
    ids=["line ends", "other breaks", "encoded word", "long"],
)
def test_a_reminder_s_words_never_break_a_header(scope, mailoutbox, content):
    fire(scope, content=content)
    send_due_emails()
    parsed = message_from_bytes(mailoutbox[0].message().as_bytes(), policy=policy.default)
    assert (parsed["Bcc"], parsed.defects) == (None, [])
    assert parsed["Subject"].isprintable()
    assert parsed["Subject"].strip() == mailoutbox[0].subject


def test_a_mail_failure_loses_no_delivery_and_is_retried(scope, settings, clock, mailoutbox):
    working, settings.EMAIL_BACKEND = settings.EMAIL_BACKEND, f"{__name__}.BrokenBackend"
    fire(scope)
    send_due_emails()
    settings.EMAIL_BACKEND = working
    send_due_emails()
    assert (received(scope)[0].emailed_at, mailoutbox) == (None, [])
    for moment in ("01-01 00:02", "01-02 00:00"):
        clock(moment)
        send_due_emails()
    assert len(mailoutbox) == 1
    assert received(scope)[0].emailed_at.minute == 2


def test_attempts_come_to_an_end(scope, settings, clock):
    settings.EMAIL_BACKEND = f"{__name__}.BrokenBackend"
    fire(scope)
    for day in range(1, MAX_ATTEMPTS + 3):
        clock(f"01-{day:02} 00:00")
        send_due_emails()
    assert received(scope)[0].email_attempts == MAX_ATTEMPTS


def test_nothing_is_sent_once_forgotten_or_to_one_who_left(scope, tenant, make_member, mailoutbox):
    leaver = make_member(tenant)
    leaver.user.email = "leaver@shop.example"
    leaver.user.save()
    fire(member_scope(leaver.user_id, tenant.id))
    remove_member(membership=leaver)
    forget(scope, memory_ids=[fire(scope).pk])
    send_due_emails()
    assert mailoutbox == []
