from decimal import Decimal

from agents.models import ModelCall
from memory.consolidation.reports import end_report, reports_of
from memory.models import Change, Memory
from memory.store.edits import edit_memory
from memory.store.queries import find_memory
from tenants.scope import scoped
from tests.support.jobs import perform_job


def importance(shop):
    return find_memory(shop.member.scope, shop.fact.pk).importance


def test_a_report_shows_before_and_after_and_is_undone_once(shop, operator):
    page = operator.read("memory_report_change", shop.report.pk, bookkeeping="")
    assert "was <del>5</del>, now <ins>5.5</ins>" in page
    operator.read("memory_report_undo", shop.report.pk)
    assert importance(shop) == 5.5
    assert "Undid Deep Sleep 1." in operator.post("memory_report_undo", shop.report.pk)
    assert importance(shop) == 5
    assert "undone already" in operator.post("memory_report_undo", shop.report.pk)


def test_undo_names_what_was_edited_since(shop, operator):
    edit_memory(shop.member.scope, memory_id=shop.fact.pk, importance=9)
    page = operator.post("memory_report_undo", shop.report.pk)
    assert "Milk is" in page.partition("Not undone, because")[2].partition("</section>")[0]
    assert importance(shop) == 9


def test_changes_are_paged(shop, operator, scope):
    where = {"tenant_id": scope.tenant_id, "report": shop.report, "memory_id": shop.fact.pk}
    with scoped(scope):
        Change.objects.bulk_create(
            Change(**where, phase="many", action="update", reason=f"Number {n}.") for n in range(60)
        )
    page = operator.read("memory_report_change", shop.report.pk, phase="many", page=2)
    assert ("Number 49." in page, "Number 50." in page) == (False, True)


def test_a_preview_is_queued_and_its_page_refreshes_until_it_is_done(operator, scope):
    assert 'http-equiv="refresh"' in operator.post("memory_report_start", mode="preview")
    assert "Try again when it has ended" in operator.post("memory_report_start", mode="run")
    with scoped(scope):
        report = reports_of(scope).get()
    perform_job("consolidation", report.pk)
    page = operator.read("memory_report_change", report.pk)
    assert 'http-equiv="refresh"' not in page
    assert "This is a preview" in page
    operator.post("memory_report_start", mode="run")
    with scoped(scope):
        second = reports_of(scope).get(number=2)
    end_report(scope, second, "interrupted")
    assert not second.dry_run


def test_an_unknown_price_is_never_counted_as_nothing(operator, scope):
    def call(cost):
        with scoped(scope):
            ModelCall.objects.create(tenant_id=scope.tenant_id, model="m", cost_usd=cost)
        return operator.read("index")

    assert "$0.00" not in call(None)
    assert "$1.50 + unknown" in call(Decimal("1.5"))


def test_a_trace_is_in_order_and_loses_a_memory_that_is_forgotten(shop, operator, scope):
    trace = operator.read("agents_run_change", shop.run.pk).partition('class="card trace"')[2]
    parts = ["Message", "Milk is", "Tool: low_stock", "shelf", "Found &lt;img", "Failed", "broke"]
    assert sorted(parts, key=trace.index) == parts
    assert "I said" in operator.read("memory_memory_forget", shop.fact.pk)
    operator.post("memory_memory_forget", shop.fact.pk)
    assert "Milk is" not in operator.read("agents_run_change", shop.run.pk)
    assert operator.audited("admin.memory_forgotten")[0].actor.startswith("person:")
    with scoped(scope):
        assert not Memory.objects.filter(pk=shop.fact.pk).exists()


def test_memories_are_searched_and_filtered(shop, operator):
    def found(**query):
        page = operator.read("memory_memory_changelist", **query)
        return "Milk is" in page, "I said" in page

    assert found(state="current", owner="private") == (True, True)
    assert found(q="MILK") == (True, False)
    assert found(kind="episode") == (False, True)
    assert found(owner="shared") == (False, False)


def test_a_refusal_leads_a_superuser_to_the_admin_and_a_member_to_the_chat(superuser, shop):
    assert "Go to the admin" in superuser.client.get("/").text
    assert "Back to the chat" in shop.member.client.get("/admin/").text


def test_lists_name_each_member(shop, operator):
    for name in ("agents_conversation", "agents_run", "agents_performance", "memory_memory"):
        assert shop.member.membership.user.username in operator.read(f"{name}_changelist")
