import re

import pytest
from playwright.sync_api import expect

from agents.runs import transitions
from memory.store.facts import Fact
from memory.store.writes import write_memory
from tenants.members import add_member
from tenants.timezones import zone_of
from tests.agents.pages.members import pausing
from tests.browser.axe import faults_on
from tests.support.model_server import Reply


def test_a_conversation_is_searched_for_and_renamed(chat, member, page):
    for words in ("Who brings the milk?", "Who brings the bread?"):
        member.past_run(words)
    page.reload()
    page.get_by_role("searchbox").fill("milk")
    listed = page.locator("#conversations a")
    expect(listed).to_have_count(1)
    chat.button("Rename “Who brings the milk?”").click()
    page.get_by_label("The conversation’s name").fill("Crème")
    page.keyboard.press("Enter")
    expect(listed).to_contain_text("Crème")
    chat.button("Rename “Crème”").click()
    expect(chat.button("Save the name")).to_be_visible()
    assert faults_on(page) == []


def test_a_draft_survives_a_reload_and_a_failed_answer_is_retried(chat, member, page, stack):
    chat.open(member.past_run("Say hello", [], lambda run: transitions.fail(run, "x", "It broke.")))
    chat.box.fill("Half a thought")
    page.reload()
    expect(chat.box).to_have_value("Half a thought")
    stack.model.script(Reply("Hello at last."))
    chat.button("Try again").click()
    expect(chat.turns.last).to_contain_text("Hello at last.")
    expect(chat.button("Try again")).to_have_count(0)


def test_typing_under_an_approval_card_does_not_decline_it_unasked(chat, member, page, stack):
    chat.open(member.past_run("Do it", pausing("approval", "Add 24"), transitions.pause))
    chat.send("yes")
    expect(chat.refusal).to_contain_text("a request is waiting")
    expect(chat.button("Approve")).to_be_visible()
    stack.model.script(Reply("Never mind, then."))
    chat.box.press("Enter")
    expect(chat.turns.first).to_contain_text("Declined")
    expect(chat.turns.last).to_contain_text("Never mind, then.")


@pytest.mark.system
def test_each_tab_stays_in_its_workspace(chat, member, page, stack, make_tenant):
    other = make_tenant(name="Second shop")
    add_member(tenant=other, user=member.membership.user, role="owner")
    write_memory(member.scope, Fact("The first shop sells quinces"))
    page.goto(f"{stack.url}/memory")
    tab = page.context.new_page()
    tab.goto(stack.url)
    tab.get_by_title("Switch workspace").click()
    tab.get_by_role("button", name="Second shop").click()
    expect(tab).to_have_url(re.compile(other.slug))
    page.reload()
    page.get_by_role("link", name="The first shop sells quinces").first.click()
    expect(page.get_by_role("main")).to_contain_text("Seen by")
    expect(page).to_have_url(re.compile(member.membership.tenant.slug))


@pytest.mark.system
def test_a_phone_is_offered_its_time_zone_and_lists_many_conversations(browser, stack, member):
    for number in range(12):
        member.past_run(f"Topic {number}")
    phone = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone, timezone_id="Asia/Tokyo") as context:
        context.add_cookies([{"name": "sessionid", "value": member.session_key, "url": stack.url}])
        page = context.new_page()
        page.goto(stack.url)
        page.get_by_role("button", name="Use this device’s").click()
        expect(page.get_by_text("Your time zone is saved")).to_be_visible()
        assert zone_of(member.scope, member.scope.person_id).key == "Asia/Tokyo"
        page.get_by_role("button", name="Menu").click()
        expect(page.get_by_role("link", name="Topic 7")).to_be_in_viewport(ratio=1)
