"""Erasure takes what one person wrote or told, and nothing else."""

import json
from importlib import import_module
from random import Random

import pytest
from django.apps import apps
from django.db import connection

from agents.kernel import events as e
from agents.runs.conversations import find_run
from agents.runs.summary import summarise_run
from memory.documents.library import add_document, documents_of
from memory.files.uploads import Upload
from memory.models import Author, Memory, Origin
from memory.reminders import Reminder
from memory.skills import Skill, approve_skill
from memory.store.edits import edit_memory
from memory.store.entities import Entity
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.links import link_memories
from memory.store.notes import Note
from memory.store.queries import active_memories
from memory.text.claims import keywords, repeats
from store_copilot.onboarding import describe_shop, what_it_sells
from tenants.keys import create_key
from tenants.scope import Scope, scoped
from tests.agents.pages.members import Member, calling, reply
from tests.memory.api.conftest import Caller
from tests.memory.test_facts import write
from tests.privacy.scanning import chain_is_whole, erase, held_about, tables_holding

HONEY = "Our honey supplier is Sunny Farm and we order monthly"


@pytest.mark.parametrize(
    ("question", "answer", "is_repeated"),
    [
        ("What sold best?", "Hill Farm Eggs sold best.", False),
        ("What is low?", "You should order more tea.", False),
        ("How are sales?", "Monthly sales are up.", False),
        ("Is the honey supplier good?", "I do not know how good the supplier is.", False),
        ("Is Sunny Farm open?", "I do not know if Sunny Farm is open.", False),
        ("Show my latest order", "Your monthly report is ready.", False),
        ("Monthly totals, please", "Order 1042 has shipped.", False),
        ("Who is our honey supplier?", "Ask at Sunny.", True),
        ("Who sells us sweet things?", "That would be Sunny Farm.", True),
        ("How often do we order honey?", "Monthly.", True),
        ("What are our habits?", "You order monthly.", True),
    ],
)
def test_a_word_in_common_is_no_repeat(question, answer, is_repeated):
    assert repeats(answer, HONEY, known=keywords(question)) == is_repeated


def test_a_date_in_common_is_no_repeat():
    assert not repeats("Sales rose in August 2027.", "We close in August 2027", known=frozenset())


def test_whoever_rewords_a_shared_reminder_takes_it_with_them(tenant, scope, teammate):
    reminder = write(teammate.scope, Reminder("Cover the till", shared=True, on_event="late"))
    edit_memory(scope, memory_id=reminder.pk, content="Cover for my Zanzibarl trip")
    erase(scope)
    assert not tables_holding(tenant, "zanzibarl")


def test_the_upgrade_finds_who_wrote_a_shared_fact_in_the_audit_log(tenant, scope, teammate):
    write(scope, Fact("Our cheese comes from Zanzibarl", shared=True))
    write(teammate.scope, Fact("We sell quinces", shared=True))
    with scoped(Scope(tenant.id)):
        assert Author.objects.all().delete()[0] == 2

    with connection.schema_editor() as editor:
        import_module("memory.migrations.0006_earlier_authors_and_drafts").migrate(apps, editor)
    erase(scope)

    assert not tables_holding(tenant, "zanzibarl")
    assert tables_holding(tenant, "quinces")


def test_the_shops_description_outlives_whoever_typed_it(tenant, scope):
    describe_shop(scope, name="Deli", sells="quinces", timezone="Europe/London", currency="GBP")
    erase(scope)
    assert what_it_sells(Scope(tenant.id)) == "quinces"


def test_a_header_that_names_someone_is_never_overlooked(tenant, key, local_api):
    Caller(key).fact("We sell quinces")
    named = {"headers": {"X-User-Id": "c1"}, "content_type": "application/json"}
    added = local_api.post("/api/v1/memories/semantic", {"content": "A bad knee"}, **named)
    erased = local_api.delete(f"/api/v1/tenants/me/data?confirmation=DELETE-{tenant.slug}", **named)
    assert added.json()["user_id"] == erased.json()["user_id"] == "c1"
    assert Caller(key).listed() == ["We sell quinces"]


