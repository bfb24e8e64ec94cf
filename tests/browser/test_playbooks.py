import threading
from contextlib import contextmanager

import pytest
from django.db import connection, transaction
from playwright.sync_api import expect

from agents.models import Performance, PerformanceStep
from agents.playbooks.recordings import replay_performance
from store_copilot.demo.shop import seed_demo_shop
from store_copilot.stock.reorder import reorder_list
from tenants.scope import scoped
from tests.admin.operator import HOSTILE
from tests.agents.playbooks.stage import Stage
from tests.store_copilot.shop import sell
from tests.support.model_server import Reply
from tests.support.waiting import wait_until

pytestmark = pytest.mark.system


@pytest.fixture
def tenant(make_tenant):
    return make_tenant()


@contextmanager
def step_held(scope, performance, position):
    """Takes a place in the recording without committing, so the worker that wants it must wait."""
    taken, release = threading.Event(), threading.Event()

    def hold():
        with scoped(scope):
            fields = {"performance": performance, "position": position, "resolution": {}}
            PerformanceStep.objects.create(tenant_id=scope.tenant_id, **fields)
            taken.set()
            release.wait()
            transaction.set_rollback(True)

    holder = threading.Thread(target=hold)
    holder.start()
    try:
        assert taken.wait(60)
        yield
    finally:
        release.set()
        holder.join()


def a_step_waits(scope):
    with scoped(scope), connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND "
            "wait_event = 'transactionid' AND query LIKE 'INSERT INTO \"agents_performancestep%'"
        )
        return cursor.fetchone()


def start(page, name):
    page.get_by_role("link", name="Playbooks").click()
    page.get_by_role("form", name=name).get_by_role("button", name="Start").click()
    expect(page.get_by_role("button", name="Go ahead")).to_be_visible()


def test_the_weekly_reorder_outlives_its_worker_and_records_each_beat_once(chat, stack, scope):
    seed_demo_shop(scope)
    wanted = {x.cover.item.name: f"{x.quantity:,}" for x in reorder_list(scope).lines}
    page, beats = chat.page, chat.page.locator(".beat")
    with stack.worker_with(SYMFONIC_MODEL="offline"):
        start(page, "Weekly reorder")
        expect(beats).to_have_count(5)
        expect(page.locator(".turn")).to_have_count(0)
        with scoped(scope):
            performance = Performance.objects.get()

        # The fit, the go-ahead and the first beat come before the second beat's step.
        with step_held(scope, performance, position=3):
            page.get_by_role("button", name="Go ahead").click()
            wait_until(lambda: a_step_waits(scope))
            expect(beats.nth(0).locator(".verdict")).to_contain_text("Done")
            expect(beats.nth(1).locator(".answer")).to_contain_text("Days left")
            expect(page.locator(".verdict")).to_have_count(1)
            stack.kill("turns")
        stack.start()
        page.get_by_role("button", name="Approve").click()
        expect(page.locator("#status")).to_have_text("Completed")

    expect(page.locator(".verdict .badge")).to_have_text(["Done"] * 5)
    expect(page.locator(".tool")).to_have_count(5)
    assert reorder_list(scope).lines == []
    listed = beats.nth(3).locator(".answer tbody tr").all()
    rows = [x.locator("td").all_inner_texts() for x in listed]
    assert len(rows) == len(wanted) > 0
    assert {name: order for name, order, *_ in rows} == wanted
    with scoped(scope):
        performance.refresh_from_db()
        runs = performance.runs.exclude(beat=None).order_by("beat")
        assert [(x.beat, x.attempt) for x in runs][:4] == [(0, 1), (1, 2), (2, 1), (3, 1)]
        steps = performance.steps.filter(resolution__kind="perform-beat").order_by("position")
        assert [step.run for step in steps] == list(runs)
    assert replay_performance(performance)["same_end"]


def test_a_beat_streams_into_its_place_and_can_be_stopped(chat, stack, scope):
    Stage(scope).approved(HOSTILE, "Think.", "Tell.", description=HOSTILE)
    stack.model.script(
        Reply(HOSTILE), Reply("It goes well. So far it is quite unfinished", hold=threading.Event())
    )
    page = chat.page
    start(page, "Routine")

    page.get_by_role("button", name="Go ahead").click()
    expect(page.locator(".beat").nth(1).locator(".answer")).to_have_text("It goes well.")
    expect(page.locator(".answer").first).to_have_text(HOSTILE)
    page.get_by_role("button", name="Stop").click()

    expect(page.locator("#status")).to_have_text("Cancelled")
    expect(page.locator(".beat").last).to_contain_text("Not reached")
    expect(page.locator("main img")).to_have_count(0)


def test_a_chart_stays_drawn_and_a_figure_shows_its_source(chat, stack, scope):
    sell(scope, "2025-03-03 09:00,1,TEA,Green Tea,6,2.00")
    Stage(scope).approved("Chart it.", "Tell.")
    march, later = {"start": "2025-03-01", "end": "2025-03-31"}, threading.Event()
    stack.model.script(
        Reply(calls=[("sales_chart", march)]), Reply("It took £12.00."), Reply("So.", hold=later)
    )
    page = chat.page
    start(page, "Routine")
    page.get_by_role("button", name="Go ahead").click()
    expect(page.locator(".verdict")).to_have_count(1)
    expect(page.locator("drawn-chart svg")).to_be_visible()

    later.set()

    expect(page.locator("#status")).to_have_text("Completed")
    assert page.locator("drawn-chart svg").is_visible()
    page.get_by_role("link", name="£12.00").click()
    expect(page.locator(".tool").first).to_have_attribute("open", "")


def test_a_problem_leads_through_questions_to_the_go_gate(chat):
    page = chat.page
    page.get_by_role("link", name="Playbooks").click()
    form = page.get_by_role("form", name="Something else")
    form.get_by_label("The question").fill("Why are sales down?")
    form.get_by_role("button").click()

    page.get_by_role("button", name="Yes").click()
    expect(page.get_by_text("What is the period?")).to_be_visible()
    page.get_by_label("Your answer").fill("last week")
    page.get_by_role("button", name="Answer").click()
    expect(page.locator(".directive").first).to_contain_text("for last week")
    page.get_by_role("button", name="Not now").click()

    expect(page.get_by_text("It was not given the go-ahead.")).to_be_visible()
