from dataclasses import replace

import pytest

from memory.recall.search import recall
from memory.reminders import cancel_reminder, detail, fire_event
from memory.store.deletion import forget
from tenants import job_worker
from tenants.errors import Invalid, NotFound
from tenants.members import member_scope
from tenants.models import Job
from tenants.people import get_or_create_person
from tenants.scope import Scope
from tenants.timezones import set_zone
from tests.agents.inbox.reminding import by_three_workers, received, remind, times
from tests.support.jobs import fire_due_reminders

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def colleague(tenant, make_member):
    return member_scope(make_member(tenant).user_id, tenant.id)


def recalled(scope):
    return [result.memory for result in recall(scope, "Order the milk")]


def test_a_reminder_fires_once_when_due_and_then_leaves_recall(scope, colleague, clock):
    reminder = remind(scope, "01-02 08:00")
    clock("01-02 07:59:59")
    fire_due_reminders()
    assert (times(scope), recalled(scope)) == ([], [reminder])
    clock("01-02 08:00:02")
    fire_due_reminders()
    fire_due_reminders()
    assert (times(scope), recalled(scope), times(colleague)) == (["01-02 08:00"], [], [])


@pytest.mark.parametrize(
    "in_utc",
    [
        ["03-27 08:00", "03-28 07:00", "03-29 07:00"],
        ["10-30 07:00", "10-31 08:00", "11-01 08:00"],
    ],
)
def test_eight_o_clock_comes_once_a_day_over_a_clock_change_with_many_workers(scope, clock, in_utc):
    remind(scope, f"{in_utc[0][:5]} 08:00", repeat="Daily")
    for moment in [f"{day[:5]} {hour:02}:00" for day in in_utc for hour in (6, 7, 8, 9)]:
        clock(moment)
        by_three_workers(fire_due_reminders)
    assert times(scope) == in_utc


def test_after_downtime_one_comes_late_and_the_next_on_time(scope, clock):
    remind(scope, "01-02 08:00", repeat="daily")
    for moment in ("01-05 13:00", "01-05 13:01", "01-06 08:00"):
        clock(moment)
        fire_due_reminders()
    assert times(scope) == ["01-05 08:00 late", "01-06 08:00"]


def test_a_firing_that_fails_halfway_is_made_again_whole(scope, clock, monkeypatch):
    def fail(scope, delivery):
        raise OSError

    remind(scope, "01-02 08:00")
    clock("01-02 08:00")
    with monkeypatch.context() as patch:
        patch.setattr("agents.inbox.deliveries.queue_email", fail)  # Once the delivery is saved.
        job_worker.work("timers")
    assert times(scope) == []
    clock("01-02 08:01")
    fire_due_reminders()
    assert times(scope) == ["01-02 08:00"]


def test_a_repeat_begun_in_the_past_waits_for_its_next_time_and_ends_with_its_rule(scope, clock):
    clock("01-02 12:00")
    remind(scope, "01-01 08:00", repeat="FREQ=DAILY;COUNT=3")
    for moment in ("01-02 12:00", "01-03 08:00", "01-04 08:00"):
        clock(moment)
        fire_due_reminders()
    assert (times(scope), recalled(scope)) == (["01-03 08:00"], [])


def test_a_time_is_in_the_reminder_s_zone_or_the_person_s_or_the_tenant_s(scope):
    def hour(**fields):
        return detail(remind(scope, "07-01 08:00", **fields))["next_due_at"].hour

    assert hour() == 7
    set_zone(scope, name="america/new york")
    assert (hour(), hour(timezone="Asia/Tokyo")) == (12, 23)


def test_forgetting_stops_a_reminder_and_takes_its_deliveries(scope, clock):
    reminder = remind(scope, "01-02 08:00", repeat="daily")
    clock("01-02 08:00")
    fire_due_reminders()
    assert len(received(scope)) == 1
    forget(scope, memory_ids=[reminder.pk])
    clock("01-03 08:00")
    fire_due_reminders()
    assert received(scope) == []
    assert not Job.objects.filter(target=reminder.pk).exists()


