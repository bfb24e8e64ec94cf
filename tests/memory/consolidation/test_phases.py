"""The phases that read words: merging, names, marks, links, summaries, lessons and skills."""

import json
from datetime import timedelta
from uuid import uuid4

import pytest
import time_machine
from django.utils import timezone

from agents.gateway.completer import ModelCompleter
from agents.gateway.provider import gateway
from agents.kernel.agent import Agent
from agents.models import ModelCall
from agents.providers.scripted import ScriptedProvider, call
from agents.runs.transcripts import import_conversation
from agents.worker.consolidation import consolidate_now
from memory.consolidation.roster import ALL_PHASES
from memory.consolidation.runner import consolidate
from memory.consolidation.undo import undo_report
from memory.models import Link, Memory, Origin, SkillVersion, Source
from memory.recall.search import recall
from memory.skills import approve_skill, matching_skills, reject_skill
from memory.store.deletion import forget
from memory.store.edits import edit_memory
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.writes import write_memories, write_memory
from memory.text.equivalence import sentence_keys as reading
from store_copilot.domain import STORE
from tenants.scope import Scope
from tests.memory.consolidation.states import person, phases_of, read, rows

FIVE_WAYS = [
    "Deliveries come on Tuesday",
    "Our deliveries arrive on Tuesdays.",
    "We get deliveries every Tuesday",
    "Tuesday is delivery day",
    "On Tuesdays, the delivery comes in",
]
HABIT = ["list_low_stock", "top_sellers", "sales_trend"]


def sleep(scope, *names, model=None, **options):
    """Two runs. The second must change nothing, and ask the model nothing."""
    setup = {
        "phases": [phase for phase in ALL_PHASES if not names or phase.__name__ in names],
        "completer": model and ModelCompleter(gateway(scope, model)),
        "options": STORE.phase_options,
    }
    for name in names:
        setup["options"].setdefault(name, {}).update(options)
    report = consolidate(Scope(scope.tenant_id), **setup)
    assert report.status == "completed", [phase.reason for phase in report.phases.all()]
    again = consolidate(Scope(scope.tenant_id), **setup)
    assert (again.status, again.changes) == ("completed", 0)
    assert not any(phase.model_calls for phase in again.phases.all())
    return report


def write(scope, *drafts):
    return [each.memory for each in write_memories(scope, drafts)]


def told(scope, text, **fields):
    [episode] = write(scope, Episode(text, speaker="user", thread=str(uuid4())))
    return write(scope, Fact(text, origin=Origin.EXTRACTED, sources=[episode.pk], **fields))[0]


def chat(scope, *turns):
    """Each turn is a message, and the tools of its answer or None for no answer."""
    thread, drafts = str(uuid4()), []
    for message, tools in turns:
        common = {"thread": thread, "run_id": uuid4()}
        drafts.append(Episode(message, speaker="user", **common))
        if tools is not None:
            drafts.append(Episode("Here it is.", speaker="assistant", tools=tools, **common))
    return write(scope, *drafts)


def habit(scope, tools, times=3):
    for _ in range(times):
        chat(scope, *((f"Marigold asks question {n}", [tool]) for n, tool in enumerate(tools)))


def standing(scope, kind, **filters):
    return sorted(rows(scope, Memory, kind=kind, hidden="", **filters), key=lambda m: m.sequence)


def answers(*texts):
    return ScriptedProvider(json.dumps({"answers": [{"item": 1, "text": t} for t in texts]}))


def test_five_wordings_become_one_fact_with_five_sources_and_are_forgotten_together(scope):
    for some in (FIVE_WAYS[:2], FIVE_WAYS[2:]):
        for text in some:
            told(scope, text)
        sleep(scope)
    [fact] = standing(scope, "fact")
    assert fact.content == FIVE_WAYS[0]
    assert len(rows(scope, Source, memory=fact)) == 5
    assert len(rows(scope, Memory, kind="fact", hidden="archived")) == 4
    assert len(standing(scope, "episode")) == 5
    forget(scope, memory_ids=[fact.pk])
    assert rows(scope, Memory, kind="fact") == standing(scope, "episode") == []


def test_superseding_a_merged_fact_outdates_every_wording(scope):
    first, *_ = (told(scope, text) for text in FIVE_WAYS)
    sleep(scope, "merge_duplicates")
    told(scope, FIVE_WAYS[2])
    sleep(scope, "merge_duplicates")
    write_memory(scope, Fact("Deliveries come on Friday", supersedes=first.pk))
    found = recall(scope, "When do deliveries come?")
    assert [each.memory.content for each in found] == ["Deliveries come on Friday"]


