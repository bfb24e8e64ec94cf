"""The job mechanism, with handlers of the tests' own."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event
from uuid import uuid4

import pytest
import time_machine
from django.utils import timezone

from tenants import job_worker
from tenants.audit import lock_tenant
from tenants.job_kinds import JobKind
from tenants.job_worker import Slots, claim_job, holding, perform, plan_recurring_jobs
from tenants.jobs import LeaseLost, limit_lock_wait, set_due
from tenants.models import Job
from tenants.scope import Scope, scoped
from tests.support.holding import HANG
from tests.support.waiting import wait_until


def do_nothing(lease):
    pass


def fail(lease):
    raise KeyError


def need_lock(lease):
    with scoped(lease.scope):
        limit_lock_wait()
        lock_tenant(lease.scope)


@pytest.fixture(autouse=True)
def kinds(settings, database):
    settings.SYMFONIC_JOBS = {
        "chore": JobKind(f"{__name__}.do_nothing"),
        "failing": JobKind(f"{__name__}.fail"),
        "locking": JobKind(f"{__name__}.need_lock"),
        "wash": JobKind(f"{__name__}.do_nothing", lane="sink"),
        "rinse": JobKind(f"{__name__}.do_nothing", lane="sink"),
        "hourly": JobKind(f"{__name__}.do_nothing", "timers", every=3600),
    }
    names = list(settings.SYMFONIC_JOBS)
    yield
    Job.objects.filter(kind__in=names).delete()


@pytest.fixture
def tenants(make_tenant):
    return [Scope(make_tenant().id) for _ in range(3)]


def queue(scope, count=1, kind="chore"):
    for _ in range(count):
        set_due(scope, kind=kind, target=(target := uuid4()), at=timezone.now())
    return target


def claim_all(slots):
    return list(iter(lambda: slots.claim("background"), None))


def test_the_tenant_with_the_fewest_running_goes_first_on_any_worker(tenants):
    flood, quiet, _ = tenants
    queue(flood, 10)
    Slots(9).claim("background"), Slots(9).claim("background")
    queue(quiet, 3)
    assert [Slots(9).claim("background").scope for _ in range(3)] == [quiet, quiet, flood]


def test_tenants_take_turns_on_one_thread(tenants):
    slots, order = Slots(1), []
    for scope in tenants[:2]:
        queue(scope, 2)
    while lease := slots.claim("background"):
        order.append(tenants.index(lease.scope))
        perform(lease)
        slots.release(lease)
    assert order == [0, 1, 0, 1]


@pytest.mark.parametrize(("threads", "floods"), [(3, 1), (7, 2), (32, 1), (32, 2)])
def test_floods_leave_a_thread_for_one_more_tenant(tenants, threads, floods):
    slots = Slots(threads)
    for scope in tenants[:floods]:
        queue(scope, 40)
    assert threads / 2 < len(claim_all(slots)) < threads
    queue(tenants[2])
    assert slots.claim("background").scope == tenants[2]


def test_a_tenants_jobs_of_one_lane_wait_in_the_queue(tenants):
    for kind in ("wash", "wash", "rinse", "chore"):
        queue(tenants[0], kind=kind)
    queue(tenants[1], kind="rinse")
    slots = Slots(20)
    first = claim_all(slots)
    assert sorted(lease.kind for lease in first) == ["chore", "rinse", "wash"]
    perform(first[0])
    assert [lease.kind for lease in claim_all(slots)] == ["wash"]


def test_a_dead_workers_job_comes_back_after_a_lease_and_the_old_lease_is_void(tenants, settings):
    queue(tenants[0])
    dead = Slots().claim("background")
    assert Slots().claim("background") is None
    with time_machine.travel(timezone.now() + timedelta(seconds=settings.SYMFONIC_LEASE_SECONDS)):
        again = Slots().claim("background")
    assert (again.target, again.failures) == (dead.target, 1)
    with pytest.raises(LeaseLost), scoped(dead.scope):
        dead.verify()
    perform(dead)
    assert again.row.exists()


def test_a_lease_is_renewed_until_its_job_is_taken_away(tenants, settings):
    settings.SYMFONIC_LEASE_SECONDS, lost = 1, Event()
    lease = claim_job(kind="chore", target=queue(tenants[0]))
    lease.on_lost, first = lost.set, lease.row.get().due_at
    with holding(lease):
        wait_until(lambda: lease.row.get().due_at > first)
        assert not lost.is_set()
        lease.row.delete()
        assert lost.wait(HANG)


def test_a_job_that_raises_is_kept_and_backs_off(tenants):
    target, waits = queue(tenants[0], kind="failing"), []
    with time_machine.travel(now := timezone.now(), tick=False):
        for _ in range(3):
            perform(claim_job(kind="failing", target=target))
            waits.append((Job.objects.get(target=target).due_at - now).seconds)
    assert waits == [1, 2, 4]


def test_a_job_gives_back_its_thread_while_its_tenant_is_locked(tenants):
    lease = claim_job(kind="locking", target=queue(tenants[0], kind="locking"))
    with ThreadPoolExecutor(1) as thread, scoped(tenants[0]):
        lock_tenant(tenants[0])
        thread.submit(perform, lease).result(HANG)
    job = Job.objects.get(target=lease.target)
    assert (job.lease, job.failures) == (None, 0)


def test_each_tenant_gets_one_recurring_job(tenants):
    plan_recurring_jobs(), plan_recurring_jobs()
    perform(claim_job(kind="hourly", target=tenants[0].tenant_id))
    job = Job.objects.get(kind="hourly", tenant=tenants[0].tenant_id)
    assert (job.lease, round((job.due_at - timezone.now()) / timedelta(hours=1))) == (None, 1)


@pytest.mark.parametrize(
    ("threads", "queues", "sizes"),
    [
        (32, ["turns"], {"turns": 32}),
        (4, ["background"], {"background": 3, "timers": 1}),
        (9, ["turns", "background"], {"turns": 6, "background": 2, "timers": 1}),
        (1, ["background"], {"background": 1, "timers": 1}),
        (0, [], {"turns": 0, "background": 0, "timers": 0}),
    ],
)
def test_a_worker_keeps_a_thread_for_timers(monkeypatch, threads, queues, sizes):
    monkeypatch.setattr(job_worker, "slots", {name: Slots() for name in job_worker.slots})
    job_worker.share_threads(threads, queues)
    assert {name: job_worker.slots[name].size for name in sizes} == sizes
