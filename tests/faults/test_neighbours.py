"""One tenant's slow work, or a frozen broker, holds up nobody else. Nothing here is timed:
the slow work is held until the rest has been seen to finish.
"""

import signal
import threading
from contextlib import contextmanager

import httpx2
import pytest
from django.utils import timezone

from agents.runs.control import start_run
from agents.runs.conversations import find_run
from memory.files.uploads import Upload
from memory.models import Delivery
from memory.reminders import Reminder
from memory.store.writes import write_memory
from store_copilot.importing.jobs import find_job, upload_file
from store_copilot.sales import lock_sales
from symfonic_site.services.valkey import Valkey
from tenants.members import member_scope
from tenants.models import Job
from tenants.scope import scoped
from tests.store_copilot.shop import HEADER, csv_bytes, rows
from tests.support.holding import HANG
from tests.support.model_server import Reply
from tests.support.turns import settled
from tests.support.waiting import wait_until

pytestmark = pytest.mark.system
NOTHING = '{"facts": []}'


@pytest.fixture
def new_scope(make_member):
    return lambda tenant: member_scope(make_member(tenant).user_id, tenant.id)


@pytest.fixture
def other(make_tenant, new_scope):
    return new_scope(make_tenant(domain="probe"))


@pytest.fixture
def gate(stack):
    yield (gate := threading.Event())
    gate.set()


def running(scope, kind):
    return Job.objects.filter(tenant=scope.tenant_id, kind=kind).exclude(lease=None).count()


def holding_back(word, gate):
    """An extractor. Earlier tests may have left messages, which must not take the threads."""

    def extract(shown):
        assert word not in shown["message"] or gate.wait(10 * HANG)
        return Reply(NOTHING)

    return extract


def completes(scope, run):
    wait_until(lambda: find_run(scope, run.pk).status == "completed")


def test_a_turn_starts_while_another_tenants_forty_wait_for_the_model(stack, scope, other, gate):
    def respond(body):
        assert "Flood" not in str(body["messages"][-1]) or gate.wait(10 * HANG)
        return Reply("Done.")

    stack.model.responder = respond
    flood = [start_run(scope, message="Flood") for _ in range(40)]
    wait_until(lambda: running(scope, "run") >= 24)
    completes(other, start_run(other, message="Hello"))
    assert running(scope, "run") < 32
    gate.set()
    for run in flood:
        completes(scope, run)


def test_slow_extractions_delay_no_reminder_and_no_recovery(stack, tenant, new_scope, other, gate):
    stack.model.responder = lambda body: Reply("Done.")
    stack.model.extractor = holding_back("van", gate)
    for scope in [new_scope(tenant) for _ in range(12)]:
        completes(scope, start_run(scope, message="My van is blue."))
    wait_until(lambda: running(scope, "extraction") >= 5)

    write_memory(other, Reminder("Open up", due_at=timezone.now()))
    wait_until(lambda: rows(other, Delivery))
    stack.model.script(Reply("This answer will be lost.", hold=threading.Event()))
    crashed = start_run(other, message="Hello")
    wait_until(stack.model.holding.is_set)
    stack.kill("turns")
    stack.start()
    completes(other, crashed)
    assert running(scope, "extraction") >= 5


def test_a_dead_workers_extraction_is_taken_up_again(stack, scope, gate):
    stack.model.responder = lambda body: Reply("Done.")
    stack.model.extractor = holding_back("bus", gate)
    run = start_run(scope, message="My bus is red.")

    def attempts():
        return sum("bus" in each["message"] for each in stack.model.extractions)

    wait_until(attempts)
    stack.kill("background")
    stack.model.extractor = lambda shown: Reply(NOTHING)
    stack.start()
    wait_until(lambda: not Job.objects.filter(target=run.pk).exists())
    assert attempts() == 2


def test_imports_wait_in_the_queue_for_their_tenants_lock(stack, scope):
    uploads = (Upload("a.csv", csv_bytes(HEADER, f"2025-03-03,{n},T,Tea,1,2")) for n in range(5))
    jobs, waiting = [], Job.objects.filter(tenant=scope.tenant_id, kind="import")
    with holding_sales(scope):
        jobs = [upload_file(scope, upload=upload) for upload in uploads]
        queued_at = timezone.now()
        # Each has been taken and given back, one at a time.
        wait_until(
            lambda: (
                running(scope, "import") > 1
                or waiting.filter(due_at__gt=queued_at, lease=None).count() >= 4
            )
        )
        assert running(scope, "import") <= 1
    wait_until(lambda: all(find_job(scope, job.pk).status == "completed" for job in jobs))


@contextmanager
def holding_sales(scope):
    held, done = threading.Event(), threading.Event()

    def hold():
        with scoped(scope):
            lock_sales(scope)
            held.set()
            done.wait(10 * HANG)

    threading.Thread(target=hold).start()
    assert held.wait(HANG)
    try:
        yield
    finally:
        done.set()


def test_with_a_frozen_broker_the_rest_works_and_health_names_it(stack, api, scope):
    stack.model.responder = lambda body: Reply("Done.")
    broker = Valkey().main_process()
    broker.send_signal(signal.SIGSTOP)
    try:
        runs = [start_run(scope, message="Hello") for _ in range(30)]
        for number in range(30):
            written = api.post("/memories/semantic", json={"content": f"Crate {number} is full"})
            assert written.is_success
        assert api.post("/recall", json={"query": "crate"}).json()["results"]
        assert httpx2.get(f"{stack.url}/sign-in", trust_env=False).is_success
        health = httpx2.get(f"{stack.url}/healthz", trust_env=False, timeout=HANG).json()
        assert (health["database"], health["broker"]) == (True, False)
    finally:
        broker.send_signal(signal.SIGCONT)
    assert {settled(api, run.pk)["status"] for run in runs} == {"completed"}
