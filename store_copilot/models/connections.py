from uuid import uuid4

from django.db import models
from django.utils import timezone

from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy


class Connection(TenantModel):
    """A shop's own database, which is only ever read. A shop has one at most."""

    JOB_KIND = "store_sync"

    class State(models.TextChoices):
        IDLE = "idle"
        QUEUED = "queued"
        RUNNING = "running"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    sealed_dsn = models.TextField(editable=False)
    mapping = models.JSONField(null=True)
    # Until an admin confirms the mapping, a sync is a preview and writes no sales.
    confirmed = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.IDLE)
    reads_all = models.BooleanField(default=True)  # The next sync, and not just the recent days.
    outcome = models.JSONField(null=True)  # Of the last preview or sync that succeeded.
    error = models.TextField(blank=True)  # Why the last one failed, if it did.
    tried_at = models.DateTimeField(null=True)
    synced_at = models.DateTimeField(null=True)
    # For the next sync: "keep" or "remove" the sales that the database no longer has.
    missing = models.CharField(max_length=10, blank=True)
    products_seen = models.JSONField(default=dict)  # What the source last said of each product.
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(withheld=("sealed_dsn", "products_seen"), locked_first=True)

    class Meta:
        constraints = [
            *isolated(),
            models.UniqueConstraint(fields=["tenant"], name="one_connection_per_shop"),
        ]
