from datetime import timedelta
from decimal import Decimal

import pytest
import time_machine
from django.utils import timezone

from store_copilot.importing import reconcile
from store_copilot.importing.undo import undo_import
from store_copilot.models import Connection, Import, ImportJob, Product, SaleLine, StockMovement
from store_copilot.sync import connections, snapshot, worker
from tenants.errors import Conflict
from tenants.models import AuditEntry, Job
from tests.store_copilot.shop import rows, sell
from tests.store_copilot.sync.till import (
    MAPPING,
    WITH_STOCK,
    preview,
    revenue,
    start,
    sync,
    work,
)
from tests.support.jobs import perform_due, perform_job


def changes(connection):
    assert connection.error == ""
    return connection.outcome["added"], connection.outcome["removed"]


def today(scope):
    return scope.tenant.today().isoformat()


@pytest.fixture
def while_reading(monkeypatch):
    """Does something once, between a sync's reading and its writing."""

    def arrange(act):
        take = worker.take_snapshot

        def take_then_act(*args, **kwargs):
            monkeypatch.setattr(worker, "take_snapshot", take)
            snapshot = take(*args, **kwargs)
            act()
            return snapshot

        monkeypatch.setattr(worker, "take_snapshot", take_then_act)

    return arrange


def test_a_preview_gives_rows_period_and_total_and_writes_nothing(scope, till):
    till.sell("1", qty=3, at="2025-03-01 10:00Z")
    till.sell("2", "JAM", price="4.25", at="2025-03-09 10:00Z")
    till.run("INSERT INTO products VALUES ('TEA', 'Tea', 10, 2)")
    outcome = preview(scope, till, WITH_STOCK).outcome
    told = [outcome[name] for name in ("rows", "start", "end", "net_total", "added", "counted")]
    assert told == [2, "2025-03-01", "2025-03-09", "10.25", 2, 1]
    assert rows(scope, SaleLine) == rows(scope, Product) == rows(scope, Import) == []
    assert not Job.objects.filter(tenant=scope.tenant_id).exists()


def test_identical_rows_are_all_kept_and_a_second_sync_touches_nothing(scope, till):
    for _ in range(3):
        till.sell(None, at=timezone.now().replace(second=0))
    till.sell("1", at="2025-10-26 00:30Z")  # In the hour that London has twice.
    assert changes(start(scope, till)) == (4, 0)
    before = rows(scope, SaleLine)
    assert changes(sync(scope)) == changes(sync(scope, everything=True)) == (0, 0)
    assert rows(scope, SaleLine) == before


def test_files_and_syncs_add_nothing_twice_in_either_order(scope, till):
    sell(scope, "2025-03-03 09:00,1,TEA,Tea,6,2.00")
    till.sell("1", qty=6, at="2025-03-03 09:00:41Z")
    till.sell("2", "JAM", at="2025-03-03 10:00Z")
    assert changes(start(scope, till)) == (1, 0)
    assert sell(scope, "2025-03-03 10:00,2,jam,Jam,1,2.0").imported == 0
    assert revenue(scope) == 14


def test_recent_edits_and_deletions_are_corrected_and_older_ones_on_request(scope, till):
    for receipt, days_ago in enumerate([0, 5, 29, 40, 50]):
        till.sell(str(receipt), days_ago=days_ago)
    start(scope, till)
    till.run("UPDATE sales SET qty = 10 WHERE receipt_no IN ('2', '3')")
    till.run("DELETE FROM sales WHERE receipt_no = '1'")
    assert (changes(sync(scope)), revenue(scope)) == ((1, 2), 26)
    assert (changes(sync(scope, everything=True)), revenue(scope)) == ((1, 1), 44)


def test_an_edited_cost_is_corrected_among_identical_lines(scope, till):
    till.sell("1")
    till.sell("1")
    start(scope, till)
    till.run("UPDATE sales SET unit_cost = 0.8 WHERE id = 2")
    sync(scope)
    assert sorted(line.cost or 0 for line in rows(scope, SaleLine)) == [0, Decimal("0.8")]
    assert changes(sync(scope)) == (0, 0)


