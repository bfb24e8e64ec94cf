"""What must follow any change to a shop's sales, in the same transaction."""

from collections.abc import Collection
from datetime import date

from store_copilot.sales.summing import sum_days
from store_copilot.stock.levels import announce_low, restate_stock
from tenants.scope import Scope


def settle_sales(scope: Scope, *, days: Collection[date], product_ids: Collection[int]) -> None:
    """Call it under `hold_sales`, after lines were added or deleted and before the audit entry.

    `days` must hold every day on which a line changed: reports read only the sums made here.
    """
    sum_days(scope, days)
    announce_low(scope, restate_stock(scope, product_ids))