def test_undoing_a_merge_does_not_bring_back_what_a_person_has_corrected(scope):
    merged = [told(scope, text) for text in FIVE_WAYS[:3]]
    report = sleep(scope, "merge_duplicates")
    edit = edit_memory(scope, memory_id=merged[0].pk, content="Deliveries come on Friday")
    assert undo_report(Scope(scope.tenant_id), report_id=report.pk).refused == merged
    assert standing(scope, "fact", valid_to=None) == [edit]
    forget(scope, memory_ids=[edit.pk])
    assert rows(scope, Memory, kind="fact") == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Deliveries come on Tuesday", "Deliveries come on Thursday"),
        ("Deliveries come on Tuesday", "Deliveries don't come on Tuesday"),
        ("Deliveries come on Tuesday", "Deliveries come before Tuesday"),
        ("Acme supplies crisps", "Acme supplies cola"),
        ("Ana owes Ben", "Ben owes Ana"),
        ("Adam supplies milk", "Adams supplies milk"),
        ("The freezer is at -18", "The freezer is at 18"),
        ("Milk costs £1.20", "Milk costs $1.20"),
        ("We get orders on Tuesday", "We order on Tuesday"),
        ("The dose is 3.5 ml", "The dose is 35 ml"),
        ("Reorder at <5", "Reorder at >5"),
        ("Reorder if stock != 0", "Reorder if stock = 0"),
        ("Ana teaches C++", "Ana teaches C#"),
        ("Ana's blood is A+", "Ana's blood is A-"),
        ("The dose is .5 ml", "The dose is 5 ml"),
        ("The shelf is 6' deep", 'The shelf is 6" deep'),
        ("Ana takes vitamin A", "Ana takes vitamin"),
    ],
)
def test_sentences_that_differ_in_a_particular_are_not_even_candidates(one, other):
    assert reading(one).gist != reading(other).gist
    assert reading(one).frame != reading(other).frame


def test_other_owners_keys_and_days_are_not_merged(scope):
    earlier = timezone.now() - timedelta(3)
    write(person(scope, "ben"), Fact(FIVE_WAYS[0]))
    write(scope, Fact(FIVE_WAYS[1]), Fact(FIVE_WAYS[2], key="a"), Fact(FIVE_WAYS[3], shared=True))
    write(scope, Fact("The van broke yesterday", valid_from=earlier), Fact("Van broke yesterday"))
    assert sleep(scope, "merge_duplicates").changes == 0


@pytest.mark.parametrize(
    ("field", "values", "left"),
    [
        ("metadata", [{}, {"shop": 1}, {"shop": 2}, {"shop": 2}], [{}, {"shop": 1}, {"shop": 2}]),
        ("label", ["", "NORTH", "SOUTH"], ["NORTH", "SOUTH"]),
    ],
)
def test_a_merge_loses_no_metadata_and_no_label(scope, field, values, left):
    write(scope, *(Fact(text, **{field: v}) for text, v in zip(FIVE_WAYS, values, strict=False)))
    sleep(scope, "merge_duplicates")
    assert [getattr(fact, field) for fact in standing(scope, "fact")] == left


def test_an_edit_survives_a_merge_as_it_is(scope):
    _, wrong = write(scope, Fact(FIVE_WAYS[0], importance=9), Fact("Deliveries come on Monday"))
    edit = edit_memory(scope, memory_id=wrong.pk, content=FIVE_WAYS[1], importance=2)
    sleep(scope, "merge_duplicates")
    [kept] = standing(scope, "fact", valid_to=None)
    assert (kept, kept.importance) == (edit, 2)


def test_a_model_merges_a_paraphrase_and_is_not_asked_about_another_object(scope):
    texts = [FIVE_WAYS[0], "Deliveries turn up on Tuesday"]
    write(scope, *map(Fact, [*texts, "We buy crisps from Acme", "We buy cola from Acme"]))
    sleep(scope, "merge_duplicates", model=(model := answers("1")))
    assert len(standing(scope, "fact")) == 3
    assert "cola" not in model.requests[0].messages[0].text


def test_a_name_in_four_conversations_is_one_entity_for_each_person(scope):
    for text in ["Ask DGIA about crisps", "DGIA were late", "Is dgia open?", "Pay DGIA's bill"]:
        chat(scope, (text, []))
    chat(person(scope, "ben"), ("We owe DGIA money", []))
    sleep(scope)
    ours, his = standing(scope, "entity")
    assert (ours.content, ours.person_id, his.content) == ("DGIA", scope.person_id, "DGIA")
    assert len(rows(scope, Source, memory=ours)) == 4

    [fact] = write(scope, Fact("DGIA supplies Corner Shop", shared=True))
    sleep(scope)
    assert [(e.content, e.person_id) for e in standing(scope, "entity")] == [
        ("DGIA", None),
        ("Corner Shop", None),
    ]
    assert [link.relation for link in rows(scope, Link, fact=fact)] == ["SUPPLIES"]
    forget(scope, memory_ids=[fact.pk])
    assert rows(scope, Memory, kind="entity") == []


