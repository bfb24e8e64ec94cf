import pytest
from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.turns import writes


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="team")


def test_a_childs_work_is_nested_and_its_card_is_approved_there(chat, stack, tenant):
    stack.model.script(
        Reply(calls=[("run_agent", {"name": "clerk", "task": "Write it down."})]),
        Reply(calls=[("guarded_write", {"amount": 24})]),
        Reply("It is written."),
        Reply("The clerk saw to it."),
    )
    turn = chat.ask("Have it written", until="paused")
    chat.page.reload()
    work = turn.get_by_role("region", name="Work of clerk")
    work.get_by_role("button", name="Approve").click()
    expect(turn).to_contain_text("The clerk saw to it.")
    expect(work).to_contain_text("It is written.")
    expect(turn.locator(".badge")).to_have_text(["Done", "Done", "Approved"])
    assert writes(tenant) == 1
    chat.page.goto(f"{stack.url}/admin/agents/run/{turn.get_attribute('data-run')}/")
    expect(chat.page.locator(".depth-1")).to_contain_text(["clerk: Tool: guarded_write"])
