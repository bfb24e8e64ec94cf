from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from store_copilot.models import Product, SaleLine
from store_copilot.sync import connections, snapshot, source
from store_copilot.sync.addresses import allowed_address
from store_copilot.sync.mapping import propose_mapping
from store_copilot.sync.source import SourceError, open_source
from tenants.errors import Invalid
from tests.store_copilot.shop import rows
from tests.store_copilot.sync.till import (
    MAPPING,
    PASSWORD,
    SALES,
    WITH_STOCK,
    mapping_of,
    preview,
    revenue,
    start,
)


def of_view(till, query):
    till.run(f"CREATE VIEW lines AS {query}")
    return mapping_of("public.lines", {"date": "sold_at", "sku": "sku"})


def test_the_mapping_is_proposed_from_names(scope, till):
    till.run("CREATE TABLE staff (name text, created_at date)")
    connections.connect_database(scope, dsn=till.dsn)
    assert propose_mapping(connections.list_tables(scope)) == WITH_STOCK


def test_sales_that_name_products_by_id_and_count_in_pence_are_proposed_and_read(scope, till):
    till.run("""
        DROP TABLE sales, products;
        CREATE TABLE order_lines AS SELECT date '2025-07-01' "Day", time '09:30' "Time",
            7 product_id, 2 quantity, 450 total_pence, false is_void;
        INSERT INTO order_lines VALUES ('2025-07-01', '10:00', 7, 1, 225, true);
        CREATE TABLE inventory AS SELECT 7 id, 'x' sku, 'Green Tea' title, 225 price_pence, 9 stock
    """)
    connections.connect_database(scope, dsn=till.dsn)
    start(scope, till, propose_mapping(connections.list_tables(scope)))
    [line], [product] = rows(scope, SaleLine), rows(scope, Product)
    assert (line.amount, line.sold_at) == (Decimal("4.5"), datetime(2025, 7, 1, 8, 30, tzinfo=UTC))
    assert (product.name, product.price, product.stock) == ("Green Tea", Decimal("2.25"), 9)


@pytest.mark.parametrize(
    ("value", "day", "sold_at"),
    [
        ("timestamptz '2025-06-30 23:30Z'", 1, datetime(2025, 6, 30, 23, 30, tzinfo=UTC)),
        ("timestamp '2025-07-01 23:30'", 1, datetime(2025, 7, 1, 22, 30, tzinfo=UTC)),
        ("date '2025-07-02'", 2, None),
    ],
)
def test_days_are_the_shops_and_unmapped_money_is_unknown(scope, till, value, day, sold_at):
    till.run(f"ALTER DATABASE {till.name} SET DateStyle = 'SQL, DMY'")
    mapping = of_view(till, f"SELECT {value} sold_at, 'TEA' sku UNION SELECT '2025-06-30', 'OLD'")
    connection = start(scope, till, mapping.model_copy(update={"since": date(2025, 7, 1)}))
    [line] = rows(scope, SaleLine)
    assert (line.day, line.sold_at, line.amount) == (date(2025, 7, day), sold_at, None)
    assert connection.outcome["net_total"] is None


def test_refunds_are_negative_and_unreadable_rows_are_skipped_with_reasons(scope, till):
    till.sell("1", qty=5)
    till.sell("2", qty=-1)
    till.sell("3", status="Refund")
    till.sell("4", status="VOID")
    till.sell("5", price=None)
    till.sell("6", price="NaN")
    till.sell("7", at="infinity")
    till.sell("8", sku=None)
    till.sell("9" * 500)
    outcome = start(scope, till).outcome
    assert (outcome["rows"], outcome["skipped"], outcome["net_total"]) == (9, 6, "6.00")
    assert revenue(scope) == 6
    assert {each["reason"] for each in outcome["skipped_rows"]} == {
        "It is marked as cancelled.",
        "It has no price or total.",
        "Its price is not a number under 1,000,000,000.",
        "Its date or time cannot be read.",
        "It names no product.",
        "Its order is longer than 100 characters.",
    }


def test_awkward_names_stay_names(scope, till):
    till.run("""
        CREATE SCHEMA "my.till"; GRANT USAGE ON SCHEMA "my.till" TO reader;
        CREATE TABLE "my.till"."a""; DROP TABLE sales; --" AS
            SELECT current_date "100%s {}", 'TEA' " select ", 2.5::money "€ ""net"" total"
    """)
    columns = {"date": "100%s {}", "sku": " select ", "total": '€ "net" total'}
    table = '"my.till"."a""; DROP TABLE sales; --"'
    start(scope, till, mapping_of(table, columns, since=date(2020, 1, 1)))
    assert revenue(scope) == Decimal("2.5")
    assert till.run("SELECT count(*) FROM sales").fetchone() == (0,)


