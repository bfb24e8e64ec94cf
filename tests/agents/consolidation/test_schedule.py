from datetime import UTC, datetime, time, timedelta
from uuid import uuid4

import pytest
import time_machine

from agents.worker.consolidation import prune_memory
from agents.worker.consolidation_schedule import NIGHT, plan_nights
from memory.models import Report
from memory.store.episodes import Episode
from memory.store.writes import write_memory
from tenants.models import Job, Tenant
from tenants.scope import Scope
from tests.memory.consolidation.states import rows
from tests.support.jobs import perform_due, perform_job, perform_now


@pytest.fixture
def beat(settings, monkeypatch, make_tenant):
    """Gives the times of a new tenant's runs, when beat ticks at these moments."""

    def tick(zone, at, moments):
        settings.SYMFONIC_NIGHTLY_AT = at
        scope = Scope(make_tenant(timezone=zone).id)
        with monkeypatch.context() as patch:  # Other tests' tenants sleep on.
            patch.setattr(
                Tenant, "without_sandboxes", Tenant.objects.filter(pk=scope.tenant_id).all
            )
            for moment in moments:
                with time_machine.travel(moment, tick=False):
                    plan_nights()
                    perform_due(NIGHT, scope)
                    for report in rows(scope, Report, status="queued"):
                        perform_job("consolidation", report.pk)
        reports = rows(scope, Report, trigger="nightly", status="completed")
        return sorted(f"{report.created_at:%d %H:%M}" for report in reports)

    yield tick
    Job.objects.filter(kind=NIGHT).delete()


@pytest.mark.parametrize(
    ("zone", "start", "in_utc"),
    [
        ("Europe/London", (3, 27), ["28 01:30", "29 01:30", "30 00:30"]),
        ("Europe/London", (10, 23), ["24 00:30", "25 00:30", "26 01:30"]),
        ("Asia/Tokyo", (6, 10), ["10 16:30", "11 16:30", "12 16:30"]),
    ],
)
def test_a_tenant_sleeps_once_each_local_night(beat, zone, start, in_utc):
    noon = datetime(2026, *start, 12, 30, tzinfo=UTC)
    assert beat(zone, time(1, 30), [noon + timedelta(hours=n) for n in range(72)]) == in_utc


def test_missed_nights_come_as_one_late_run(beat):
    moments = [datetime(2026, 1, day, hour, tzinfo=UTC) for day, hour in ((1, 9), (5, 9), (6, 3))]
    assert beat("UTC", time(3), moments) == ["05 09:00", "06 03:00"]


def test_a_nap_follows_every_tenth_turn(scope, settings):
    settings.SYMFONIC_NAP_TURNS, naps = 10, []
    for turn in range(1, 22):
        for speaker in ("user", "assistant"):
            write_memory(scope, Episode("Hello", speaker=speaker, run_id=uuid4()))
        perform_now("nap", scope)
        for report in rows(scope, Report, status="queued", quick=True, trigger="turns"):
            perform_job("consolidation", report.pk)
            naps.append(turn)
    assert naps == [10, 20]


def test_pruning_does_not_put_off_a_nap(scope, settings):
    settings.SYMFONIC_NAP_TURNS, tenant_scope = 1, Scope(scope.tenant_id)
    write_memory(scope, Episode("Hello", speaker="user", run_id=uuid4()))
    prune_memory(tenant_scope)
    perform_now("nap", scope)
    [nap] = rows(scope, Report, trigger="turns")
    perform_job("consolidation", nap.pk)