def test_a_files_line_is_corrected_only_if_the_database_had_it(scope, till):
    sell(scope, f"{today(scope)},1,TEA,Tea,1,2.00", f"{today(scope)},market,TEA,Tea,50,2.00")
    till.sell("1")
    assert changes(start(scope, till)) == (0, 0)
    till.run("UPDATE sales SET qty = 3")
    assert (changes(sync(scope)), revenue(scope)) == ((1, 1), 106)


def test_undoing_a_file_keeps_the_sales_that_the_database_has_too(scope, till):
    sell(scope, "2025-03-03 09:00,1,TEA,Tea,1,2.00", "2025-03-03 09:00,market,TEA,Tea,50,2.00")
    till.sell("1", at="2025-03-03 09:00Z")
    start(scope, till)
    undo_import(scope, job_id=rows(scope, ImportJob, is_sync=False)[0].pk)
    assert revenue(scope) == 2
    assert changes(sync(scope, everything=True)) == (0, 0)


def test_history_that_the_till_has_cleared_out_is_kept(scope, till):
    till.sell("1", days_ago=400)
    till.sell("2")
    start(scope, till)
    till.run("DELETE FROM sales WHERE receipt_no = '1'")
    assert (changes(sync(scope, everything=True)), revenue(scope)) == ((0, 0), 4)


def test_a_long_outage_leaves_no_gap(scope, till):
    till.sell("1", days_ago=100)
    with time_machine.travel(timezone.now() - timedelta(days=99)):
        start(scope, till)
    till.sell("2", days_ago=80)
    assert changes(work(scope)) == (1, 0)


def test_a_new_mapping_is_previewed_and_then_replaces_what_the_old_one_brought(scope, till):
    till.sell("1", price=200, days_ago=90)
    start(scope, till)
    connections.map_tables(scope, mapping=MAPPING.model_copy(update={"minor_units": True}))
    assert (changes(work(scope)), revenue(scope)) == ((1, 1), 200)
    assert (changes(sync(scope)), revenue(scope)) == ((1, 1), 2)


def test_each_sync_with_news_is_in_the_history_and_a_quiet_one_is_not(scope, till):
    till.run("INSERT INTO products VALUES ('TEA', 'Tea', 10, 2)")
    till.sell("0", days_ago=60)
    start(scope, till, WITH_STOCK)
    for receipt in "123":
        till.sell(receipt, f"NEW{receipt}")
        till.run("UPDATE products SET on_hand = on_hand + 1")
        sync(scope)
    batches = rows(scope, Import)
    assert [(batch.kind, batch.imported) for batch in batches] == [("database", 1)] * 4
    entries = rows(scope, AuditEntry)
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        assert work(scope).synced_at > batches[-1].created_at
    assert (rows(scope, AuditEntry), rows(scope, Import)) == (entries, batches)


def test_stock_is_counted_only_when_its_figure_changes(scope, till):
    def stock_after_sync():
        assert sync(scope).error == ""
        return rows(scope, Product, sku="TEA")[0].stock

    till.run("INSERT INTO products VALUES ('TEA', 'Tea', 10, 2), ('JAM', 'Jam', 5, 1)")
    till.sell("1", days_ago=1)
    start(scope, till, WITH_STOCK)
    till.sell("2", qty=3)
    till.run("UPDATE products SET on_hand = 4 WHERE sku = 'JAM'")
    till.run("UPDATE products SET name = 'Green Tea' WHERE sku = 'TEA'")
    assert stock_after_sync() == 7
    assert len(rows(scope, StockMovement, product__name="Green Tea")) == 1
    till.run("DELETE FROM sales WHERE receipt_no = '2'")
    assert stock_after_sync() == 10
    for figure, counted in [(20, 20), (-1, 0), (20, 20)]:
        till.run("UPDATE products SET on_hand = %s WHERE sku = 'TEA'", [figure])
        assert stock_after_sync() == counted


