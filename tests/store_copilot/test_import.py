import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command

from store_copilot.importing import import_sales
from store_copilot.importing.table import MOST_BYTES
from store_copilot.models import Import, Product, SaleLine
from tenants.errors import TooLarge
from tenants.models import AuditEntry
from tenants.scope import Scope
from tests.store_copilot.shop import HEADER, csv_bytes, rows, sell, stock

TEA = "2025-03-03 09:00:30,1,TEA,Tea,1,2.00"
JAM = "2025-03-04 10:00:00,2,JAM,Jam,2,4.25"


@pytest.fixture
def command(tenant, tmp_path, capsys):
    def call(lines, *options):
        (tmp_path / "sales.csv").write_bytes(csv_bytes(HEADER, *lines))
        call_command("import_store", tmp_path / "sales.csv", "--tenant", tenant.slug, *options)
        return capsys.readouterr().out

    return call


def test_the_command_reports_what_it_imported_and_skipped(scope, command):
    assert json.loads(command([TEA, "2025-03-03,1,TEA,Tea,some,2.00", JAM], "--json")) == {
        "kind": "sales",
        "rows": 3,
        "imported": 2,
        "duplicates": 0,
        "skipped": 1,
        "net_total": "10.50",
        "start": "2025-03-03",
        "end": "2025-03-04",
        "new_products": 2,
        "new_charges": [],
        "skipped_rows": [{"line": 3, "reason": "The quantity 'some' is not a number."}],
    }
    assert len(rows(scope, AuditEntry, action="sales.imported")) == 1


def test_a_dry_run_writes_nothing(scope, command):
    assert "Net total: £10.50\nRows: 2\nTo import: 2" in command([TEA, JAM], "--dry-run")
    assert rows(scope, SaleLine) == rows(scope, Product) == rows(scope, Import) == []


def test_the_command_names_the_cause_of_a_failure(tenant, command, tmp_path):
    with pytest.raises(CommandError, match=r"no sale that can be read\. Line 2: The date is empty"):
        command([",1,TEA,Tea,1,2.00"])
    with pytest.raises(CommandError, match="No such file"):
        call_command("import_store", tmp_path / "absent.csv", "--tenant", tenant.slug)


def test_repeated_rows_are_kept_and_an_overlap_adds_nothing_twice(scope, outsider):
    def counts(result):
        return result.imported, result.duplicates

    assert counts(sell(scope, TEA, TEA)) == (2, 0)
    assert counts(sell(scope, TEA, TEA)) == (0, 2)
    assert counts(sell(scope, JAM, TEA, TEA, TEA)) == (2, 2)
    assert counts(sell(scope, "3 Mar 2025 9:00,1,tea,TEA,1.0,£2")) == (0, 1)
    assert counts(sell(outsider, TEA)) == (1, 0)
    assert sum(line.amount for line in rows(scope, SaleLine)) == Decimal("14.50")


def test_lines_with_no_sku_or_order_go_by_name_and_time(scope):
    stock(scope, "Green Tea", "TEA")
    sheet = ["2025-03-03 09:00:30,green tea,2", "2025-03-03 09:05:00,Scone,3"]
    assert sell(scope, *sheet, header="Date,Item,Total").imported == 2
    later = ["2025-03-03 09:00,Green Tea,2", "2025-03-03 09:05,SCONE,3", "2025-03-03 11:00,Scone,3"]
    assert sell(scope, *later, header="Date,Item,Total").imported == 1
    assert [(each.sku, each.stock) for each in rows(scope, Product)] == [
        ("TEA", 10),
        ("SCONE", None),
    ]


def test_the_same_file_from_two_places_at_once_is_imported_once(scope):
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda _: sell(Scope(scope.tenant_id), TEA, JAM), range(2))
        assert sorted(result.imported for result in results) == [0, 2]


def test_a_product_is_described_by_most_of_its_lines_in_any_letter_case(scope):
    sell(
        scope,
        "2025-03-03,1,85a,damaged,-3,0",
        "2025-03-03,2,85A,Red Mug,1,2.50",
        "2025-03-03,3,85A,,1,2.50",
        "2025-03-03,4,85A,Red Mug,50,2.10",
    )
    [mug] = rows(scope, Product)
    assert (mug.sku, mug.name, mug.price, mug.stock) == ("85A", "Red Mug", Decimal("2.50"), None)


def test_nothing_about_a_customer_is_kept(scope):
    sell(scope, f"{TEA},c-90817,someone@example.com", header=f"{HEADER},CustomerID,Email")
    kept = str(
        [
            vars(row)
            for model in (SaleLine, Product, Import, AuditEntry)
            for row in rows(scope, model)
        ]
    )
    assert "Tea" in kept
    assert "c-90817" not in kept
    assert "example.com" not in kept


def test_a_failure_at_the_end_leaves_nothing_behind(scope, monkeypatch):
    def fail(*args, **details):
        raise OSError

    monkeypatch.setattr("store_copilot.importing.sales.audit", fail)
    with pytest.raises(OSError):  # noqa: PT011
        sell(scope, TEA, JAM)
    assert rows(scope, SaleLine) == rows(scope, Product) == rows(scope, Import) == []


def test_a_file_over_the_limit_is_refused(scope):
    with pytest.raises(TooLarge, match="100 MB"):
        import_sales(scope, content=bytes(MOST_BYTES + 1))
