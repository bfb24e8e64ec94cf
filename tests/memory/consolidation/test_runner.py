import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from memory.completer import CompletionError
from memory.consolidation.phase import Skip
from memory.consolidation.proposals import AddSource, Connect, Create, Drop, Together, Update
from memory.consolidation.reports import active_report, find_report, queue_report
from memory.consolidation.runner import RunConfig, consolidate, run_slice
from memory.consolidation.undo import undo_report
from memory.models import Change, Link, Memory, Report
from memory.store.deletion import forget
from memory.store.edits import edit_memory
from memory.store.entities import Entity
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.writes import write_memories, write_memory
from tenants.audit import verify_chain
from tenants.errors import Conflict, Forbidden
from tenants.job_worker import claim_job
from tenants.models import Role
from tenants.people import get_or_create_person
from tenants.scope import Scope
from tests.memory.consolidation.states import person, phases_of, read, rows, state_of
from tests.privacy.scanning import erase
from tests.support.jobs import perform_now
from tests.support.stack import process_environment
from tests.support.waiting import wait_until

WHY = {"reason": "A test asks."}
STALLS = """
import sys, uuid, django
django.setup()
from memory.consolidation import runner
from tenants.models import Role
from tenants.scope import Scope
from tests.memory.consolidation.test_runner import promote

audit, batches = runner.audit, []
def stall(*args, **details):
    audit(*args, **details)
    batches.append(1)
    if len(batches) == 2:
        print("written, not committed", flush=True)
        sys.stdin.read()
runner.audit = stall
runner.consolidate(Scope(uuid.UUID(sys.argv[1])), phases=[promote])
"""


def promote(context):
    for batch in context.unseen(context.active, size=2):
        yield [Update(memory, {"importance": memory.importance + 1}, **WHY) for memory in batch]


def facts(scope, *texts):
    return [each.memory for each in write_memories(scope, [Fact(text) for text in texts])]


