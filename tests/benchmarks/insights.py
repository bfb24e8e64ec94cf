"""Insights for 30 days, with ten times the history and with ten times the trade."""

from datetime import timedelta
from statistics import median
from time import perf_counter

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import override_settings

from store_copilot.analytics.overview import insights
from store_copilot.models import Import, Product, ProductDay, SaleLine
from store_copilot.sales import settle_sales
from tenants.members import add_member
from tenants.scope import scoped
from tests.benchmarks.measuring import new_scope, verdict

PRODUCTS, ROUNDS, MAX_RATIO = 3_000, 15, 3
SHOPS = {"base": (100_000, 30), "longer": (1_000_000, 300), "busier": (1_000_000, 30)}
# Four lines an order, over twelve hours. A tenth of the products make up half of the lines.
_FILL = f"""
    INSERT INTO {SaleLine._meta.db_table} (tenant_id, batch_id, "order", location,
        day, sold_at, product_id, quantity, amount)
    SELECT %(tenant)s, %(batch)s, n / 4, '', day,
        day + interval '8 hours' + n / 4 %% 720 * interval '1 minute',
        %(first)s + floor(%(products)s * random() ^ 3.3), 1 + n %% 3, (1 + n %% 3) * (0.99 + n %% 7)
    FROM generate_series(0, %(lines)s - 1) n,
        LATERAL (SELECT %(start)s::date + (n::bigint * %(days)s / %(lines)s)::int AS day) days
"""


def shop(name, lines, days):
    scope = new_scope(f"insights-{name}")
    dates = [scope.tenant.today() - timedelta(back) for back in reversed(range(days))]
    with scoped(scope), connection.cursor() as cursor:
        products = Product.objects.bulk_create(
            Product(
                tenant_id=scope.tenant_id,
                sku=f"P{n}",
                sku_key=f"p{n}",
                name=f"Product {n}",
                category=f"Category {n % 20}",
                cost=1,
                is_charge=n == 0,
            )
            for n in range(PRODUCTS)
        )
        batch = Import.objects.create(
            tenant_id=scope.tenant_id,
            kind=Import.Kind.SALES,
            rows=lines,
            imported=lines,
            net_total=0,
            start=dates[0],
            end=dates[-1],
        )
        sizes = {"products": PRODUCTS, "lines": lines, "days": days, "start": dates[0]}
        ids = {"tenant": scope.tenant_id, "batch": batch.pk, "first": products[0].pk}
        cursor.execute("SELECT setseed(0)")
        cursor.execute(_FILL, sizes | ids)
        cursor.execute(f"ANALYZE {SaleLine._meta.db_table}, {Product._meta.db_table}")
        began = perf_counter()
        settle_sales(scope, days=dates, product_ids=())
        took, sums = perf_counter() - began, ProductDay.objects.count()
    print(f"{name}: {lines:,} lines in {days} days, summed to {sums:,} rows in {took:.1f} s")
    return scope


def readers(scope):
    user, client = User.objects.create_user(scope.tenant.slug), Client()
    add_member(tenant=scope.tenant, user=user, role="member")
    client.force_login(user)

    def page():
        assert "Top sellers" in client.get("/insights").text

    return {"figures": lambda: insights(scope), "page": page}


@override_settings(ALLOWED_HOSTS=["testserver"])
def run():
    shops = {name: readers(shop(name, *size)) for name, size in SHOPS.items()}
    met = []
    for kind in ("figures", "page"):
        times = {name: [] for name in shops}
        for _ in range(ROUNDS):  # In turns, so that other load slows all alike.
            for name, read in shops.items():
                began = perf_counter()
                read[kind]()
                times[name].append(perf_counter() - began)
        base = median(times.pop("base"))
        for name, taken in times.items():
            ratio = median(taken) / base
            speeds = f"{median(taken) * 1000:.0f} ms against {base * 1000:.0f}"
            claim = f"{kind}, {name}: {speeds}; ratio {ratio:.2f}, at most {MAX_RATIO}"
            met.append(verdict(claim, ratio <= MAX_RATIO))
    return all(met)
