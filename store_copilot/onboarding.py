"""Saves the shop's details: to the tenant, and as facts in shared memory."""

from dataclasses import replace

from memory.store.deletion import forget
from memory.store.facts import Fact
from memory.store.queries import active_memories
from memory.store.writes import write_memory
from store_copilot.models import SaleLine
from store_copilot.names import one_line
from store_copilot.sales import lock_sales
from tenants.errors import Conflict, Forbidden
from tenants.provisioning import edit_tenant
from tenants.scope import Scope, scoped

SELLS_LIMIT = 500
_SELLS, _SELLS_KEY = "The shop sells: ", "shop sells"
_NAME_KEY = "shop name"


def what_it_sells(scope: Scope) -> str:
    with scoped(scope):
        fact = active_memories(scope).filter(person=None, key=_SELLS_KEY).first()
    return fact.content.removeprefix(_SELLS) if fact else ""


def is_described(scope: Scope) -> bool:
    with scoped(scope):
        return active_memories(scope).filter(person=None, key=_NAME_KEY).exists()


def has_sales(scope: Scope) -> bool:
    with scoped(scope):
        return SaleLine.objects.filter(tenant=scope.tenant_id).exists()


def describe_shop(scope: Scope, *, name: str, sells: str, timezone: str, currency: str) -> None:
    if not scope.is_admin:
        raise Forbidden("Only an admin may change the shop's details.")
    sells = sells.strip() and one_line(sells, name="description", limit=SELLS_LIMIT)
    before = scope.tenant.timezone, scope.tenant.currency
    with scoped(scope):
        lock_sales(scope)
        shop = edit_tenant(scope, name=name, timezone=timezone, currency=currency)
        if (shop.timezone, shop.currency) != before and has_sales(scope):
            raise Conflict(
                "The sales on record were read in this time zone and currency. To change either, "
                "first undo the imports or remove the demo."
            )
        facts = {
            _NAME_KEY: f"The shop is called {shop.name}.",
            "shop place": f"The shop is in the {shop.timezone} zone, and takes {shop.currency}.",
        }
        if sells:
            facts[_SELLS_KEY] = _SELLS + sells
        elif said := active_memories(scope).filter(person=None, key=_SELLS_KEY).first():
            forget(scope, memory_ids=[said.pk])
        as_shop = replace(scope, person_id=None)  # So they outlive the erasure of this admin.
        for key, content in facts.items():
            write_memory(as_shop, Fact(content, key=key, label="STORE", importance=8, shared=True))
    vars(scope)["tenant"] = shop
