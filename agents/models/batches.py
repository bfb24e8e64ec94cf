"""Messages that another agent has handed over."""

from django.db import models
from django.utils import timezone

from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy


class MessageBatch(TenantModel):
    """One request's messages, and the facts that came of them. It holds only memories' ids."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        COMPLETED = "completed"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, editable=False)  # The same for a resend.
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    episodes = models.JSONField(default=list)
    unread = models.JSONField(default=list)  # Those that a model has yet to read.
    added = models.JSONField(default=list)
    superseded = models.JSONField(default=list)
    error = models.TextField(blank=True)  # Why it waits, or has failed.
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="person")

    class Meta:
        verbose_name_plural = "message batches"
        constraints = isolated("person")
        indexes = [models.Index(fields=["tenant", "created_at"], name="batch_by_time")]
