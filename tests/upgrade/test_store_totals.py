"""The changelog's steps mend the totals that version 0.1.0 got wrong.

Each shop's files are stored in that version's tables by its rule, which only ever added lines.
"""

from collections import Counter
from uuid import uuid4

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from store_copilot.importing.jobs import import_file
from store_copilot.importing.records import Undecided
from store_copilot.importing.undo import undo_import
from store_copilot.models import SaleLine
from store_copilot.names import folded, new_sku
from store_copilot.sales import sum_days
from tenants.models import Tenant
from tenants.scope import Scope, scoped
from tests.store_copilot.shop import HEADER, rows
from tests.store_copilot.sync.till import revenue
from tests.store_copilot.tills import export, read
from tests.upgrade.conftest import connect, new_database, using_database
from tests.upgrade.release import Release

FIRST, LATER = export("shopify-orders-first"), export("shopify-orders-later")
REFUNDED_MORE = LATER.replace("MUG,,10.00", "MUG,,20.00")
SQUARE, LOYVERSE = export("square-later"), export("loyverse-sales")
TEN, SEVEN = (f"{HEADER}\n2025-03-03 09:00,1,TEA,Tea,{n},1" for n in (10, 7))
PLAIN = "Date,Item,Qty,Total\n2025-03-03,Tea,1,2\n2025-03-03,Jam,{0},{0}"
MISTYPED = f"{TEN}\n2052-03-04 09:00,2,JAM,Jam,1,1"
LINE_FIELDS = (
    "order",
    "day",
    "sold_at",
    "quantity",
    "amount",
    "discount",
    "tax",
    "cost",
    "location",
)

# The files that the release was given, and the total that it then showed.
SHOPS = {
    "shopify": ([FIRST, LATER], 269),
    "shopify-reversed": ([LATER, FIRST], 269),
    "same-last-sale": ([TEN, SEVEN], 17),
    "same-last-sale-reversed": ([SEVEN, TEN], 17),
    "line-taken-off": ([SEVEN, f"{SEVEN}\n2025-03-03 09:00,1,JAM,Jam,1,4", SEVEN], 11),
    "product-renamed": ([export("square-first"), SQUARE.replace("Capucino", "Latte")], 177),
    "location-renamed": ([export("square-first"), SQUARE.replace(",Main,", ",Quay,")], 207),
    "no-numbers": ([PLAIN.format(10), PLAIN.format(7)], 19),
    "loyverse": ([LOYVERSE], 47),
    "refunded": ([REFUNDED_MORE], 119),
    "mistyped-year": ([MISTYPED], 11),
}


def store_as_the_release(apps, tenant_id, files):
    imports, products, sales, overlaps = (
        apps.get_model("store_copilot", name).objects
        for name in ("Import", "Product", "SaleLine", "Overlap")
    )
    own, known = {"tenant_id": tenant_id}, {}
    for text in files:
        reading = read(text, tax="added")
        lines, seen, repeated = reading.lines, Counter(), []
        batch = imports.create(
            **own,
            kind="sales",
            rows=len(lines) + len(reading.skipped),
            skipped=len(reading.skipped),
            imported=0,
            net_total=sum(x.amount for x in lines),
            start=min(x.day for x in lines),
            end=max(x.day for x in lines),
        )
        for x in lines:
            sku = x.sku or new_sku(x.name, set())
            label = {"sku": sku, "name": x.name}
            product, _ = products.get_or_create(**own, sku_key=folded(sku), defaults=label)
            seen[sale := (x.day, x.order or x.sold_at, sku, x.quantity, x.amount, x.location)] += 1
            if (key := (sale, seen[sale])) in known:
                repeated.append(known[key])
                continue
            fields = {name: getattr(x, name) for name in LINE_FIELDS}
            known[key] = sales.create(
                **own, **fields, batch=batch, product=product, fingerprint=uuid4()
            ).pk
        overlaps.create(**own, batch=batch, line_ids=repeated)


@pytest.fixture(scope="module")
def release():
    return Release("format_1")


@pytest.fixture(scope="module")
def migrated_template(django_db_setup, release):
    with new_database() as name:
        with connect(dbname=name) as database:
            database.execute(release.read("database.sql.gz"))
        with using_database(name):
            call_command("migrate", "tenants", verbosity=0)
            state = MigrationExecutor(connection).loader.project_state(
                ("store_copilot", "0001_initial")
            )
            for slug, (files, _) in SHOPS.items():
                shop = {"domain": "store", "timezone": "Europe/London", "currency": "GBP"}
                tenant = Tenant.objects.create(slug=slug, name=slug, **shop)
                with scoped(Scope(tenant.pk)):
                    store_as_the_release(state.apps, tenant.pk, files)
            call_command("migrate", verbosity=0)
        yield name


@pytest.fixture
def shop(upgraded, clock):
    clock.move_to("2026-12-30")

    def open_shop(slug):
        scope = Scope(Tenant.objects.get(slug=slug).pk)
        with scoped(scope):
            sum_days(scope, {line.day for line in rows(scope, SaleLine)})
        assert revenue(scope) == SHOPS[slug][1]
        return scope

    return open_shop


@pytest.mark.parametrize(
    ("slug", "latest", "total"),
    [
        ("shopify", 1, 129),
        ("shopify-reversed", 0, 129),
        ("same-last-sale", 1, 7),
        ("same-last-sale-reversed", 0, 7),
        ("line-taken-off", 2, 7),
        ("product-renamed", 1, 107),
        ("location-renamed", 1, 107),
    ],
)
def test_the_latest_export_again_mends_a_doubled_total(shop, slug, latest, total):
    scope, (files, doubled) = shop(slug), SHOPS[slug]
    result, job = import_file(scope, content=files[latest].encode())
    assert result.changes.revenue_after == revenue(scope) == total
    undo_import(scope, job_id=job.pk)
    assert revenue(scope) == doubled


def test_with_no_order_numbers_it_is_a_question(shop):
    scope, content = shop("no-numbers"), PLAIN.format(7).encode()
    with pytest.raises(Undecided, match="only on record"):
        import_file(scope, content=content)
    import_file(scope, content=content, overlap="replace")
    assert revenue(scope) == 9


def test_the_same_loyverse_file_again_takes_its_tax_out(shop):
    scope = shop("loyverse")
    with pytest.raises(Undecided, match="include"):
        import_file(scope, content=LOYVERSE.encode())
    for choices in ({"tax": "included"}, {}):
        import_file(scope, content=LOYVERSE.encode(), **choices)
        assert str(round(revenue(scope), 2)) == "44.30"


def test_an_older_export_takes_back_no_refund_that_the_release_stored(shop):
    scope = shop("refunded")
    import_file(scope, content=LATER.encode())
    assert revenue(scope) == 119


def test_a_mistyped_year_that_the_release_stored_blocks_no_correction(shop):
    scope = shop("mistyped-year")
    import_file(scope, content=SEVEN.encode())
    assert revenue(scope) == 8
