"""Sale lines, added up so that a report need not read them. `sales.summing` writes both."""

from django.db import models

from store_copilot.models.products import Product
from store_copilot.models.sales import LOCATION_LENGTH
from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy


class LineSums(TenantModel):
    """Money is summed over the lines that give it, and is None if none does."""

    day = models.DateField()
    location = models.CharField(max_length=LOCATION_LENGTH, blank=True)
    lines = models.PositiveIntegerField()
    unpriced = models.PositiveIntegerField()  # Lines with no amount.
    quantity = models.DecimalField(max_digits=24, decimal_places=3)
    amount = models.DecimalField(max_digits=30, decimal_places=6, null=True)
    refunded = models.DecimalField(max_digits=30, decimal_places=6, null=True)  # Positive.
    discount = models.DecimalField(max_digits=30, decimal_places=6, null=True)
    tax = models.DecimalField(max_digits=30, decimal_places=6, null=True)

    privacy = Privacy(exported=False)

    class Meta:
        abstract = True


class ShopHour(LineSums):
    """An order counts once, in the hour of its first paid line, so that hours add up to days."""

    hour = models.PositiveSmallIntegerField(null=True)  # In the shop's zone. None: no time given.
    orders = models.PositiveIntegerField()
    unnumbered = models.PositiveIntegerField()  # Paid lines with no order number.

    class Meta:
        constraints = isolated()
        indexes = [models.Index(fields=["tenant", "day"], name="shop_hour_by_day")]


class ProductDay(LineSums):
    """It holds nothing of the product itself, so a new cost or category needs no new sums."""

    product = models.ForeignKey(
        Product, models.CASCADE, related_name="+", db_constraint=False, db_index=False
    )
    # Of the lines that give both an amount and a cost.
    cost = models.DecimalField(max_digits=30, decimal_places=6, null=True)
    costed_amount = models.DecimalField(max_digits=30, decimal_places=6, null=True)
    # Of the lines that give an amount and no cost.
    uncosted_quantity = models.DecimalField(max_digits=24, decimal_places=3, null=True)

    class Meta:
        constraints = isolated("product")
        indexes = [
            models.Index(fields=["tenant", "day"], name="product_day_by_day"),
            models.Index(fields=["product", "day"], name="product_day_by_product"),
        ]