def test_only_its_person_can_cancel_a_reminder(scope, colleague, clock):
    reminder = remind(colleague, "01-02 08:00", on_event="delivery")
    with pytest.raises(NotFound):
        cancel_reminder(scope, memory_id=reminder.pk)
    for _ in range(2):
        assert cancel_reminder(colleague, memory_id=reminder.pk).schedule.status == "cancelled"
    clock("01-02 08:00")
    fire_due_reminders()
    fire_event(colleague, name="delivery")
    assert (times(colleague), recalled(colleague)) == ([], [])


def test_a_shared_reminder_goes_to_every_member(scope, colleague, clock):
    remind(scope, "01-02 08:00", shared=True)
    clock("01-02 08:00")
    fire_due_reminders()
    assert times(scope) == times(colleague) == times(Scope(scope.tenant_id)) == ["01-02 08:00"]


def test_an_event_fires_those_that_wait_for_it(scope, colleague, make_tenant, clock):
    once = remind(scope, "01-02 08:00", on_event="Van.Arrived")
    always = remind(scope, on_event="van.arrived", repeat="always")
    theirs = remind(colleague, on_event="van.arrived")
    assert fire_event(Scope(make_tenant().id), name="van.arrived") == []
    assert fire_event(scope, name="van.left") == []
    assert set(fire_event(scope, name=" VAN.arrived")) == {once, always}
    assert set(fire_event(Scope(scope.tenant_id), name="van.arrived")) == {always, theirs}
    clock("01-02 08:00")
    fire_due_reminders()
    assert (len(received(scope)), len(received(colleague))) == (3, 1)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs due_at"),
        ({"repeat": "always"}, "on_event"),
        ({"repeat": "daily", "timezone": "../Mars"}, "not a time zone"),
        ({"repeat": "FREQ=DAILY;UNTIL=20200101"}, "no time left"),
        ({"on_event": "x" * 101}, "limit is 100"),
    ],
)
def test_a_reminder_that_could_not_fire_is_refused(scope, fields, cause):
    with pytest.raises(Invalid, match=cause):
        remind(scope, **fields)


def test_a_program_fires_an_event_and_reads_a_person_s_inbox(scope, local_api):
    def post(route, **body):
        return local_api.post(f"/api/v1/{route}", body, "application/json")

    def inbox(query):
        return local_api.get(f"/api/v1/inbox?{query}").json()["results"]

    ana = replace(scope, person_id=get_or_create_person(scope, "ana").pk)
    remind(ana, on_event="van")
    assert post("events", name="van", user_id="ben").json()["fired"] == 0
    assert post("events", name="van", user_id="ana").json()["reminders"][0]["status"] == "done"
    assert post("events", name=" ").status_code == 400
    [delivery] = inbox("user_id=ana&unread=true")
    assert (delivery["content"], delivery["event"]) == ("Order the milk", "van")
    assert inbox("user_id=ben") == inbox("") == []
    assert post("inbox/read", user_id="ben", ids=[delivery["id"]]).json()["marked"] == 0
    assert post("inbox/read", user_id="ana").json() == {"marked": 1, "unread": 0}
    assert inbox("user_id=ana&unread=true") == []
    waiting = remind(ana, on_event="van")
    assert post(f"reminders/{waiting.pk}/cancel").json()["status"] == "cancelled"


@pytest.mark.parametrize(
    ("due_at", "in_utc"),
    [("2055-07-01T08:00:00", "06-30T23:00"), ("2055-07-01T08:00:00+01:00", "07-01T07:00")],
)
def test_a_time_sent_to_the_api_with_no_offset_is_in_the_reminder_s_zone(local_api, due_at, in_utc):
    body = {"content": "Milk", "due_at": due_at, "repeat": "daily", "timezone": "Asia/Tokyo"}
    reminder = local_api.post("/api/v1/memories/prospective", body, "application/json").json()
    assert reminder["next_due_at"] == f"2055-{in_utc}:00Z"
