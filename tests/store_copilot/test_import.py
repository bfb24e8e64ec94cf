import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command
from openpyxl import Workbook

from store_copilot.importing.jobs import import_file
from store_copilot.importing.records import Undecided
from store_copilot.importing.tables import MAX_BYTES
from store_copilot.importing.undo import undo_import
from store_copilot.models import Import, ImportJob, Product, SaleLine
from tenants.errors import TooLarge
from tenants.models import AuditEntry
from tenants.scope import Scope
from tests.store_copilot.shop import HEADER, bring, csv_bytes, rows, sell, stock

TEA = "2025-03-03 09:00:30,1,TEA,Tea,1,2.00"
JAM = "2025-03-04 10:00:00,2,JAM,Jam,2,4.25"


@pytest.fixture
def command(tenant, tmp_path, capsys):
    def call(lines, *options, header=HEADER):
        (tmp_path / "sales.csv").write_bytes(csv_bytes(header, *lines))
        call_command("import_store", tmp_path / "sales.csv", "--tenant", tenant.slug, *options)
        return capsys.readouterr().out

    return call


def test_the_command_reports_what_it_imported_and_skipped(scope, command):
    report = json.loads(command([TEA, "2025-03-03,1,TEA,Tea,some,2.00", JAM], "--json"))
    assert report.pop("changes")["added"] == {"orders": 2, "amount": "10.50"}
    assert report == {
        "id": str(rows(scope, ImportJob)[0].pk),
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
        "stock_counts": 0,
        "notes": [],
        "skipped_total": None,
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
            for model in (SaleLine, Product, Import, ImportJob, AuditEntry)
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
        import_file(scope, content=bytes(MAX_BYTES + 1))


def test_the_command_undoes_an_import(scope, tenant, command, capsys):
    undo = command([TEA, JAM]).splitlines()[-1].removeprefix("To undo: ").split()
    call_command(*undo)
    assert "Sales removed: 2" in capsys.readouterr().out
    assert rows(scope, SaleLine) == rows(scope, Product) == []
    with pytest.raises(CommandError, match="undone already"):
        call_command(*undo)
    with pytest.raises(CommandError, match="either a file"):
        call_command("import_store", "--tenant", tenant.slug)


def test_the_command_names_the_option_that_settles_a_doubt(command):
    with pytest.raises(CommandError, match="--date-order dmy"):
        command(["01/02/2025,1,TEA,Tea,1,2.00"])
    with pytest.raises(CommandError, match="FIELD=HEADING"):
        command([TEA], "--map", "colour=Red")


def test_a_mapping_is_remembered_for_its_header_and_its_shop(scope, outsider, command):
    odd, mapping = "Foo,Bar,Baz", ["--map=date=Foo", "--map=name=Bar", "--map=total=Baz"]
    assert "Net total: £2.00" in command(["2025-03-03,Tea,2"], *mapping, header=odd)
    assert "Net total: £7.00" in command(["2025-03-04,Jam,7"], header=odd)
    with pytest.raises(Undecided):
        sell(outsider, "2025-03-04,Jam,7", header=odd)


def test_the_same_sale_at_two_locations_is_two_sales(scope):
    located = f"{HEADER},Location"
    assert sell(scope, f"{TEA},North", header=located).imported == 1
    assert sell(scope, f"{TEA},South", f"{TEA},NORTH", header=located).imported == 1
    assert [line.location for line in rows(scope, SaleLine)] == ["North", "South"]


def test_a_file_with_locations_and_one_without_do_not_double_a_sale(scope):
    located = f"{HEADER},Location"
    sell(scope, TEA)
    both = [f"{TEA},North", f"{TEA},South", f"{JAM},North"]
    assert [sell(scope, *both, header=located).imported for _ in range(2)] == [2, 0]
    assert sell(scope, JAM).imported == 0


def test_sales_with_no_prices_have_an_unknown_total(scope):
    results = [sell(scope, "2025-03-03,Tea,2", header="Date,Item,Qty") for _ in range(2)]
    assert [(each.net_total, each.imported) for each in results] == [(None, 1), (None, 0)]


def test_a_file_that_is_written_in_parts_overlaps_and_undoes_alike(scope, monkeypatch):
    monkeypatch.setattr("store_copilot.importing.reconcile.CHUNK_LINES", 2)
    days = [f"2025-03-{day:02},1,TEA,Tea,1,2.00" for day in (1, 2, 3, 1, 4, 5, 6, 1)]
    first = bring(scope, HEADER, *days[:5])
    assert sell(scope, *days[1:]).duplicates == 5
    assert undo_import(scope, job_id=first.pk).undoing["sales_kept"] == 5
    assert len(rows(scope, SaleLine)) == 7


def test_the_command_reads_a_catalogue_from_a_workbook(scope, tenant, tmp_path, capsys):
    book = Workbook()
    book.active.append(["SKU", "Name", "Price", "Stock"])
    book.active.append(["TEA", "Tea", 2.5, 12])
    book.save(tmp_path / "stock.xlsx")
    call_command("import_store", tmp_path / "stock.xlsx", "--tenant", tenant.slug, "--json")
    assert json.loads(capsys.readouterr().out)["kind"] == "catalogue"
    assert [(each.price, each.stock) for each in rows(scope, Product)] == [(Decimal("2.5"), 12)]
