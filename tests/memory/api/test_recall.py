from memory.models import Memory
from tenants.scope import Scope, scoped

QUESTION = "Who supplies our milk?"


def test_results_come_best_first_say_why_and_are_counted(admin, tenant):
    best = admin.fact("Arla supplies our milk")
    admin.fact("The milk is kept in the back fridge")
    results = admin.post("/recall", 200, query=QUESTION)["results"]
    assert results[0]["id"] == best
    assert results[0]["score"] > results[1]["score"]
    assert results[0]["why"]
    with scoped(Scope(tenant.id)):
        assert Memory.objects.get(pk=best).accesses == 1


def test_recall_answers_for_now_or_for_a_past_date(admin):
    admin.fact("Our milk supplier is Arla", key="milk", valid_from="2024-03-01")
    admin.fact("We switched milk to Muller", key="milk", valid_from="2024-06-01")
    assert admin.recalled(QUESTION) == ["We switched milk to Muller"]
    assert admin.recalled(QUESTION, as_of="2024-04-15") == ["Our milk supplier is Arla"]


def test_the_options_narrow_a_recall(admin):
    fact, episode = "Arla supplies our milk", "The milk supplier was late"
    admin.fact(fact, importance=9)
    admin.post("/memories/episodic", content=episode, thread="t")
    assert admin.recalled(QUESTION, layers=["episodic"]) == [episode]
    assert len(admin.recalled(QUESTION, limit=1, hops=0, decay=0.3, max_nodes=5)) == 1
    for option in ({"min_importance": 8}, {"max_episodes": 0}, {"outside_thread": "t"}):
        assert admin.recalled(QUESTION, **option) == [fact]
    assert admin.recalled("How far away is Neptune?", relevant_only=True) == []


def test_nobody_recalls_another_persons_memory(admin, member, teammate, outsider, people):
    member.fact("Arla supplies my milk")
    admin.fact("Milk comes on Monday")
    assert len(member.recalled(QUESTION)) == 2
    for caller, who in ((teammate, {}), (admin, {}), (admin, {"user_id": "new"})):
        assert caller.recalled(QUESTION, **who) == ["Milk comes on Monday"]
    assert outsider.recalled(QUESTION) == []
    teammate.post("/recall", 403, query=QUESTION, user_id="new")
    assert "new" not in people()
