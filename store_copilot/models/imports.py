from django.db import models
from django.utils import timezone

from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy


class Import(TenantModel):
    """One file or sync, of sales or products. Undoing it deletes it.

    The totals are those of the whole file, duplicates included. A catalogue's period is its day.
    """

    class Kind(models.TextChoices):
        SALES = "sales"
        CATALOGUE = "catalogue"
        DATABASE = "database"
        DEMO = "demo"

    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=255, blank=True)
    rows = models.PositiveIntegerField()
    imported = models.PositiveIntegerField()
    duplicates = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    net_total = models.DecimalField(max_digits=26, decimal_places=6, null=True)
    start = models.DateField()
    end = models.DateField()
    digest = models.CharField(max_length=64, blank=True)  # Of a catalogue's stock figures.
    # Sales are as a till had them at this time or later. None for a catalogue and the demo.
    as_of = models.DateTimeField(null=True)
    overlap = models.CharField(max_length=10, blank=True)  # The owner's `Choices.overlap`.
    renames = models.JSONField(default=list)  # Pairs of a location's former and present name.
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy()

    class Meta:
        constraints = isolated()
        indexes = [models.Index(fields=["tenant", "created_at"], name="import_by_time")]
