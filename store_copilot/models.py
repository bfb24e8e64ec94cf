from django.db import models
from django.db.models import Q
from django.utils import timezone

from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.privacy import Privacy

SKU_LENGTH = 64
NAME_LENGTH = 200
CATEGORY_LENGTH = 100
ORDER_LENGTH = 100


class Import(TenantModel):
    """One batch of sales. The totals are those of the whole file, duplicates included."""

    class Kind(models.TextChoices):
        SALES = "sales"
        DEMO = "demo"

    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=255, blank=True)
    rows = models.PositiveIntegerField()
    imported = models.PositiveIntegerField()
    duplicates = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    net_total = models.DecimalField(max_digits=26, decimal_places=6)
    start = models.DateField()
    end = models.DateField()
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy()

    class Meta:
        constraints = isolated()
        indexes = [models.Index(fields=["tenant", "created_at"], name="import_by_time")]


class Product(TenantModel):
    """Something that a sale line is for. A price or a stock of None is unknown, and not zero."""

    sku = models.CharField(max_length=SKU_LENGTH)
    # Folded in Python, because what Postgres folds depends on the server's locale.
    sku_key = models.TextField(editable=False)
    name = models.CharField(max_length=NAME_LENGTH)
    category = models.CharField(max_length=CATEGORY_LENGTH, blank=True)
    price = models.DecimalField(max_digits=14, decimal_places=4, null=True)
    stock = models.DecimalField(max_digits=14, decimal_places=3, null=True)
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


class SaleLine(TenantModel):
    """`amount` is what the line brought in, net. A refund has a negative quantity and amount."""

    # `isolated` holds both keys. A second constraint on each would only slow an import.
    product = models.ForeignKey(
        Product, models.CASCADE, related_name="sales", db_constraint=False, db_index=False
    )
    batch = models.ForeignKey(Import, models.CASCADE, related_name="lines", db_constraint=False)
    order = models.CharField(max_length=ORDER_LENGTH, blank=True)
    day = models.DateField()  # In the shop's zone.
    sold_at = models.DateTimeField(null=True)  # None where the source gives only the day.
    quantity = models.DecimalField(max_digits=14, decimal_places=3)
    amount = models.DecimalField(max_digits=20, decimal_places=6)
    fingerprint = models.UUIDField(editable=False)

    privacy = Privacy(withheld=("fingerprint",))

    class Meta:
        constraints = [
            *isolated("product", "batch"),
            # With the day before the fingerprint, this is also the index of every report.
            models.UniqueConstraint(fields=["tenant", "day", "fingerprint"], name="each_sale_once"),
        ]
        indexes = [models.Index(fields=["product", "day"], name="sale_by_product")]


class StockMovement(TenantModel):
    """One line of the stock ledger. A product's stock is the `after` of its newest movement."""

    class Reason(models.TextChoices):
        OPENING = "opening"
        ADJUSTMENT = "adjustment"
        COUNT = "count"

    product = models.ForeignKey(Product, models.CASCADE, related_name="movements")
    person = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    reason = models.CharField(max_length=20, choices=Reason)
    before = models.DecimalField(max_digits=14, decimal_places=3, null=True)
    after = models.DecimalField(max_digits=14, decimal_places=3)
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="person", on_erasure="detach")

    class Meta:
        constraints = isolated("product", "person")