@pytest.mark.parametrize(
    ("breakage", "cause"),
    [
        ("ALTER TABLE sales RENAME qty TO amount", "no column “qty”"),
        ("DROP TABLE products", "no table “public.products”"),
        ("REVOKE ALL ON sales FROM reader", "no table “public.sales” that this user may read"),
        ("TRUNCATE sales", "is empty"),
    ],
)
def test_a_failure_at_the_source_changes_nothing_and_is_tried_again(scope, till, breakage, cause):
    till.sell("1")
    before = start(scope, till, WITH_STOCK)
    till.sell("2")
    till.run(breakage)
    after = sync(scope)
    assert cause in after.error
    assert (revenue(scope), after.synced_at) == (2, before.synced_at)
    assert connections.next_sync_at(after) > timezone.now()


def test_a_failure_while_writing_changes_nothing(scope, till, monkeypatch):
    till.sell("1")
    till.run("INSERT INTO products VALUES ('TEA', 'Tea', 10, 2)")
    start(scope, till, WITH_STOCK)
    till.run("UPDATE sales SET qty = 2; UPDATE products SET on_hand = 3")
    with monkeypatch.context() as patch:
        patch.setattr(reconcile, "settle_sales", lambda *_, **__: 1 / 0)
        assert sync(scope).error == "The server failed. Its log says why."
    assert (revenue(scope), rows(scope, Product)[0].stock) == (2, 10)
    assert changes(sync(scope)) == (1, 1)
    assert (revenue(scope), rows(scope, Product)[0].stock) == (4, 3)


def test_a_history_too_long_to_read_again_does_not_stop_later_syncs(scope, till, monkeypatch):
    till.sell("1", days_ago=400)
    start(scope, till)
    till.sell("2")
    monkeypatch.setattr(snapshot, "MAX_SALES", 1)
    assert "the limit" in sync(scope, everything=True).error
    assert changes(sync(scope)) == (1, 0)


def test_the_host_is_checked_again_at_each_sync(scope, till, settings, no_connections):
    till.sell("1")
    start(scope, till)
    no_connections()
    settings.SYMFONIC_STORE_HOSTS = ["db.invalid"]
    assert "not allowed" in sync(scope).error


def test_a_changed_key_is_explained_and_the_address_can_be_entered_again(scope, till, settings):
    till.sell("1")
    start(scope, till)
    settings.SECRET_KEY = "another key"
    assert "SECRET_KEY has changed" in sync(scope).error
    connections.connect_database(scope, dsn=till.dsn)
    assert changes(work(scope)) == changes(sync(scope)) == (0, 0)


def test_only_one_sync_runs_at_a_time(scope, till, while_reading, no_connections):
    def try_others():
        no_connections()
        with pytest.raises(Conflict, match="being read already"):
            connections.request_sync(scope)
        assert work(scope).state == "running"

    till.sell("1")
    preview(scope, till)
    while_reading(try_others)
    assert changes(sync(scope)) == (1, 0)


def test_a_silent_workers_sync_is_taken_over_and_it_writes_nothing(scope, till, while_reading):
    def take_over():
        till.run("UPDATE sales SET qty = 5")
        with time_machine.travel(timezone.now() + timedelta(minutes=1)):
            work(scope)

    till.sell("1")
    preview(scope, till)
    while_reading(take_over)
    assert (sync(scope).state, revenue(scope)) == ("idle", 10)


def test_disconnecting_during_a_sync_stops_it(scope, till, while_reading):
    till.sell("1")
    connection = preview(scope, till)
    connections.request_sync(scope)
    while_reading(lambda: connections.disconnect_database(scope))
    perform_job("store_sync", connection.pk)
    assert rows(scope, SaleLine) == rows(scope, Connection) == []


def test_a_connection_is_synced_again_after_an_hour(scope, till):
    till.sell("1")
    start(scope, till)
    till.sell("2")
    for minutes, expected in [(50, 2), (61, 4)]:
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            perform_due("store_sync", scope)
        assert revenue(scope) == expected