def test_an_answer_that_had_the_name_from_a_tool_stays_with_its_result(owner, make_member):
    teller, asker = Member(make_member(owner.tenant)), Member(owner)
    fact = write(teller.scope, Fact(HONEY, shared=True))
    said = "Sunny Farm Honey sold best, so order more."
    result = e.ToolResultEvent(tool_call_id="c", tool_name="top", result="Sunny Farm Honey: 9")
    run = asker.past_run("What sold best?", [*calling("top"), result, *reply(said)])
    answer = {"speaker": "assistant", "thread": str(run.conversation_id), "run_id": run.pk}
    write(asker.scope, Episode(said, sources=[fact.pk], **answer))
    before = summarise_run(find_run(asker.scope, run.pk))
    erase(teller.scope)
    assert summarise_run(find_run(asker.scope, run.pk)) == before
    assert not tables_holding(owner.tenant, "we order monthly")


def test_documents_and_approved_skills_outlive_their_writer(tenant, scope):
    add_document(scope, upload=Upload("handbook.txt", b"Returns take a fortnight."))
    approve_skill(scope, memory_id=write(scope, Skill("Count the quinces", shared=True)).pk)
    erase(scope)
    with scoped(scope):
        assert [each.uploader_id for each in documents_of(scope)] == [None]
        assert Memory.with_passages.count() == 2


def test_an_export_has_their_membership_and_keys_and_nobody_elses(owner, scope, make_member):
    for member, name in ((owner, "Mine"), (make_member(owner.tenant), "Theirs")):
        create_key(scope, role="member", membership=member, name=name)
    held = held_about(scope)
    assert [row["role"] for row in held["tenants_membership"]] == ["owner"]
    assert [(row["name"], "digest" in row) for row in held["tenants_apikey"]] == [("Mine", False)]


def test_an_edit_of_a_colleagues_fact_is_taken_back(tenant, scope, teammate):
    fact = write(teammate.scope, Fact("We close at four", shared=True))
    for words in ("We close at four, ring me on Zanzibarl", "We close at five, ask Zanzibarl"):
        edit_memory(scope, memory_id=fact.pk, content=words)
    erase(scope)
    assert not tables_holding(tenant, "zanzibarl")
    with scoped(scope):
        assert list(active_memories(teammate.scope)) == [fact]


@pytest.mark.parametrize(
    "body", [{"content": "A secret"}, {"memories": [{"layer": "semantic", "content": "A secret"}]}]
)
def test_a_null_user_id_shares_nothing(tenant, key, body):
    path = "/memories/bulk" if "memories" in body else "/memories/semantic"
    body.get("memories", [body])[0]["user_id"] = None
    assert "null" in json.dumps(Caller(key).post(path, 400, **body))
    assert not tables_holding(tenant, "a secret")


def told(scope, words):
    said = write(scope, Episode(words))
    write(scope, Fact(words, shared=True, origin=Origin.EXTRACTED, sources=[said.pk]))


def linked(scope, words):
    ends = [write(Scope(scope.tenant_id), Entity(name)).pk for name in ("Till", "Door")]
    link_memories(scope, source_id=ends[0], target_id=ends[1], relation=words)


SHARED_FACTS = [told, lambda scope, words: write(scope, Fact(words, shared=True))]
WAYS = [
    *SHARED_FACTS,
    linked,
    lambda scope, words: write(scope, Fact(words)),
    lambda scope, words: write(scope, Episode(words)),
    lambda scope, words: write(scope, Episode(words, shared=True)),
    lambda scope, words: write(scope, Entity(words, shared=True)),
    lambda scope, words: write(scope, Note(words, shared=True)),
    lambda scope, words: write(scope, Skill(words, shared=True)),
    lambda scope, words: write(scope, Reminder(words, shared=True, on_event="delivery")),
]


@pytest.mark.parametrize("seed", range(4))
def test_erasing_people_at_random_takes_all_of_theirs_and_nothing_else(tenant, make_member, seed):
    random, tellers = Random(seed), {}
    people = [Member(make_member(tenant)).scope for _ in range(3)]
    for number in range(18):
        marker = f"mark{seed}x{number}z"
        words, several = f"We order honey {marker}", random.random() < 0.35
        tellers[marker] = random.sample([*people, None] if several else people, 1 + several)
        for scope in tellers[marker]:
            way = random.choice(SHARED_FACTS if several else WAYS) if scope else SHARED_FACTS[1]
            way(scope or Scope(tenant.id), words)
    random.shuffle(people)
    while people:
        leaving = people.pop()
        exported = json.dumps(held_about(leaving)).lower()
        assert {x for x in tellers if x in exported} == {
            x for x in tellers if leaving in tellers[x]
        }
        erase(leaving)
        left = {x for x, who in tellers.items() if set(who) & {*people, None}}
        assert {marker for marker in tellers if tables_holding(tenant, marker)} == left
    assert chain_is_whole(tenant)
