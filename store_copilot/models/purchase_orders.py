"""What the shop has ordered from its suppliers. Nothing here is ever sent to them."""

from decimal import Decimal
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone

from store_copilot.models.products import NAME_LENGTH, Product
from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy


class PurchaseOrder(TenantModel):
    """It is open until all has come, or the rest is cancelled. Till then it counts as on order."""

    class Status(models.TextChoices):
        OPEN = "open"
        RECEIVED = "received"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    number = models.PositiveIntegerField()  # From 1 in each shop.
    supplier = models.CharField(max_length=NAME_LENGTH, blank=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.OPEN)
    version = models.PositiveIntegerField(default=1)  # Each change raises it.
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(locked_first=True)

    class Meta:
        constraints = [
            *isolated(),
            models.UniqueConstraint(fields=["tenant", "number"], name="one_order_per_number"),
        ]

    def __str__(self) -> str:
        return f"Order {self.number}" + (f" from {self.supplier}" if self.supplier else "")


class PurchaseLine(TenantModel):
    order = models.ForeignKey(PurchaseOrder, models.CASCADE, related_name="lines")
    product = models.ForeignKey(Product, models.CASCADE, related_name="+")
    quantity = models.DecimalField(max_digits=14, decimal_places=3)
    received = models.DecimalField(max_digits=14, decimal_places=3, default=Decimal(0))
    unit_cost = models.DecimalField(max_digits=14, decimal_places=4, null=True)  # When ordered.

    privacy = Privacy()

    class Meta:
        constraints = [
            *isolated("order", "product"),
            models.UniqueConstraint(fields=["order", "product"], name="one_line_per_product"),
            models.CheckConstraint(condition=Q(quantity__gt=0), name="something_is_ordered"),
        ]

    @property
    def outstanding(self) -> Decimal:
        return max(self.quantity - self.received, Decimal(0))

    @property
    def cost(self) -> Decimal | None:
        return None if self.unit_cost is None else self.unit_cost * self.quantity
