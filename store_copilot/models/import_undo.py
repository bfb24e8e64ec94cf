"""What an import records so that it can be repeated and undone."""

from django.contrib.postgres.fields import ArrayField
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from store_copilot.models.imports import Import
from store_copilot.models.products import NAME_LENGTH, SKU_LENGTH, Product
from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy


class ExportDay(TenantModel):
    """What some exports said of one day's orders. Its sale lines are worked out from these."""

    day = models.DateField()
    orders = models.TextField()  # See `order_history.encode_orders`.
    digest = models.CharField(max_length=32)
    batch_ids = ArrayField(models.BigIntegerField())
    product_ids = ArrayField(models.BigIntegerField())  # Which must stay while it does.

    privacy = Privacy(exported=False)

    class Meta:
        constraints = isolated()
        indexes = [models.Index(fields=["tenant", "day"], name="export_day_by_day")]


class ProductChange(TenantModel):
    """The fields that a batch gave for a product, changed or not, and their earlier values."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="+")
    product = models.ForeignKey(Product, models.CASCADE, related_name="+")
    created = models.BooleanField(default=False)
    before = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    after = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    privacy = Privacy()

    class Meta:
        constraints = isolated("batch", "product")


class FormerLabel(TenantModel):
    """A SKU and name under which a product was sold, and which older files still use."""

    batch = models.ForeignKey(Import, models.CASCADE, null=True, related_name="+")  # That noticed.
    product = models.ForeignKey(Product, models.CASCADE, related_name="+")
    sku = models.CharField(max_length=SKU_LENGTH)
    name = models.CharField(max_length=NAME_LENGTH)

    privacy = Privacy()

    class Meta:
        constraints = isolated("product", "batch")
