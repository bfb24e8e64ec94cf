"""Evaluations, the result of each of their cases, and the cases that operators have saved."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from agents.models.runs import Status
from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy


class SavedCase(TenantModel):
    """A case that was made from a person's conversation. It holds their words."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    definition = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="person")

    class Meta:
        constraints = [
            *isolated("person"),
            models.UniqueConstraint(fields=["tenant", "name"], name="one_case_per_name"),
        ]


class Evaluation(TenantModel):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    suite = models.CharField(max_length=50)
    model = models.CharField(max_length=220)
    uses_own_key = models.BooleanField()  # The tenant's, and not the server's.
    instruction = models.TextField(blank=True)  # A prompt block that is only being tried.
    prefix = models.CharField(max_length=64, blank=True)  # A digest of the system prompt and tools.
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy()

    class Meta:
        constraints = [
            *isolated(),
            models.UniqueConstraint(
                fields=["tenant"],
                condition=models.Q(status=Status.RUNNING),
                name="one_running_evaluation",
            ),
        ]


class CaseResult(TenantModel):
    """It is made as its evaluation starts, and `passed` is null until it has run."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="results")
    position = models.PositiveIntegerField()
    saved_case = models.ForeignKey(SavedCase, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=100)
    definition = models.JSONField()
    passed = models.BooleanField(null=True)
    failures = models.JSONField(default=list)
    answer = models.TextField(blank=True)  # The last one.
    trace = models.JSONField(default=list)
    seconds = models.FloatField(default=0)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost_usd = models.DecimalField(max_digits=18, decimal_places=10, null=True, default=0)

    privacy = Privacy(person="saved_case__person")

    class Meta:
        constraints = isolated("evaluation", "saved_case")
