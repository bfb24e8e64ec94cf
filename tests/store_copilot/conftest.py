import pytest

from tenants.scope import Scope
from tests.store_copilot.shop import sell, stock


@pytest.fixture
def outsider(make_tenant):
    """Another shop, with the same SKUs and far larger figures on the same days."""
    scope = Scope(make_tenant().id)
    stock(scope, "Outsider Tea", "TEA", count=0, category="Drinks", reorder_level=5)
    stock(scope, "Secret Sauce", "SAUCE")
    sell(scope, "2025-03-03 10:00,900,TEA,Outsider Tea,1000,99.00")
    return scope


@pytest.fixture
def shop(scope, outsider):
    """February 2025 took 10.00. March took 33.50, after a refund of 4.00."""
    stock(scope, "Green Tea", "TEA", price="2.00", category="Drinks", reorder_level=12)
    stock(scope, "Energy Drink", "NRG", count=30, category="Drinks", reorder_level=6)
    stock(scope, "Cherry Jam", "JAM", count=0, price="4.00", category="Pantry")
    sell(
        scope,
        "2025-02-01 09:00,1,TEA,Green Tea,5,2.00",
        "2025-03-03 09:00,1,TEA,Green Tea,6,2.00",
        "2025-03-03 09:00,1,JAM,Cherry Jam,5,4.00",
        "2025-03-05 12:00,1,BRIE,Brie,0.25,10.00",
        "2025-03-05 12:00,1,PP,Postage,1,3.00",
        "2025-03-06 15:00,C2,JAM,Cherry Jam,-1,4.00",
    )
    return scope
