from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memory.consolidation.runner import consolidate
from memory.models import Origin
from memory.profile import profile_of, set_in_profile
from memory.store.deletion import forget
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.text.statements import Rank, traits
from tenants.errors import Invalid
from tenants.members import member_scope
from tenants.scope import Scope
from tests.memory.recall.helpers import write


def said(text, **fields):
    return Episode(text, speaker="user", **fields)


def lines(scope, **options):
    return [entry.text for entry in profile_of(scope, **options).entries]


@pytest.mark.parametrize(
    ("sentence", "rank"),
    [
        ("I am allergic to peanuts.", Rank.VITAL),
        ("My son has a severe nut allergy", Rank.VITAL),
        ("I’m a vegetarian.", Rank.VITAL),
        ("I'm six months pregnant!", Rank.VITAL),
        ("I use a wheelchair.", Rank.VITAL),
        ("I don't eat pork", Rank.VITAL),
        ("I take warfarin every day.", Rank.VITAL),
        ("Ich bin Vegetarierin.", Rank.VITAL),
        ("Soy alérgica a los cacahuetes.", Rank.VITAL),
        ("Je suis enceinte.", Rank.VITAL),
        ("My name is Priya.", Rank.IDENTITY),
        ("I have two young kids.", Rank.IDENTITY),
        ("Always answer in metric units.", Rank.IDENTITY),
        ("From now on, keep it short.", Rank.IDENTITY),
        ("I really dislike open-plan offices.", Rank.PREFERENCE),
        ("I have a severe shellfish allergy.", Rank.VITAL),
        ("My peanut allergy is getting worse.", Rank.VITAL),
        ("I was diagnosed with asthma last year.", Rank.VITAL),
        ("I have a bad back.", Rank.VITAL),
        ("I can't eat gluten.", Rank.VITAL),
        ("I live in Leeds with my wife Anna and I am diabetic.", Rank.VITAL),
        ("As a diabetic, I plan my meals.", Rank.VITAL),
        ("Give me the allergy sheet for the brownies.", Rank.NONE),
        ("Write me an email to a customer who is pregnant.", Rank.NONE),
        ("I need to reorder insulin for the pharmacy shelf.", Rank.NONE),
        ("I have a customer who is pregnant.", Rank.NONE),
        ("We sell vegan cakes.", Rank.NONE),
        ("I'm ordering vegan cakes for the shop.", Rank.NONE),
        ("Am I allergic to anything?", Rank.NONE),
        ("If I were vegan I would miss cheese.", Rank.NONE),
        ("Peanut allergies are common.", Rank.NONE),
        ("I like that.", Rank.NONE),
        ("Never mind.", Rank.NONE),
    ],
)
def test_what_people_say_of_themselves_is_ranked(sentence, rank):
    assert max((each for _, each in traits(sentence)), default=Rank.NONE) == rank


def test_it_holds_the_persons_own_sentences_and_nobody_elses(scope, tenant, make_member):
    write(
        scope,
        said("The van is late again. I am allergic to peanuts. Order more tea."),
        said("I'm vegan, so what can I cook tonight?"),
        Episode("I am diabetic.", speaker="Harlow"),
        Episode("I am a language model.", speaker="assistant"),
    )
    assert set(lines(scope)) == {"I am allergic to peanuts.", "I'm vegan"}
    assert lines(member_scope(make_member(tenant).user_id, tenant.id)) == []


def test_vital_entries_come_first_and_outlast_a_full_budget(scope):
    write(scope, said("I am allergic to peanuts."), Fact("Needs step-free access", importance=9))
    write(scope, *(said(f"I prefer blend number {n} for my morning coffee.") for n in range(60)))
    profile = profile_of(scope)
    assert lines(scope)[:2] == ["I am allergic to peanuts.", "Needs step-free access"]
    assert sum(entry.tokens for entry in profile.entries) <= 250
    assert len(profile.entries) + profile.left_out == 62
    assert len(lines(scope, token_budget=10)) == 2


def test_a_fact_stands_for_its_sentence_and_takes_it_along_when_superseded(scope):
    [message] = write(scope, said("I live in Leeds. I am allergic to shellfish."))
    write(scope, Fact("The person lives in Leeds", key="home", sources=[message.pk]))
    assert lines(scope) == ["I am allergic to shellfish.", "The person lives in Leeds"]
    write(scope, Fact("The person lives in York", key="home", label="SOUL"))
    assert lines(scope) == ["I am allergic to shellfish.", "The person lives in York"]


def test_a_vital_sentence_stays_when_only_its_other_half_was_learned(scope):
    sentence = "I am allergic to peanuts and I live in Leeds."
    [message] = write(scope, said(sentence))
    write(scope, Fact("The person lives in Leeds", key="home", sources=[message.pk]))
    write(scope, Fact("The person lives in York", key="home"))
    assert lines(scope) == [sentence]


def test_a_vital_sentence_goes_when_its_vital_fact_is_superseded(scope):
    [message] = write(scope, said("I am strictly vegetarian."))
    write(scope, Fact("The person is vegetarian", key="diet", sources=[message.pk]))
    write(scope, Fact("The person eats fish", key="diet", label="SOUL"))
    assert lines(scope) == ["The person eats fish"]


def test_a_retraction_replaces_only_what_it_retracts(scope):
    for text in ("I am vegan.", "My son is vegan.", "I'm no longer vegan."):
        write(scope, said(text))
    assert lines(scope) == ["I'm no longer vegan.", "My son is vegan."]


def test_a_person_takes_one_sentence_out_and_pins_a_fact(scope):
    message, fact = write(scope, said("I am vegan. I love jazz."), Fact("Works from a barge"))
    jazz = profile_of(scope).entries[1]
    set_in_profile(scope, memory_id=message.pk, included=False, span=jazz.span)
    set_in_profile(scope, memory_id=fact.pk, included=True)
    assert set(lines(scope)) == {"I am vegan.", "Works from a barge"}
    with pytest.raises(Invalid, match="Only a fact"):
        set_in_profile(scope, memory_id=message.pk, included=True)
    forget(scope, memory_ids=[message.pk])
    assert lines(scope) == ["Works from a barge"]


def test_no_deep_sleep_drops_a_vital_fact(scope):
    learned = {"origin": Origin.EXTRACTED}
    write(
        scope,
        Fact("Has a shellfish allergy", label="SOUL", importance=2, **learned),
        Fact("Faints at the sight of blood", label="SOUL", **learned),
        Fact("Uses a wheelchair", importance=2, **learned),
    )
    before = lines(scope)
    for months in (0, 2, 12):
        with time_machine.travel(timezone.now() + timedelta(days=30 * months)):
            options = {"soul_corrections": {"schema": {"name": ("called",)}}}
            consolidate(Scope(scope.tenant_id), options=options)
    assert len(before) == 3
    assert lines(scope) == before
