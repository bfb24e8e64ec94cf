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
    fingerprint = models.UUIDField(editable=False)

    privacy = Privacy(withheld=("fingerprint",))

    class Meta:
        constraints = [
            *isolated("product", "batch"),
            # With the day before the fingerprint, this is also the index of every report.
            models.UniqueConstraint(fields=["tenant", "day", "fingerprint"], name="each_sale_once"),
        ]
        indexes = [models.Index(fields=["product", "day"], name="sale_by_product")]
