"""The ledger of model calls, with their tokens, reservations and costs."""

from django.db import models
from django.utils import timezone

from agents.models.runs import Run
from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy

TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


class ModelCall(TenantModel):
    """One attempt to call a model. A null cost means that its price is not known."""

    class Outcome(models.TextChoices):
        STARTED = "started"
        COMPLETED = "completed"
        FAILED = "failed"
        STOPPED = "stopped"
        LOST = "lost"  # Its process died.

    run_id = models.UUIDField(null=True, db_index=True)  # No key: spend outlives a conversation.
    purpose = models.CharField(max_length=30)
    provider = models.CharField(max_length=30)
    model = models.CharField(max_length=200)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.STARTED)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cache_read_tokens = models.PositiveIntegerField(default=0)
    cache_write_tokens = models.PositiveIntegerField(default=0)
    estimated = models.BooleanField(default=False)  # The provider gave no final count.
    cost_usd = models.DecimalField(max_digits=18, decimal_places=10, null=True)
    # Its worst case, held against the budget until it settles, and the cap that this assumes.
    reserved_usd = models.DecimalField(max_digits=18, decimal_places=10, null=True)
    max_tokens = models.PositiveIntegerField(null=True)
    # Under a budget: a digest of its system prompt and tools, and the words of its messages.
    prefix = models.CharField(max_length=32, blank=True, default="", db_default="")
    message_words = models.PositiveIntegerField(default=0, db_default=0)
    started_at = models.DateTimeField(default=timezone.now)
    deadline = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    privacy = Privacy(
        kept_because="Erasure must not reset what a tenant has spent.",
        also_exported=lambda person: models.Q(
            run_id__in=Run.objects.filter(conversation__person=person).values("pk")
        ),
    )

    class Meta:
        constraints = isolated()
        indexes = [
            models.Index(fields=["tenant", "started_at"], name="model_call_by_time"),
            models.Index(
                fields=["tenant"], condition=models.Q(outcome="started"), name="model_call_open"
            ),
        ]