def test_only_mapped_columns_are_read(scope, till):
    till.sell("1")
    till.run("""
        CREATE FUNCTION trap() RETURNS text STABLE LANGUAGE plpgsql
        AS $$ BEGIN RAISE 'ana@example.com'; END $$
    """)
    mapping = of_view(till, "SELECT sold_at, sku, trap() customer FROM sales")
    assert start(scope, till, mapping).outcome["added"] == 1
    wider = mapping_of("public.lines", {**mapping.sales.columns, "name": "customer"})
    error = preview(scope, till, wider).error
    assert error == "The database reported an error: RaiseException (P0001)."


def test_a_view_that_writes_is_stopped(scope, till):
    till.sell("1")
    till.run("""
        CREATE FUNCTION log() RETURNS text LANGUAGE sql
        AS $$ INSERT INTO products (sku) VALUES ('X') RETURNING sku $$
    """)
    mapping = of_view(till, "SELECT sold_at, log() sku FROM sales")
    assert "only reads" in preview(scope, till, mapping).error
    assert till.run("SELECT count(*) FROM products").fetchone() == (0,)


def test_a_slow_query_is_cancelled(scope, till, monkeypatch):
    monkeypatch.setattr(source, "STATEMENT_SECONDS", 2)
    mapping = of_view(till, "SELECT now() sold_at, 'TEA' sku FROM pg_sleep(600)")
    assert "took more than 2 seconds" in preview(scope, till, mapping).error


def test_a_server_that_keeps_no_timeout_is_cut_off(till):
    endless = "SET statement_timeout = 0; SELECT pg_sleep(600)"
    address = allowed_address(till.dsn)
    with (
        pytest.raises(SourceError, match="took too long"),
        open_source(address, seconds=0.5) as opened,
    ):
        opened.execute(endless)


def test_too_many_rows_are_refused_and_a_first_day_helps(scope, till, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_SALES", 2)
    for days_ago in (0, 0, 400):
        till.sell("1", days_ago=days_ago)
    assert "more than 2 rows" in preview(scope, till).error
    since = MAPPING.model_copy(update={"since": scope.tenant.today().replace(day=1)})
    assert preview(scope, till, since).outcome["rows"] == 2


def test_our_environment_plays_no_part(till, monkeypatch, tmp_path):
    passwords = tmp_path / "pgpass"
    passwords.write_text(f"*:*:*:*:{PASSWORD}\n")
    passwords.chmod(0o600)
    ours = {
        "PGHOSTADDR": "not-an-address",
        "PGOPTIONS": "-c work_mem=77MB",
        "PGSSLMODE": "verify-full",
        "PGTARGETSESSIONATTRS": "standby",
        "PGPASSWORD": PASSWORD,
        "PGPASSFILE": str(passwords),
    }
    for name, value in ours.items():
        monkeypatch.setenv(name, value)
    address = allowed_address(till.dsn)
    with open_source(address) as opened:
        assert opened.execute("SHOW work_mem").fetchone() == ("4MB",)
    with pytest.raises(SourceError), open_source(replace(address, password="")):
        pass
    monkeypatch.setenv("PGSERVICE", "ours")
    with pytest.raises(SourceError, match="unset PGSERVICE"), open_source(address):
        pass


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("s3cret", "wrong", "refused the user or the password"),
        ("reader:", "trusted:", "must ask this user for a password"),
        ("/till_", "/other_", "no database or no user of that name"),
        ("$", "?sslmode=require", "does not offer TLS"),
        ("/till_", "/host%3Ddb.invalid%20dbname%3D", "no database or no user of that name"),
    ],
)
def test_a_failure_to_connect_names_its_cause_and_saves_nothing(scope, till, old, new, cause):
    with pytest.raises(SourceError, match=cause):
        connections.connect_database(scope, dsn=f"{till.dsn}$".replace(old, new).removesuffix("$"))
    assert connections.find_connection(scope) is None


@pytest.mark.parametrize(
    ("table", "columns", "cause"),
    [
        ("public.nope", SALES, "no table “public.nope”"),
        ("public.sales", {"sku": "sku"}, "each sale's date"),
        ("public.sales", {"date": "sold_at"}, "SKU or the product name"),
        ("public.sales", {**SALES, "sku": "sku; --"}, "no column “sku; --”"),
        ("public.sales", {**SALES, "date": "status"}, "needs a date column"),
        ("public.sales", {**SALES, "customer": "customer_email"}, "no field of sales"),
    ],
)
def test_a_mapping_must_fit_the_real_tables(scope, till, table, columns, cause):
    connections.connect_database(scope, dsn=till.dsn)
    with pytest.raises(Invalid, match=cause):
        connections.map_tables(scope, mapping=mapping_of(table, columns))
    assert connections.get_connection(scope).mapping is None