def test_disconnecting_keeps_the_sales_and_connecting_again_goes_on_with_them(scope, till):
    till.sell("1")
    start(scope, till)
    connections.disconnect_database(scope)
    assert (rows(scope, Connection), revenue(scope)) == ([], 2)
    assert not Job.objects.filter(tenant=scope.tenant_id).exists()
    assert changes(start(scope, till)) == (0, 0)
    till.run("UPDATE sales SET qty = 4")
    assert (changes(sync(scope)), revenue(scope)) == ((1, 1), 8)


def test_a_reconnected_database_corrects_what_changed_meanwhile(scope, till):
    for receipt in "1234":
        till.sell(receipt, days_ago=50 - int(receipt))
    start(scope, till)
    connections.disconnect_database(scope)
    till.run("UPDATE sales SET qty = 5 WHERE receipt_no = '2'")
    till.run("UPDATE sales SET status = 'void' WHERE receipt_no = '1'")
    till.run("DELETE FROM sales WHERE receipt_no = '3'")
    told = preview(scope, till).outcome["changes"]
    assert (told["changed"]["orders"], told["removed"]["orders"]) == (1, 2)
    assert (told["revenue_after"], revenue(scope)) == ("12.00", 8)
    assert (sync(scope).outcome["net_total"], revenue(scope)) == ("12.00", 12)


def test_the_owner_can_keep_the_sales_that_another_database_lacks(scope, till):
    till.sell("old-1", days_ago=2)
    till.sell("old-2")
    start(scope, till)
    till.run("UPDATE sales SET receipt_no = 'new-' || id, sold_at = sold_at - interval '1 second'")
    preview(scope, till)
    sync(scope, missing="keep")
    assert (changes(sync(scope)), revenue(scope)) == ((0, 0), 8)


@pytest.mark.parametrize(
    "cleared", ["id <= 7", "id <= 7 AND id > 1"], ids=["from the oldest", "but for an open tab"]
)
def test_recent_sales_that_the_till_clears_out_are_kept_until_the_owner_says(scope, till, cleared):
    for receipt in range(10):
        till.sell(str(receipt), days_ago=10 - receipt // 2 * 2)
    start(scope, till)
    gone = till.run(f"DELETE FROM sales WHERE {cleared}").rowcount
    for _ in range(2):
        assert sync(scope).outcome["changes"]["missing"]["orders"] == gone
        assert revenue(scope) == 20
    sync(scope, missing="remove")
    assert revenue(scope) == 20 - 2 * gone


def test_rows_with_no_order_number_are_corrected_and_another_tills_stay(scope, till):
    sell(scope, f"{today(scope)},Jam,7.00", header="Date,Item,Total")
    till.sell("0", days_ago=3)
    till.sell(None)
    till.sell(None, qty=2)
    start(scope, till)
    till.run("UPDATE sales SET qty = 5 WHERE qty = 2")
    assert (changes(sync(scope)), revenue(scope)) == ((1, 1), 21)


def test_an_older_file_undoes_no_correction_of_a_sync(scope, till):
    till.sell("1", qty=3, at="2025-03-03 09:00Z")
    start(scope, till)
    assert sell(scope, "2025-03-03 09:00,1,TEA,Tea,10,2.00").changes.outdated.orders == 1
    assert revenue(scope) == 6


def test_a_sync_is_undone_with_its_stock_and_syncing_then_waits(scope, till):
    till.run("INSERT INTO products VALUES ('TEA', 'Tea', 10, 2)")
    till.sell("1", days_ago=2)
    till.sell("2", days_ago=1)
    start(scope, till, WITH_STOCK)
    till.run("UPDATE sales SET qty = 100; UPDATE products SET on_hand = 0")
    sync(scope)
    undo_import(scope, job_id=rows(scope, ImportJob, batch=rows(scope, Import)[-1])[0].pk)
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        assert not work(scope).confirmed
    assert (revenue(scope), rows(scope, Product)[0].stock) == (4, 10)
    sync(scope)
    assert (revenue(scope), rows(scope, Product)[0].stock) == (400, 0)
