from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import timedelta

import pytest
from django.contrib.admin.models import CHANGE, LogEntry
from django.utils import timezone

from agents.models import ModelCall
from agents.runs.conversations import find_run
from agents.runs.summary import summarise_run
from agents.worker.erasure import WITHDRAWN
from memory.consolidation.proposals import Create
from memory.consolidation.runner import consolidate
from memory.models import Kind, Layer, Memory, Origin
from memory.recall.search import recall
from memory.reminders import Reminder, fire_event
from memory.skills import Skill
from memory.store.deletion import forget
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.writes import Draft
from store_copilot.models import Product, StockMovement
from tenants.errors import Conflict
from tenants.members import member_scope
from tenants.models import Job, Membership
from tenants.models.privacy_rule import ruled_models
from tenants.scope import Scope, scoped
from tests.agents.memory.talk import Talk, fact, found
from tests.memory.recall.helpers import cached_partitions
from tests.memory.test_facts import write
from tests.privacy.scanning import chain_is_whole, erase, held_about, tables_holding
from tests.support.jobs import perform_job

STEM = "zanzibarl"
SUPPLIER = found(fact("The milk supplier is Zanzibarly", label="SUPPLIER", names=["Zanzibarly"]))
COUSIN = found(fact("My cousin Zanzibarlina is vegan", label="PERSON", names=["Zanzibarlina"]))


class Summary(Draft):
    layer, kind = Layer.SEMANTIC, Kind.SUMMARY


def summarising(context):
    for episodes in context.unseen(context.active.filter(kind=Kind.EPISODE)):
        yield [
            Create(
                Summary(f"In short: {each.content}", person_id=each.person_id, sources=[each.pk]),
                reason="It sums up.",
            )
            for each in episodes
        ]


def contents(scope):
    with scoped(scope):
        return sorted(Memory.objects.values_list("content", flat=True))


@pytest.mark.parametrize("whole", [False, True], ids=["person", "tenant"])
def test_a_marker_said_consolidated_and_erased_with_extraction_queued_is_nowhere(
    tenant, owner, talk, model, monkeypatch, whole
):
    talk.say("The milk supplier is Zanzibarly", "ZANZIBARLY it is.", finds=SUPPLIER)
    talk.say("My cousin Zanzibarlina is vegan", finds=COUSIN)
    write(talk.scope, Skill("Ring Zanzibarly first", steps=["Ask for zanzibarlina"]))
    write(talk.scope, Reminder("Pay Zanzibarly", on_event="payday"))
    write(talk.scope, Reminder("Visit Zanzibarly", due_at=timezone.now() + timedelta(days=1)))
    fire_event(talk.scope, name="payday")
    for dry_run in (True, False):
        assert consolidate(Scope(tenant.id), dry_run=dry_run, phases=[summarising]).changes
    monkeypatch.setattr("tenants.jobs.wake", lambda queue: None)
    queued = talk.say("My cousin Zanzibarlina is vegan", finds=COUSIN)
    assert Job.objects.filter(target=queued.pk).exists()
    assert tables_holding(tenant, STEM) >= {
        *("agents_conversation", "agents_runevent", "memory_memory"),
        *("memory_change", "memory_skillversion"),
    }

    counts = erase(Scope(tenant.id) if whole else talk.scope).summary().counts

    assert tables_holding(tenant, STEM) == set()
    assert tables_holding(tenant, talk.scope.person_id) == set()
    assert tables_holding(tenant, queued.pk) == {"agents_modelcall"}
    assert not perform_job("extraction", queued.pk)
    consolidate(Scope(tenant.id), phases=[summarising])
    assert tables_holding(tenant, STEM) == set()
    assert (counts["agents_run"], counts["memory_delivery"], counts["tenants_person"]) == (3, 1, 1)
    assert counts["memory_posting"] > counts["memory_embedding"] == counts["memory_memory"]
    assert chain_is_whole(tenant)
    model.scripts["extraction"].clear()
    assert Talk(member_scope(owner.user_id, tenant.id), model).text("Hello again") == "Noted."


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("whole", [False, True], ids=["person", "tenant"])
def test_a_consolidation_under_way_writes_nothing_of_what_is_erased(tenant, scope, dry_run, whole):
    write(scope, Episode("Zanzibarly rang"))

    def overtaken(context):
        for proposals in summarising(context):
            with ThreadPoolExecutor() as other_process:
                other_process.submit(erase, Scope(tenant.id) if whole else scope).result()
            yield proposals

    # A tenant's erasure takes the report too, and a preview has copies of a person's words.
    with pytest.raises(Conflict, match="was erased") if whole or dry_run else nullcontext():
        consolidate(Scope(tenant.id), dry_run=dry_run, phases=[overtaken])
    assert tables_holding(tenant, STEM) == set()
    assert consolidate(Scope(tenant.id)).status == "completed"