def test_a_model_finds_only_names_that_are_there(scope):
    write(scope, Fact("Acme supplies crisps"))
    sleep(scope, "entity_linking", model=answers("Acme", "Globex"))
    assert [entity.content for entity in standing(scope, "entity")] == ["Acme"]


def test_trouble_is_marked_until_an_edit_takes_it_away(scope):
    bad, fine = write(scope, Fact("The cheese came damaged"), Fact("The milk is never damaged"))
    sleep(scope, "tag_risk")
    assert [read(scope, f).metadata for f in (bad, fine)] == [{"negative_context": True}, {}]
    edit = edit_memory(scope, memory_id=bad.pk, content="The cheese came on time")
    sleep(scope, "tag_risk")
    assert read(scope, edit).metadata == {}


def test_a_pending_connection_becomes_a_link_unless_its_target_is_anothers(scope):
    [mine], [his] = write(scope, Fact("tea")), write(person(scope, "ben"), Fact("coffee"))
    pending = [{"target": str(m.pk), "relation": "goes with"} for m in (mine, his)] + [7, {}]
    write(scope, Fact("cake", metadata={"pending_connections": pending}))
    sleep(scope, "pending_edges")
    assert [(x.target_id, x.relation) for x in rows(scope, Link)] == [(mine.pk, "GOES_WITH")]


def test_a_meta_node_follows_its_facts(scope):
    facts = write(
        scope, *(Fact(f"We buy {x}", label=f"SUPPLIER:{x}") for x in ("tea", "jam", "oil"))
    )
    write(scope, *(Fact(f"Note {n}", label="META:NOTES") for n in range(3)))
    write(person(scope, "ben"), Fact("We buy rope", label="SUPPLIER"))
    sleep(scope)
    [node] = standing(scope, "summary")
    assert (node.label, node.metadata["members"]) == ("META:SUPPLIER", 3)
    edit_memory(scope, memory_id=facts[0].pk, content="We buy cocoa")
    assert standing(scope, "summary") == []  # It had the old wording.
    sleep(scope)
    [node] = standing(scope, "summary")
    assert node.content.endswith("We buy jam; We buy oil; We buy cocoa")
    forget(scope, memory_ids=[facts[1].pk])
    sleep(scope)
    assert rows(scope, Memory, kind="summary") == []


def test_the_profile_keeps_what_fits_its_schema_and_what_was_stated(scope):
    name = told(scope, "She goes by Annie", label="SOUL:name")
    stray = told(scope, "She had soup for lunch", label="SOUL", importance=2)
    [stated] = write(scope, Fact("She has a cat", label="SOUL"))
    sleep(scope, "soul_corrections")
    assert [read(scope, fact).label for fact in (name, stray, stated)] == ["SOUL", "", "SOUL"]
    assert read(scope, name).metadata == {"profile_field": "name"}


def test_summaries_and_entities_change_no_recall_until_an_overview_is_asked_for(scope):
    things = ["tea from Arla", "jam in Leeds", "rope for Ines", "soap at DGIA"]
    said = [f"We ordered {n} cases of {things[n % 4]}" for n in range(120)]
    write(scope, *(Episode(text, thread=f"t{n // 10}") for n, text in enumerate(said)))

    def results():
        questions = ["What was said about tea from Arla?", "What did we order in Leeds?"]
        return [(x.memory, x.score) for q in questions for x in recall(scope, q, limit=50)]

    before = results()
    sleep(scope)
    summaries = standing(scope, "summary")
    assert [len(rows(scope, Source, memory=each)) for each in summaries] == [50, 50]
    assert len(standing(scope, "episode")) == 120
    assert results() == before
    assert recall(scope, "Give me a summary of what was said")[0].memory in summaries


def test_a_correction_and_a_silence_give_private_lessons_that_go_with_their_turns(scope):
    for _ in range(2):
        chat(scope, ("What sold best?", []), ("no, I meant by units", []), ("No thanks", []))
    [silent] = chat(scope, ("Chart the year", None))
    sleep(scope)
    [lesson] = standing(scope, "summary", label="LESSON", person=scope.person_id)
    assert "by units" in lesson.content
    assert lesson in [x.memory for x in recall(scope, "What sold best?", relevant_only=True)]
    with time_machine.travel(timezone.now() + timedelta(2)):
        sleep(scope)
    assert "Chart the year”, no answer came" in standing(scope, "summary")[1].content
    forget(scope, memory_ids=[silent.pk])
    assert standing(scope, "summary") == [lesson]


