"""Sale lines, and the summary tables that reports read. `sales.sum_days` writes those."""

from django.db import models

from store_copilot.models.imports import Import
from store_copilot.models.products import Product
from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy

ORDER_LENGTH = 100
LOCATION_LENGTH = 100


class SaleLine(TenantModel):
    """`amount` is what the line brought in, after `discount` and without `tax`. None is unknown.

    In a refund, each figure is negative.
    """

    # `isolated` holds both keys. A second constraint on each would only slow an import.
    product = models.ForeignKey(
        Product, models.CASCADE, related_name="sales", db_constraint=False, db_index=False
    )
    batch = models.ForeignKey(Import, models.CASCADE, related_name="lines", db_constraint=False)
    order = models.CharField(max_length=ORDER_LENGTH, blank=True)
    day = models.DateField()  # In the shop's zone.
    sold_at = models.DateTimeField(null=True)  # None where the source gives only the day.
    quantity = models.DecimalField(max_digits=14, decimal_places=3)
    amount = models.DecimalField(max_digits=20, decimal_places=6, null=True)
    discount = models.DecimalField(max_digits=20, decimal_places=6, null=True)
    tax = models.DecimalField(max_digits=20, decimal_places=6, null=True)
    cost = models.DecimalField(max_digits=20, decimal_places=6, null=True)  # Of the whole line.
    location = models.CharField(max_length=LOCATION_LENGTH, blank=True)

    privacy = Privacy()

    class Meta:
        constraints = isolated("product", "batch")
        indexes = [
            models.Index(fields=["tenant", "day"], name="sale_by_day"),
            models.Index(fields=["product", "day"], name="sale_by_product"),
        ]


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
