import pytest

from memory.extraction.supersession import Conflict, assess
from memory.models import Memory


def conflict(old, new, said=None, *, claimed=False):
    return assess(Memory(content=old), new, said=said or new, claimed=claimed)


@pytest.mark.parametrize(
    "case",
    [
        ("The fridge is kept at 3 degrees", "The fridge is kept at -3 degrees"),
        ("Delivery costs £5", "Delivery costs $5"),
        ("The dose is 3.5 ml", "The dose is 35 ml"),
        ("The reorder level is <5", "The reorder level is >5"),
        ("My blood type is A+", "The person's blood type is A-"),
        ("We close at 5pm on Sundays", "we close at noon on Sundays"),
        ("On Sundays the shop opens at 9", "On Sundays the shop now opens at 10:30"),
        ("Our milk supplier is Arla", "The milk supplier is now Hill Farm."),
        ("our juice supplier is Tropicana", "our new juice supplier is Innocent"),
        ("My dentist is Dr Rao", "The user's dentist is Dr Okafor"),
        ("Harlow's driver is Tom", "Harlow's driver is Priya"),
        ("My favourite colour is blue", "My favourite colour is green"),
        ("I live in Leeds", "The person lives in New York"),
        ("The person lives in Leeds", "The person has moved to York"),
        ("Harlow supplies eggs", "Harlow no longer supplies eggs"),
        ("Harlow supplies eggs", "Harlow doesn't supply eggs any more"),
        ("I'm not vegan", "The person is vegan now"),
        ("Mia is pregnant", "Mia isn't pregnant"),
        ("Harlow delivers on Tuesdays", "Harlow now delivers on Fridays"),
        ("Ana has 2 cats", "Ana has 3 cats", "Ana has 3 cats now"),
        ("Mia is allergic to peanuts", "Mia is allergic to cashews", "It's cashews, not peanuts"),
    ],
)
def test_a_plain_correction_needs_no_claim_and_no_model(case):
    assert conflict(*case) is Conflict.CERTAIN


BOTH_HOLD = [
    ("Harlow supplies eggs", "Harlow has a red lorry"),
    ("Harlow supplies eggs", "Harlow supplies cheese"),
    ("Harlow supplies eggs", "Harlow now supplies cheese"),
    ("Harlow supplies eggs", "Harlow does not supply cheese"),
    ("Harlow supplies eggs", "Bellfield supplies eggs"),
    ("Harlow delivers on Tuesdays", "Harlow delivers on Fridays", "They now also come on Fridays"),
    ("Our milk supplier is Arla", "Our cheese supplier is Muller"),
    ("Our milk supplier is Arla", "Our milk supplier is late"),
    ("Our milk supplier is Arla", "Our milk supplier is Muller", "Another milk supplier: Muller"),
    ("Our supplier is Arla", "Our supplier is Harlow"),
    ("I teach C++", "I teach C#"),
    ("My wife is Ana", "My wife is Spanish"),
    ("My favourite colour is blue", "My favourite colour is hard to find in the shops"),
    ("The milk supplier is Arla on Mondays", "The milk supplier is Muller on Fridays"),
    ("Mia is vegan", "Mia is tired", "Mia is tired, and Tom is not vegan"),
    ("I take my pills at 8am", "I take my pills at 8pm"),
    ("Mia is vegan", "Mia is Polish"),
    ("The van is red", "The van is broken"),
    ("My sister is Mia", "My sister is Ana"),
    ("My sister's name is Mia", "My sister's name is Ana"),
    ("Fridge 1 is kept at 3 degrees", "Fridge 2 is kept at 3 degrees"),
    ("The fridge is kept at 3 degrees", "The freezer is kept at -18 degrees"),
    ("We close at 5 on Sundays", "We close at 6 on Mondays"),
    ("We sell 330ml cans", "We now sell 500ml cans"),
    ("I ran a marathon in 2019", "I ran a marathon in 2021"),
    ("The rent was £500", "The rent was £600"),
    ("Ana is 34", "Ana is 170cm"),
    ("The shelf is 2 metres wide", "The shelf is 3 metres high"),
    ("I live in Leeds", "I lived in Paris"),
    ("I live in Leeds", "I live in a flat"),
    ("I live in Leeds", "Mia lives in York"),
    ("I am allergic to peanuts", "I am now allergic to shellfish"),
]


@pytest.mark.parametrize("claimed", [False, True])
@pytest.mark.parametrize("case", BOTH_HOLD)
def test_what_may_hold_beside_the_old_fact_never_retires_it_unasked(case, claimed):
    assert conflict(*case, claimed=claimed) <= Conflict.POSSIBLE


@pytest.mark.parametrize(
    "case",
    [
        ("Harlow supplies eggs", "Harlow has a red lorry"),
        ("The person is vegetarian", "The person is pregnant"),
        ("I am allergic to peanuts", "I am now allergic to shellfish"),
        ("I am allergic to peanuts", "The person has a shellfish allergy"),
        ("I am allergic to peanuts", "I moved to York"),
        ("Acme supplies crisps", "Acme supplies cola", "Acme supplies cola too"),
    ],
)
def test_a_baseless_claim_is_not_even_put_to_the_model(case):
    assert conflict(*case, claimed=True) is Conflict.NONE


@pytest.mark.parametrize(
    ("old", "new", "unclaimed", "claimed"),
    [
        ("Rent is due on Monday", "Rent is due on Friday", Conflict.NONE, Conflict.CERTAIN),
        ("I work at Acme", "I work at Globex", Conflict.NONE, Conflict.POSSIBLE),
        ("Arla brings milk", "We switched milk to Muller", Conflict.POSSIBLE, Conflict.LIKELY),
        ("Ana wohnt in Bonn", "Ana wohnt jetzt in Köln", Conflict.POSSIBLE, Conflict.POSSIBLE),
    ],
)
def test_a_claim_counts_beside_other_evidence(old, new, unclaimed, claimed):
    assert (conflict(old, new), conflict(old, new, claimed=True)) == (unclaimed, claimed)