def told_and_consolidated(tenant, talk, teammate):
    """Shared facts that name two entities, after a run of every phase."""
    names = ["Zanzibarly", "Zanzibarlund"]
    for goods in ("milk", "cheese", "butter", "cream"):
        said = f"Zanzibarly brings {goods} from Zanzibarlund"
        talk.say(said, finds=found(fact(said, label="SUPPLIER", names=names)))
    write(teammate.scope, Fact("I like milk and cheese"))
    options = {"episodic_summary": {"above": 2, "batch": 2}}
    assert consolidate(Scope(tenant.id), options=options).status == "completed"
    assert any("Zanzibarly" in summary for summary in talk.contents("summary"))


def test_erasure_takes_what_every_phase_made_of_their_words(tenant, talk, teammate):
    told_and_consolidated(tenant, talk, teammate)
    erase(talk.scope)
    assert tables_holding(tenant, STEM) == set()
    assert teammate.contents() == ["I like milk and cheese"]


def test_forgetting_facts_takes_what_every_phase_made_of_them(tenant, talk, teammate):
    told_and_consolidated(tenant, talk, teammate)
    forget(talk.scope, memory_ids=[each.pk for each in talk.memories()])
    assert [talk.contents(kind) for kind in ("fact", "entity", "summary")] == [[], [], []]


def test_the_admins_history_of_their_rows_goes(tenant, owner, scope, teammate):
    rows = [write(scope, Fact("Zanzibarly rang")), write(teammate.scope, Fact("Rex barked"))]
    LogEntry.objects.log_actions(owner.user_id, rows, CHANGE)
    assert "django_admin_log" in tables_holding(tenant, STEM)
    erase(scope)
    history = LogEntry.objects.filter(user=owner.user)
    assert [entry.object_repr for entry in history] == ["Rex barked"]
    history.delete()


def test_an_extraction_that_is_reading_keeps_nothing(tenant, talk, model):
    def erased_meanwhile(request):
        erase(talk.scope)
        return SUPPLIER

    model.scripts["extraction"].append(erased_meanwhile)
    talk.begin("The milk supplier is Zanzibarly")
    assert model.requests["extraction"]
    assert tables_holding(tenant, STEM) == set()


def test_everyone_else_is_untouched(tenant, make_tenant, talk, teammate):
    elsewhere = Scope(make_tenant().id)
    write(elsewhere, Fact("Another shop's fact"))
    teammate.say("My dog is Rex", finds=found(fact("My dog is Rex", names=["Rex"])))
    talk.say("My cousin Zanzibarlina is vegan", finds=COUSIN)
    before = held_about(teammate.scope)
    erase(talk.scope)
    assert held_about(teammate.scope) == before
    assert len(before["memory_memory"]) == 4
    erase(Scope(tenant.id))
    assert contents(elsewhere) == ["Another shop's fact"]


def test_a_shared_memory_goes_only_if_it_came_from_their_words_alone(tenant, scope, teammate):
    write(Scope(tenant.id), Fact("A program stated this"))
    mine, theirs = write(scope, Episode("Mine")), write(teammate.scope, Episode("Theirs"))
    made = {"shared": True, "origin": Origin.EXTRACTED}
    alone = write(scope, Fact("From me alone", sources=[mine.pk], **made))
    write(scope, Fact("From both", sources=[mine.pk, theirs.pk], **made))
    write(scope, Fact("I asked to keep this", sources=[mine.pk], shared=True))
    write(scope, Fact("A program stated this", sources=[mine.pk], **made))
    write(scope, Summary("Quotes me", sources=[alone.pk, theirs.pk], **made))
    write(scope, Skill("Drafted from me", sources=[mine.pk], shared=True, origin=Origin.DERIVED))
    erase(scope)
    assert contents(scope) == ["A program stated this", "From both", "Theirs"]