def elsewhere(job):
    """In another thread, which has another connection."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(job).result(timeout=60)


def test_a_report_says_which_phases_ran_were_skipped_or_failed(scope):
    def skips(context):
        raise Skip("There is no schema.")

    def fails(context):
        for _ in context.unseen(context.active):
            raise CompletionError("The reply has the wrong shape.")
        yield []

    facts(scope, "tea")
    for changes in (1, 0):  # The batch that failed comes again.
        report = consolidate(scope, phases=[skips, fails, promote])
        assert report.status == "partial"
        assert [(p.name, p.status, p.reason, p.changes) for p in report.phases.all()] == [
            ("skips", "skipped", "There is no schema.", 0),
            ("fails", "failed", "The reply has the wrong shape.", 0),
            ("promote", "ran", "", changes),
        ]


@pytest.mark.parametrize(
    "proposal",
    [
        lambda ana, ben: Connect(ana, ben, "NEAR", **WHY),
        lambda ana, ben: AddSource(ana, ben, **WHY),
        lambda ana, ben: Create(Fact("x", person_id=ana.person_id, sources=[ben.pk]), **WHY),
        lambda ana, ben: Create(Fact("shared", sources=[ana.pk]), **WHY),
        lambda ana, ben: Update(ana, {"hidden": "archived"}, **WHY),
        lambda ana, ben: Update(ana, {"person_id": None}, **WHY),
        lambda ana, ben: Drop(ana, **WHY),
    ],
)
def test_no_phase_can_mix_two_people_or_lose_an_episode(scope, proposal):
    ana, ben = (write_memory(person(scope, n), Episode(n)).memory for n in ("ana", "ben"))

    def phase(context):
        yield [Update(ben, {"importance": 9}, **WHY), proposal(ana, ben)]

    before = state_of(scope)
    [result] = consolidate(scope, phases=[phase]).phases.all()
    assert result.status == "failed"
    assert "cannot" in result.reason or "Only" in result.reason
    assert state_of(scope) == before


def test_a_person_can_write_in_mid_run_and_their_change_wins(scope):
    edited, forgotten, partner, untouched = facts(scope, "a", "b", "c", "d")

    def phase(context):
        for _ in context.unseen(context.active.filter(kind="fact")):
            elsewhere(lambda: edit_memory(scope, memory_id=edited.pk, importance=2))
            elsewhere(lambda: forget(scope, memory_ids=[forgotten.pk]))
            name = Create(Entity("B", person_id=scope.person_id, sources=[forgotten.pk]), **WHY)
            yield [
                Together([Update(each, {"importance": 9}, **WHY) for each in (edited, partner)]),
                name,
                Connect(untouched, name, "MENTIONS", **WHY),
                Update(untouched, {"importance": 9}, **WHY),
            ]

    [result] = consolidate(scope, phases=[phase]).phases.all()
    assert (result.changes, result.stale) == (1, 3)
    assert {m.content: m.importance for m in rows(scope, Memory)} == {"a": 2, "c": 5, "d": 9}
    assert rows(scope, Link) == []


def test_no_transaction_is_open_while_a_phase_works(scope):
    def phase(context):
        for _ in context.unseen(context.active):
            assert not connection.in_atomic_block
            yield []

    facts(scope, "tea")
    for dry_run in (True, False):
        assert consolidate(scope, dry_run=dry_run, phases=[phase]).status == "completed"


def test_a_tenant_has_one_run_at_a_time(scope, make_tenant):
    other, seen = Scope(make_tenant().id), []

    def phase(context):
        with pytest.raises(Conflict, match="is running"):
            elsewhere(lambda: consolidate(scope, phases=[]))
        seen.append(elsewhere(lambda: consolidate(other, phases=[])).status)
        yield []

    assert consolidate(scope, phases=[phase]).status == "completed"
    assert seen == ["completed"]


def test_an_ordinary_member_can_neither_run_nor_read(scope):
    member, report = replace(scope, role=Role.MEMBER), consolidate(scope, phases=[])
    for act in (find_report, undo_report):
        with pytest.raises(Forbidden):
            act(member, report_id=report.pk)
    with pytest.raises(Forbidden):
        consolidate(member)


def test_what_is_forgotten_during_a_preview_is_not_in_its_journal(scope):
    [secret] = facts(scope, "zanzibar")

    def phase(context):
        for _ in context.unseen(context.active.filter(kind="fact")):
            elsewhere(lambda: forget(scope, memory_ids=[secret.pk]))
            draft = Entity("zanzibar", person_id=scope.person_id, sources=[secret.pk])
            yield [Create(draft, **WHY)]

    assert consolidate(scope, dry_run=True, phases=[phase, promote]).changes == 3
    assert rows(scope, Change) == []


@pytest.mark.parametrize("how", ["run", "preview", "worker"])
def test_a_run_stops_and_leaves_nothing_when_its_tenant_is_erased(scope, how, caplog):
    whole = Scope(scope.tenant_id)
    facts(scope, "tea")

    def phase(context):
        for _ in context.unseen(context.active):
            elsewhere(lambda: erase(whole))
            yield [Create(Entity("Tea"), **WHY)]

    if how == "worker":
        report = queue_report(whole)
        lease = claim_job(kind="consolidation", target=report.pk)
        run_slice(lease, setup=lambda _: RunConfig(phases=[phase, promote]))
    else:
        with pytest.raises(Conflict, match="data was erased"):
            consolidate(whole, dry_run=how == "preview", phases=[phase, promote])
    assert not any(state_of(whole).values())
    assert rows(whole, Report) == rows(whole, Change) == []
    assert "failed" not in caplog.text
    assert consolidate(whole, phases=[promote]).status == "completed"


def test_a_killed_run_keeps_whole_batches_and_the_next_goes_on(scope):
    written = facts(scope, *"abcdef")
    before = state_of(scope)
    command = [sys.executable, "-c", STALLS, str(scope.tenant_id)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        command, env=process_environment(SYMFONIC_LEASE_SECONDS="2"), **pipes
    ) as process:
        try:
            assert process.stdout.readline() == b"written, not committed\n"
        finally:
            process.kill()
    wait_until(lambda: active_report(scope) is None)

    [killed] = rows(scope, Report)
    assert (killed.status, killed.changes) == ("interrupted", 2)
    assert [read(scope, memory).importance for memory in written] == [6, 6, 5, 5, 5, 5]
    following = consolidate(scope, phases=[promote])
    assert phases_of(following)["promote"].changes == 4
    assert {memory.importance for memory in rows(scope, Memory)} == {6}
    for report in (following, killed):
        undo_report(scope, report_id=report.pk)
    assert state_of(scope) == before


def test_a_long_run_gives_back_its_thread_and_goes_on_where_it_was(scope):
    written, whole, states = facts(scope, *"abcdef"), Scope(scope.tenant_id), []
    report = queue_report(whole)
    while lease := claim_job(kind="consolidation", target=report.pk):
        run_slice(lease, setup=lambda _: RunConfig(phases=[promote]), seconds=1e-9)
        report = find_report(whole, report.pk)
        states.append((report.status, report.phases.all()[0].status, report.changes))
        assert (active_report(whole) is None) == (report.status == "completed")
    assert states[:3] == [("running", "running", count) for count in (2, 4, 6)]
    assert states[-1] == ("completed", "ran", 6)
    assert {read(scope, memory).importance for memory in written} == {6}
    undo_report(whole, report_id=report.pk)
    assert {read(scope, memory).importance for memory in written} == {5}


def test_plain_facts_of_many_people_cost_no_model_call(scope):
    class Refusing:
        def complete(self, **request):
            pytest.fail(f"There is nothing to judge in {request['text']}")

    whole = Scope(scope.tenant_id)
    for number in range(20):
        person = get_or_create_person(whole, f"customer-{number}")
        write_memory(whole, Fact(f"The person likes tea number {number}", person_id=person.pk))
    assert consolidate(whole, completer=Refusing()).status == "completed"


def test_old_reports_and_idle_naps_are_pruned_and_the_audit_log_stays_whole(scope):
    whole, start = Scope(scope.tenant_id), timezone.now()
    facts(scope, "a")
    changed = consolidate(whole, phases=[promote])
    _, latest = (consolidate(whole, quick=True, phases=[]) for _ in range(2))
    for days, kept in [(2, {changed, latest}), (31, {latest})]:
        with time_machine.travel(start + timedelta(days)):
            perform_now("retention", whole)
        assert set(rows(whole, Report)) == kept
    assert rows(whole, Change) == []
    assert verify_chain(whole).fault is None
