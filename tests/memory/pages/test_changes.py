from datetime import UTC, datetime

import pytest

from memory.skills import Skill
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.notes import Note
from memory.store.queries import find_memory
from tenants.models import AuditEntry
from tenants.scope import scoped
from tests.memory.pages.reader import rows, words


def add(reader, content, audience="private", **more):
    typed = {"content": content, "audience": audience, "tenant": reader.scope.tenant_id, **more}
    return reader.client.post("/memory/new", typed, follow=True)


def test_an_added_fact_is_private_or_shared_as_chosen(me, teammate):
    add(teammate, "Mine")
    add(teammate, "Ours", "shared")
    assert "Already remembered" in add(teammate, "ours.", "shared").text
    assert teammate.listed() == ["Ours", "Mine"]
    assert me.listed() == ["Ours"]


def test_a_fact_typed_for_another_workspace_is_held_back(me, outsider):
    page = add(me, "For the other shop", tenant=outsider.scope.tenant_id)
    assert page.status_code == 409
    assert me.listed() == outsider.listed() == []


def test_new_words_make_a_version_and_a_new_label_does_not(me):
    fact = me.write(Fact("Open\nat 8", importance=6.34))
    me.submit(me.page(fact, "/edit"), content="Open\r\nat 8", label="Hours", importance="6.3")
    kept = find_memory(me.scope, fact.pk)
    assert (kept.label, kept.importance, kept.valid_to) == ("Hours", 6.34, None)
    page = me.submit(me.page(fact, "/edit"), content="Open at 9")
    assert "True now" in words(page)
    assert find_memory(me.scope, fact.pk).valid_to is not None
    assert me.listed() == ["Open at 9"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"content": "Open at 9", "importance": "11"}, "from 1 to 10"),
        ({"content": "Open at 9", "importance": "nan"}, "from 1 to 10"),
        ({"content": "9" * 32_001}, "The limit is 32,000"),
    ],
)
def test_an_error_keeps_what_was_typed(me, typed, message):
    page = me.submit(me.page(me.write(Fact("Open at 8")), "/edit"), label="Hours", **typed)
    assert page.status_code == 400
    assert message in page.text
    assert f"{typed['content']}</textarea>" in page.text
    assert 'value="Hours"' in page.text
    assert me.listed() == ["Open at 8"]


@pytest.mark.parametrize("kind", [Fact, Note])
def test_a_stale_edit_shows_both_texts_and_can_be_saved_again(me, teammate, kind):
    memory = me.write(kind("Open at 8", shared=True))
    stale_tab = me.page(memory, "/edit")
    teammate.submit(teammate.page(memory, "/edit"), content="Open at 9")
    warned = me.submit(stale_tab, content="Open at 10")
    assert warned.status_code == 409
    assert "It now says: Open at 9" in words(warned)
    assert "Open at 10</textarea>" in warned.text
    assert me.listed() == ["Open at 9"]
    saved = me.submit(warned, content="Open at 10")
    assert me.listed() == ["Open at 10"]
    assert rows(saved) == (["Open at 10", "Open at 9", "Open at 8"] if kind is Fact else [])


def test_an_edit_of_what_was_forgotten_meanwhile_is_offered_as_a_new_fact(me):
    fact = me.write(Fact("Open at 8"))
    stale_tab = me.page(fact, "/edit")
    me.client.post(f"/memory/{fact.pk}/forget")
    assert "Open at 9</textarea>" in me.submit(stale_tab, content="Open at 9").text
    assert me.listed() == []


def test_nobody_else_changes_a_private_memory(me, teammate, outsider):
    fact = teammate.write(Fact("Mine"))
    form = teammate.page(fact, "/edit")
    for reader in (me, outsider):
        assert reader.submit(form, content="Theirs").status_code == 404
        assert reader.client.post(f"/memory/{fact.pk}/forget").status_code == 404
    assert teammate.listed() == ["Mine"]


def test_a_member_cannot_change_or_forget_a_shared_skill(me, teammate):
    skill = me.write(Skill("Close up", shared=True))
    assert "/forget" not in teammate.page(skill).text
    assert teammate.submit(me.page(skill, "/edit"), label="Mine").status_code == 403
    assert teammate.client.post(f"/memory/{skill.pk}/forget").status_code == 403
    assert "Saved." in me.submit(me.page(skill, "/edit"), label="Evening").text
    me.client.post(f"/memory/{skill.pk}/forget")
    assert teammate.listed() == []


def test_the_confirmation_names_what_goes_and_takes_nothing(me):
    said = me.write(Episode("We use Muller"))
    fact = me.write(Fact("Muller", origin="extracted", sources=[said.pk]))
    with scoped(me.scope):
        audited = AuditEntry.objects.count()
    assert "Deleted with it" in me.page(said, "/forget").text
    assert rows(me.page(said, "/forget")) == ["Muller"]
    assert "No longer recalled" in me.page(fact, "/forget").text
    assert rows(me.page(fact, "/forget")) == ["We use Muller"]
    assert len(me.listed()) == 2
    with scoped(me.scope):
        assert AuditEntry.objects.count() == audited
    assert "Forgotten." in me.client.post(f"/memory/{fact.pk}/forget", follow=True).text
    assert me.listed() == []


@pytest.mark.parametrize(("query", "left"), [("", ["Arla"]), ("?versions", [])])
def test_other_versions_go_only_when_asked(me, query, left):
    me.write(Fact("Arla", key="milk", valid_from=datetime(2024, 3, 1, tzinfo=UTC)))
    fact = me.write(Fact("Muller", key="milk"))
    assert ("Other versions stay" in me.page(fact, f"/forget{query}").text) == bool(left)
    me.client.post(f"/memory/{fact.pk}/forget{query}")
    assert me.listed(as_of="2024-04-01") == left


@pytest.mark.parametrize(("query", "left"), [("", []), ("?keep_later", ["Muller"])])
def test_forgetting_an_earlier_value_says_that_the_current_one_goes(me, query, left):
    old = me.write(Fact("Arla", key="milk", valid_from=datetime(2024, 3, 1, tzinfo=UTC)))
    me.write(Fact("Muller", key="milk"))
    assert ("is deleted with it" in me.page(old, f"/forget{query}").text) == (not left)
    me.client.post(f"/memory/{old.pk}/forget{query}")
    assert (me.listed(), me.listed(as_of="2024-04-01")) == (left, [])


def test_an_old_wording_can_be_read_and_its_edit_page_has_the_current_one(me):
    old = me.write(Fact("Open at 8"))
    me.submit(me.page(old, "/edit"), content="Open at 9")
    assert "Edit the current version" in me.page(old).text
    assert "Open at 9</textarea>" in me.page(old, "/edit").text
    me.submit(me.page(old, "/edit"), content="Open at 10")
    assert me.listed() == ["Open at 10"]


def test_a_corrected_message_becomes_a_fact_and_leaves_the_list(me):
    said, _ = (me.write(Episode("Deliveries come at noon", speaker="user")) for _ in range(2))
    page = me.submit(me.page(said, "/edit"), content="Deliveries come at 10am", label="Hours")
    assert "It is now a fact" in page.text
    assert "Label Hours" in words(page)
    assert me.listed() == me.listed(layer="semantic") == ["Deliveries come at 10am"]
