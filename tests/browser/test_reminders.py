import pytest
from django.utils import timezone
from playwright.sync_api import expect

from memory.reminders import Reminder
from memory.store.writes import write_memory

pytestmark = pytest.mark.system

WORDS = "Ring the <b>dairy</b>"


def test_a_reminder_arrives_live_through_beat_and_a_worker_that_restarted(
    stack, chat, page, member
):
    stack.kill("background", "beat")
    write_memory(member.scope, Reminder(WORDS, due_at=timezone.now()))
    stack.start()
    expect(page.locator("#reminder-toasts")).to_contain_text(WORDS)
    expect(page.locator("#unread")).to_have_text("1")

    page.get_by_role("link", name=WORDS).click()
    received = page.get_by_role("region", name="Received").get_by_role("listitem")
    expect(received).to_contain_text([WORDS])
    write_memory(member.scope, Reminder("Cash up", due_at=timezone.now()))
    expect(received).to_contain_text(["Cash up", WORDS])
    expect(page.locator("#unread")).to_have_text("2")

    page.get_by_role("button", name="Mark all as read").click()
    expect(page.get_by_role("button", name="Mark unread")).to_have_count(2)
    expect(page.locator("#unread")).to_be_hidden()
