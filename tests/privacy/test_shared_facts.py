from memory.models import Origin
from memory.store.deletion import forget_thread
from memory.store.episodes import Episode
from memory.store.facts import Fact
from tests.memory.test_facts import write
from tests.privacy.scanning import erase, tables_holding

WORDS = "The milk supplier is Zanzibarly"


def test_a_fact_that_two_people_told_goes_with_the_second_of_them(tenant, scope, teammate):
    asked = write(scope, Episode(f"Remember this. {WORDS}"))
    write(scope, Fact(WORDS, sources=[asked.pk], shared=True))
    again = write(teammate.scope, Episode(WORDS))
    write(teammate.scope, Fact(WORDS, sources=[again.pk], shared=True, origin=Origin.EXTRACTED))
    erase(scope)
    assert tables_holding(tenant, "zanzibarl")
    erase(teammate.scope)
    assert not tables_holding(tenant, "zanzibarl")


def test_a_fact_is_erased_with_its_teller_after_their_conversation_was_deleted(tenant, scope):
    asked = write(scope, Episode(f"Remember this, wombat. {WORDS}", thread="chat"))
    write(scope, Fact(WORDS, sources=[asked.pk], shared=True))
    forget_thread(scope, thread="chat")
    assert not tables_holding(tenant, "wombat")
    assert tables_holding(tenant, "zanzibarl")
    erase(scope)
    assert not tables_holding(tenant, "zanzibarl")