def test_a_tool_that_failed_in_a_run_gives_a_lesson(scope):
    model = ScriptedProvider(call("top_sellers", limit="many"), "That did not work.")
    turn = Agent(model, STORE.tools, given=[scope]).run("What sold best?")
    import_conversation(scope, turns=[turn], started_at=timezone.now())
    consolidate_now(Scope(scope.tenant_id))
    [lesson] = standing(scope, "summary")
    assert lesson.content.endswith("“What sold best?”, top_sellers failed.")


def test_a_habit_becomes_one_shared_draft_that_matches_its_first_question(scope):
    habit(scope, HABIT, times=2)
    habit(scope, ["product_lookup", "product_lookup", "remember"])
    sleep(scope)
    assert rows(scope, SkillVersion) == []
    chat(person(scope, "ben"), ("Marigold wants it all", HABIT))
    sleep(scope)
    [skill] = rows(scope, SkillVersion)
    memory = read(scope, skill)
    assert (skill.tools, skill.first_tool, memory.person_id) == (HABIT, HABIT[0], None)
    assert "Marigold" not in memory.content
    assert len(rows(scope, Source, memory=memory)) == 14
    approve_skill(scope, memory_id=skill.pk)
    for question in ("What is running low?", "Which products are low on stock?"):
        assert matching_skills(scope, question) == [memory]
    for question in ("My sister is vegan", "What sold best last week?", "Chart sales this month"):
        assert matching_skills(scope, question) == []


def test_drafts_are_capped_by_those_waiting_and_a_rejected_one_does_not_return(scope):
    habit(scope, HABIT)
    habit(scope, ["product_lookup", "update_stock"])
    sleep(scope, "procedural_promotion", most_waiting=1)
    [first] = rows(scope, SkillVersion)
    reject_skill(scope, memory_id=first.pk)
    habit(scope, HABIT)
    sleep(scope, "procedural_promotion")
    [second] = rows(scope, SkillVersion, status="draft")
    assert second.preconditions == [["product_lookup", "update_stock"]]


@pytest.mark.parametrize("accept", [True, False])
def test_a_model_finds_a_broken_pattern_and_the_critic_screens_it(scope, accept):
    for between in ("product_lookup", "sales_chart", "revenue_summary"):
        habit(scope, [HABIT[0], between, HABIT[1]], times=1)
    words = {"name": "Reorder", "description": "When products are low on stock."}
    skills = [{"tools": tools, **words} for tools in (HABIT[:2], HABIT[1::-1], ["made", "up"])]
    model = ScriptedProvider(json.dumps({"skills": skills}), json.dumps({"accept": accept}))
    sleep(scope, "procedural_promotion", model=model, critic=True)
    assert [(s.name, s.tools) for s in rows(scope, SkillVersion)] == [
        ("Reorder", HABIT[:2])
    ] * accept
    assert not any("Marigold" in request.messages[0].text for request in model.requests)


def babble(request):
    sentence = "Deliveries come on Tuesday. "
    skill = {"tools": HABIT, "name": sentence, "description": sentence}
    many = {"answers": [{"item": 1, "text": sentence}] * 500, "skills": [skill] * 500}
    return json.dumps({**many, "summary": sentence * 500})


@pytest.mark.parametrize("reply", ["Certainly!", babble])
def test_a_bad_reply_fails_its_phase_loses_nothing_and_is_metered(scope, reply):
    texts = [FIVE_WAYS[0], "Deliveries turn up on Tuesday", "The van from DGIA goes to Leeds"]
    write(scope, *(Fact(text, label="SOUL") for text in texts))
    habit(scope, HABIT)
    chat(scope, ("What sold best?", []), ("no, I meant by units", []))
    sleep(scope, "entity_linking")
    write(scope, Fact("Acme supplies crisps, but not always"))
    before = {(m.pk, m.content, m.hidden, m.label) for m in rows(scope, Memory)}
    model = ScriptedProvider(*[reply] * 9)
    options = STORE.phase_options | {"episodic_summary": {"above": 10, "batch": 10}}
    completer = ModelCompleter(gateway(scope, model))
    report = consolidate(Scope(scope.tenant_id), completer=completer, options=options)
    failed = [phase for phase in phases_of(report).values() if phase.status == "failed"]
    assert [(p.model_calls, p.reason.startswith("The reply")) for p in failed] == [(1, True)] * 9
    assert len(rows(scope, ModelCall)) == 9
    assert {(m.pk, m.content, m.hidden, m.label) for m in rows(scope, Memory)} == before
    assert sleep(scope).changes
    assert len(rows(scope, SkillVersion)) == 1