def test_anothers_answer_that_repeated_their_fact_is_withdrawn(tenant, talk, teammate, model):
    talk.say("The milk supplier is Zanzibarly", finds=SUPPLIER)
    repeated = teammate.say("Who is the milk supplier?", "It is Zanzibarly.")
    assert "Zanzibarly" in model.prompt
    silent = teammate.say("Is the milk supplier good?", "The supplier is fine.")
    erase(talk.scope)
    assert tables_holding(tenant, STEM) == set()
    runs = [summarise_run(find_run(teammate.scope, run.pk)) for run in (repeated, silent)]
    assert [(run["message"], run["text"]) for run in runs] == [
        ("Who is the milk supplier?", WITHDRAWN),
        ("Is the milk supplier good?", "The supplier is fine."),
    ]
    assert teammate.text("Thanks", after=repeated) == "Noted."


def test_so_is_an_answer_that_repeated_it_later_in_that_conversation(tenant, talk, teammate):
    talk.say("The milk supplier is Zanzibarly", finds=SUPPLIER)
    first = teammate.say("Is the milk supplier good?", "Yes.")
    silent = teammate.say("Thanks", "You are welcome.", after=first)
    repeated = teammate.say("What was its name?", "Zanzibarly.", after=silent)
    erase(talk.scope)
    assert tables_holding(tenant, STEM) == set()
    runs = [find_run(teammate.scope, run.pk) for run in (first, silent, repeated)]
    assert [summarise_run(run)["text"] for run in runs] == ["Yes.", "You are welcome.", WITHDRAWN]
    with scoped(teammate.scope):
        assert not Memory.objects.filter(speaker="assistant", hidden="").exists()


def test_a_stock_movement_stays_and_loses_its_person(tenant, scope):
    with scoped(scope):
        milk = Product.objects.create(tenant=tenant, sku="M", sku_key="m", name="Milk")
        StockMovement.objects.create(
            tenant=tenant, product=milk, person_id=scope.person_id, after=3
        )
    assert erase(scope).summary().detached == {"store_copilot_stockmovement": 1}
    with scoped(scope):
        assert list(StockMovement.objects.values_list("person", "after")) == [(None, 3)]


def test_a_tenant_keeps_only_what_its_rules_keep(tenant, talk, local_api):
    talk.say("The milk supplier is Zanzibarly", finds=SUPPLIER)
    with scoped(talk.scope):
        Product.objects.create(tenant=tenant, sku="M", sku_key="m", name="Milk")
    erase(Scope(tenant.id))
    with scoped(talk.scope):
        left = [m for m, rule in ruled_models() if rule.rows(m, tenant.id, None).exists()]
        assert ModelCall.objects.count() == 2
    assert [model for model in left if not model.privacy.kept_because] == []
    assert Membership in left
    assert local_api.get("/api/v1/memories").status_code == 200


def test_this_process_drops_its_copies_of_their_index_partitions(scope):
    write(scope, Fact("Zanzibarly sells milk"))
    recall(scope, "milk")
    cached = cached_partitions(scope)
    assert cached
    erase(scope)
    assert not cached


def test_forgetting_a_memory_takes_its_summaries_and_private_draft_skills(scope):
    first, second = write(scope, Episode("One")), write(scope, Episode("Two"))
    made = {"origin": Origin.DERIVED}
    write(scope, Summary("Quotes both", sources=[first.pk, second.pk], **made))
    write(scope, Skill("From one", sources=[first.pk], **made))
    both = write(scope, Skill("From both", sources=[first.pk, second.pk], **made))
    forget(scope, memory_ids=[first.pk])
    assert contents(scope) == [both.content, "Two"]
