from datetime import UTC, datetime
from uuid import uuid4

import pytest

from memory.reminders import Reminder
from memory.skills import Skill
from memory.store.episodes import Episode
from memory.store.facts import Fact
from tests.memory.pages.reader import rows, words

HOSTILE = '"><script>x</script><img src=x onerror=y>'


@pytest.mark.parametrize("tail", ["", "/edit", "/forget", "/graph"])
def test_a_private_memory_is_its_owners_and_a_shared_one_the_tenants(me, teammate, outsider, tail):
    private, shared = teammate.write(Fact("Mine")), teammate.write(Fact("Ours", shared=True))
    readers = (teammate, me, outsider)
    assert [reader.page(private, tail).status_code for reader in readers] == [200, 404, 404]
    assert [reader.page(shared, tail).status_code for reader in readers] == [200, 200, 404]


def test_the_timeline_gives_each_version_its_period(me):
    old = me.write(Fact("Arla", key="milk", valid_from=datetime(2024, 3, 1, tzinfo=UTC)))
    me.write(Fact("Muller", key="milk", valid_from=datetime(2024, 6, 1, tzinfo=UTC)))
    page = me.page(old)
    assert rows(page) == ["Muller", "Arla"]
    assert "Muller From 1 Jun 2024 Added directly True now" in words(page)
    assert "Arla 1 Mar 2024 to 1 Jun 2024" in words(page)
    assert "No longer true" in words(page)


def test_only_its_speaker_sees_the_message_behind_a_shared_fact_even_after_an_edit(me, teammate):
    thread = str(uuid4())
    said = teammate.write(Episode("Between us, Muller.", thread=thread, run_id=uuid4()))
    fact = teammate.write(Fact("Muller", shared=True, origin="extracted", sources=[said.pk]))
    edited = me.submit(me.page(fact, "/edit"), content="Müller Dairy").context["it"].memory
    for version in (fact, edited):
        assert "Between us" in teammate.page(version).text
        assert f'href="/chats/{thread}"' in teammate.page(version).text
        for tail in ("", "/forget"):
            assert "Between us" not in me.page(version, tail).text
            assert thread not in me.page(version, tail).text


@pytest.mark.parametrize("from_a_turn", [False, True])
def test_a_thread_that_is_no_conversation_gets_no_link(me, from_a_turn):
    thread, run = ("ticket/7", uuid4()) if from_a_turn else (str(uuid4()), None)
    said = me.write(Episode("Hello", thread=thread, run_id=run))
    fact = me.write(Fact("Greets", sources=[said.pk]))
    assert "Open the conversation" not in me.page(said).text + me.page(fact).text
    assert rows(me.page(said)) == ["Greets"]


def test_a_skill_shows_its_steps_and_a_reminder_its_time(me):
    skill = me.write(Skill("Close up", name="Closing", steps=["Count", "Lock"]))
    assert "Closing Close up Count Lock" in words(me.page(skill))
    assert "Status Draft" in words(me.page(skill))
    due = datetime(2090, 7, 3, 12, tzinfo=UTC)
    reminder = me.write(Reminder("Call", due_at=due, timezone="Asia/Tokyo"))
    assert "3 Jul 2090, 13:00 BST" in words(me.page(reminder))


def test_hostile_text_stays_text_on_every_page(me):
    said = me.write(Episode(HOSTILE, speaker=HOSTILE, thread=HOSTILE))
    fact = me.tell(Fact(HOSTILE, label=HOSTILE, sources=[said.pk]), HOSTILE, HOSTILE, "<img>")
    skill = me.write(Skill(HOSTILE, name=HOSTILE, steps=[HOSTILE]))
    reminder = me.write(Reminder(HOSTILE, on_event=HOSTILE))
    pages = [me.client.get(url, {"q": HOSTILE}) for url in ("/memory", "/memory/graph")]
    for memory in (said, fact, skill, reminder):
        pages += [me.page(memory, tail) for tail in ("", "/edit", "/forget")]
    for page in [*pages, me.page(fact, "/graph")]:
        assert "&lt;script&gt;" in page.text
        for markup in ("<script>", "<img src=x", "<img>", '"><script'):
            assert markup not in page.text.lower()
