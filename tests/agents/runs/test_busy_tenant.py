"""What must go on while a tenant's writes wait for its lock."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from uuid import uuid4

import pytest
from asgiref.sync import async_to_sync
from django.db import connection

from agents import Agent
from agents.capabilities.memory.episodes import TurnRecord, hide_episodes
from agents.gateway.meter import MeteredProvider
from agents.kernel import events as e
from agents.models import ModelCall
from agents.providers.scripted import ScriptedProvider
from agents.runs import transitions
from agents.runs.async_db import read_off_loop, write_off_loop
from agents.runs.control import cancel_run, start_run
from agents.runs.feed import RunReader
from agents.worker.journal import RunJournal
from memory.consolidation.reports import queue_report
from memory.index.embedding import checked_vectors
from memory.models import Memory, Report
from memory.store.episodes import Episode
from memory.store.writes import write_memory
from tenants.audit import lock_tenant
from tenants.jobs import limit_lock_wait
from tenants.models import Job
from tenants.scope import Scope, scoped
from tests.support.holding import HANG, share_taken
from tests.support.jobs import perform_now


def test_a_run_is_written_and_read_while_its_tenants_share_is_taken(scope):
    with scoped(scope):
        transitions.claim(run := start_run(scope, message="Hello", wake_worker=False))
    with share_taken(scope):
        RunJournal(run).record(event := e.FeedbackEvent(text="Go on"))
        frames = async_to_sync(RunReader(scope, run).catch_up)()
    assert frames[-1].event == event


def test_writes_that_wait_take_no_readers_thread():
    done = Event()

    async def read_past_writes():
        writes = asyncio.gather(*(write_off_loop(lambda: done.wait(HANG)) for _ in range(50)))
        await asyncio.sleep(0)
        await read_off_loop(done.set)
        return await writes

    assert async_to_sync(read_past_writes)() == [True] * 50


def test_a_call_inside_a_transaction_is_metered_without_a_second_share(scope):
    agent = Agent(MeteredProvider(ScriptedProvider("Hi."), scope, None))
    with share_taken(scope, but=1), scoped(scope):
        assert agent.run("Hello").text == "Hi."
        assert ModelCall.objects.get().outcome == "completed"


def test_no_lock_is_taken_for_a_nap_while_a_run_is_under_way(scope, settings):
    settings.SYMFONIC_NAP_TURNS, whole = 1, Scope(scope.tenant_id)
    queue_report(whole)
    write_memory(scope, Episode("Hello", speaker="user", run_id=uuid4()))
    with ThreadPoolExecutor(1) as thread, scoped(scope):
        lock_tenant(scope)
        thread.submit(perform_now, "nap", whole).result(HANG)
        assert Report.objects.count() == 1


def test_a_run_ends_while_another_that_has_just_ended_is_not_yet_committed(scope, settings):
    settings.SYMFONIC_NAP_TURNS = 10
    first, second = (start_run(scope, message="Hello", wake_worker=False) for _ in range(2))

    def cancel_second():
        with scoped(scope):
            limit_lock_wait()
            cancel_run(scope, run_id=second.pk)

    with ThreadPoolExecutor(1) as thread, scoped(scope):
        transitions.cancel(first)  # Next it would wait for the tenant's lock, to audit that.
        thread.submit(cancel_second).result(HANG)
    assert Job.objects.filter(kind="nap", target=scope.tenant_id).count() == 1


@pytest.mark.parametrize("forgotten", [False, True])
def test_an_answer_is_embedded_outside_any_transaction(scope, monkeypatch, forgotten):
    record, inside = TurnRecord(scope, "t", uuid4()), []
    record.keep_message("I live in Leeds")
    if forgotten:
        hide_episodes(scope, ids=[record.said_id])

    def vectors(*given):
        inside.append(connection.in_atomic_block)
        return checked_vectors(*given)

    monkeypatch.setattr("memory.index.writer.checked_vectors", vectors)
    record.keep_answer("Leeds, I see.", tools=[], shown=[])
    with scoped(scope):
        assert bool(Memory.objects.get(speaker="assistant").hidden) == forgotten
    assert inside == [False]
