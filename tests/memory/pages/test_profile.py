"""The standing profile, as its person sees and changes it."""

import re
from html import unescape

from memory.profile import profile_of
from memory.store.episodes import Episode
from memory.store.facts import Fact
from tests.memory.pages.reader import words

ALLERGY, HOME = "I am allergic to peanuts.", "I live in Leeds."
SAID = f"{HOME} The van is late. {ALLERGY}"


def lines(reader):
    """Each line's text, with the addresses that take it out, correct it and forget it."""
    page = reader.client.get("/memory").text
    items = re.findall(r'<p id="line-\d+"><bdi>(.*?)</bdi>(.*?)</li>', page, re.S)
    return {unescape(x): re.findall(r'(?:action|href)="(.*?)"', rest) for x, rest in items}


def test_the_page_opens_with_the_persons_own_profile(me, teammate):
    me.write(Episode(SAID, speaker="user"))
    me.write(Fact("Call me <b>Ana</b>", label="SOUL"))
    assert set(lines(me)) == {ALLERGY, HOME, "Call me <b>Ana</b>"}
    page = me.client.get("/memory")
    assert "<b>" not in page.text
    assert words(page).index("Always kept in mind") < words(page).index("What is known")
    assert "Always kept in mind" not in me.client.get("/memory", {"q": "van"}).text
    assert lines(teammate) == {}
    for url in lines(me)[HOME]:
        assert teammate.client.post(url, {"content": "Mine"}).status_code == 404


def test_a_line_that_is_taken_out_is_still_remembered(me):
    me.write(Episode(SAID, speaker="user"))
    me.client.post(lines(me)[HOME][0])
    assert (list(lines(me)), me.listed()) == ([ALLERGY], [SAID])


def test_a_corrected_line_stays_in_the_profile_and_spares_the_rest_of_its_message(me):
    me.write(Episode(SAID, speaker="user"))
    edit = lines(me)[HOME][1]
    assert f"{HOME}</textarea>" in me.client.get(edit).text
    assert me.client.post(edit, {"content": " "}).status_code == 400
    me.client.post(edit, {"content": "Home is York"})
    assert set(lines(me)) == {ALLERGY, "Home is York"}
    assert me.listed() == ["Home is York", f"The van is late. {ALLERGY}"]
    assert me.client.post(edit, {"content": "Again"}).status_code == 404


def test_a_forgotten_line_goes_wherever_it_was_said(me):
    me.write(Episode(HOME, speaker="user"))
    me.write(Episode(SAID, speaker="user"))
    forget = lines(me)[HOME][2]
    assert HOME in me.client.get(forget).text
    me.client.post(forget)
    assert (list(lines(me)), me.listed()) == ([ALLERGY], [f"The van is late. {ALLERGY}"])


def test_a_facts_page_puts_it_in_and_an_edit_keeps_it_there(me):
    fact = me.write(Fact("The shop shuts at five"))
    assert "Always keep in mind" in me.page(fact).text
    me.client.post(f"/memory/{fact.pk}/profile", {"included": ""})
    me.submit(me.page(fact, "/edit"), content="The shop shuts at six")
    assert [each.text for each in profile_of(me.scope).entries] == ["The shop shuts at six"]
    me.client.post(f"/memory/{fact.pk}/profile")
    assert (lines(me), me.listed()) == ({}, ["The shop shuts at six"])


def test_a_line_stays_out_when_another_of_its_message_is_corrected(me):
    me.write(Episode(SAID, speaker="user"))
    me.client.post(lines(me)[ALLERGY][0])
    me.client.post(lines(me)[HOME][1], {"content": "I live in York."})
    assert list(lines(me)) == ["I live in York."]
