"""The tenants of a fault run: one with no budget, one with plenty, and one that runs out."""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from uuid import uuid4

from django.contrib.auth.models import User

from store_copilot.stock.catalogue import add_product
from tenants.budgets import set_budget
from tenants.keys import create_key
from tenants.members import add_member
from tenants.provisioning import create_tenant
from tenants.scope import Scope
from tests.agents.pages.members import Member

SKUS = ("TEA", "JAM", "OATS")  # Few, so that changes meet on one row.
OPENING_STOCK = 1_000_000
PLENTY = Decimal(100_000)


@dataclass(frozen=True)
class Account:
    shop: str
    key: str
    session_key: str


class Shop:
    def __init__(self, name, budget=None):
        # It is about noon there, so no budget renews during the run.
        zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
        self.name, self.budget = name, budget
        self.scope = Scope(create_tenant(slug=name, timezone=zone, currency="GBP").id)
        for sku in SKUS:
            add_product(self.scope, name=sku, sku=sku, price=Decimal(2), stock=OPENING_STOCK)
        if budget:
            set_budget(self.scope, daily_usd=budget)

    def new_account(self):
        user = User.objects.create(username=uuid4().hex)
        membership = add_member(tenant=self.scope.tenant, user=user, role="member")
        key = create_key(self.scope, role="member", membership=membership)
        return Account(self.name, key, Member(membership).session_key)


def open_shops(turns):
    """A third of the clients begin in the tight shop, which pays for about half of their turns."""
    tight = Decimal("0.2") + Decimal("0.003") * turns
    return Shop("unlimited"), Shop("ample", PLENTY), Shop("tight", tight)
