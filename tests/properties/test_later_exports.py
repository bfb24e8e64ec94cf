"""A till's history, exported in overlapping windows as it unfolds, and uploaded in any order."""

from collections import Counter
from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from store_copilot.importing.undo import undo_import
from store_copilot.models import ExportDay, Product, SaleLine
from tenants.scope import Scope
from tests.properties.seeded import seeded
from tests.store_copilot.shop import bring, rows
from tests.store_copilot.sync.till import revenue

HEADER = "Date,Order,SKU,Product,Quantity,Price,Status,Store"
OPENING = date(2025, 3, 1)
baskets = st.lists(
    st.tuples(
        st.sampled_from(["TEA", "JAM", "PIE"]), st.sampled_from([1, 2, 3, -1]), st.integers(1, 4)
    ),
    min_size=1,
    max_size=3,
)


@st.composite
def exports(draw):
    """Each day has sales, corrections of earlier ones, and perhaps an export of the last days.

    An export maps (day, number, location) to the order's basket, and whether it is cancelled.
    """
    till, made, restarts = {}, [], draw(st.booleans())
    for day in range(days := draw(st.integers(2, 7))):
        if live := [key for key, (_, cancelled) in till.items() if not cancelled]:
            for key in draw(st.lists(st.sampled_from(live), max_size=3, unique=True)):
                till[key] = draw(st.just((till[key][0], True)) | st.tuples(baskets, st.just(False)))
        for turn in range(draw(st.integers(1, 3))):
            location = draw(st.sampled_from(["North", "South"]))
            till[day, turn if restarts else len(till), location] = draw(baskets), False
        if day == days - 1 or draw(st.booleans()):
            since = draw(st.integers(0, day))
            made.append({key: order for key, order in till.items() if key[0] >= since})
    return made


def written(export):
    return [
        f"{OPENING + timedelta(day)} {9 + (location == 'South')}:{number:02},{number},{sku},{sku},"
        f"{quantity},{price},{'Cancelled' if cancelled else 'Paid'},{location}"
        for (day, number, location), (basket, cancelled) in export.items()
        for sku, quantity, price in basket
    ]


def truth(made):
    """Each order as the last export that holds it has it."""
    orders = {key: order for export in made for key, order in export.items()}
    return Counter(
        (OPENING + timedelta(day), str(number), location, sku, quantity, quantity * price)
        for (day, number, location), (basket, cancelled) in orders.items()
        for sku, quantity, price in basket
        if not cancelled
    )


def assert_on_record(scope, expected):
    skus = {product.pk: product.sku for product in rows(scope, Product)}
    assert expected == Counter(
        (x.day, x.order, x.location, skus[x.product_id], x.quantity, x.amount)
        for x in rows(scope, SaleLine)
    )
    assert revenue(scope) == sum(line[-1] for line in expected.elements())


@seeded(30)
@given(exports(), st.data())
def test_any_order_of_uploads_and_of_undos_ends_at_the_truth(make_tenant, made, data):
    scope, turns = Scope(make_tenant().id), st.permutations(range(len(made)))
    jobs = {at: bring(scope, HEADER, *written(made[at])) for at in data.draw(turns)}
    assert_on_record(scope, truth(made))
    for at in data.draw(turns):
        undo_import(scope, job_id=jobs.pop(at).pk)
        assert_on_record(scope, truth([made[left] for left in sorted(jobs)]))
    assert rows(scope, ExportDay) == rows(scope, Product) == []
