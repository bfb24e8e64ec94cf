from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from store_copilot.models.imports import Import
from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy

SKU_LENGTH = 64
NAME_LENGTH = 200
CATEGORY_LENGTH = 100
MAX_STOCK = 1_000_000_000
MAX_LEAD_DAYS = 365


class Product(TenantModel):
    """Something that a sale line is for. A price, cost or stock of None is unknown, not zero."""

    sku = models.CharField(max_length=SKU_LENGTH)
    # Folded in Python, because what Postgres folds depends on the server's locale.
    sku_key = models.TextField(editable=False)
    name = models.CharField(max_length=NAME_LENGTH)
    category = models.CharField(max_length=CATEGORY_LENGTH, blank=True)
    price = models.DecimalField(max_digits=14, decimal_places=4, null=True)
    cost = models.DecimalField(max_digits=14, decimal_places=4, null=True)  # Of one, to the shop.
    supplier = models.CharField(max_length=NAME_LENGTH, blank=True)
    lead_days = models.PositiveSmallIntegerField(null=True)  # From an order to its delivery.
    case_size = models.PositiveIntegerField(null=True)  # It is ordered in multiples of this.
    # The last count, with the movements and sales since. `stock.levels` maintains these four.
    stock = models.DecimalField(max_digits=14, decimal_places=3, null=True)
    counted_at = models.DateTimeField(null=True)
    sold_since_count = models.DecimalField(max_digits=20, decimal_places=3, default=0)
    oversold = models.DecimalField(max_digits=20, decimal_places=3, default=0)  # Below zero.
    reorder_level = models.PositiveIntegerField(null=True)
    # Postage, a fee or a discount: it counts in revenue, but is not ranked, listed or stocked.
    is_charge = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(locked_first=True)

    class Meta:
        constraints = [
            *isolated(),
            models.UniqueConstraint(fields=["tenant", "sku_key"], name="one_product_per_sku"),
            models.CheckConstraint(condition=Q(stock__gte=0), name="stock_is_not_negative"),
            models.CheckConstraint(condition=Q(price__gte=0), name="price_is_not_negative"),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.sku})"

    @property
    def is_low(self) -> bool:
        """At or under the reorder level, or sold out. Unknown stock is never low."""
        return self.stock is not None and self.stock <= (self.reorder_level or 0)


IS_LOW = Q(stock__lte=Coalesce("reorder_level", 0))  # `Product.is_low`, for a query.


class StockMovement(TenantModel):
    """One line of the stock ledger: a change that was no sale."""

    class Reason(models.TextChoices):
        OPENING = "opening"
        ADJUSTMENT = "adjustment"
        COUNT = "count"
        DELIVERY = "delivery"
        WASTE = "waste"

    product = models.ForeignKey(Product, models.CASCADE, related_name="movements")
    person = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    batch = models.ForeignKey(Import, models.CASCADE, null=True, related_name="counts")
    reason = models.CharField(max_length=20, choices=Reason)
    before = models.DecimalField(max_digits=14, decimal_places=3, null=True)
    after = models.DecimalField(max_digits=14, decimal_places=3)
    change = models.DecimalField(max_digits=14, decimal_places=3, null=True)  # None for a count.
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="person", on_erasure="detach")

    class Meta:
        constraints = isolated("product", "person", "batch")
