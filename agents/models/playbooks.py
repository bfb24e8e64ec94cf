"""A tenant's playbooks, and the recordings of their performances."""

from uuid import uuid4

from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property

from agents.models.runs import Conversation, Run, Status
from agents.scores.patterns import Pattern
from memory.models import Reviewed, ReviewStatus
from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy


class Playbook(Reviewed):
    """One version of a pattern. Its words never change."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    slug = models.CharField(max_length=200)  # The versions of one playbook share it.
    version = models.PositiveIntegerField()
    definition = models.JSONField()
    shipped = models.BooleanField(default=False)  # It came with the tenant's domain.
    author = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="author", on_erasure="detach")

    class Meta:
        constraints = [
            *isolated("author", "reviewed_by"),
            models.UniqueConstraint(
                fields=["tenant", "slug", "version"], name="one_playbook_per_version"
            ),
            models.UniqueConstraint(
                fields=["tenant", "slug"],
                condition=models.Q(status=ReviewStatus.APPROVED),
                name="one_approved_playbook",
            ),
        ]

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern.from_json(self.definition)


class Performance(TenantModel):
    """The engine's first state. With its steps, that gives every later one.

    Until it ends it has exactly one active run, and whoever changes it holds that run's lock.
    """

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="performance")
    playbook = models.ForeignKey(Playbook, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=60, blank=True)  # Of its pattern, once it has one.
    start = models.JSONField()
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    reason = models.TextField(blank=True)  # Why it ended, unless a verdict says so.
    end = models.JSONField(null=True)  # What a replay must come to.
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    privacy = Privacy(person="conversation__person")

    class Meta:
        constraints = isolated("conversation", "playbook")
        indexes = [models.Index(fields=["tenant", "-created_at"], name="performance_by_time")]


class PerformanceStep(TenantModel):
    """One resolution that the engine was given, and the run that it came from, if one."""

    performance = models.ForeignKey(
        Performance, models.CASCADE, related_name="steps", db_index=False
    )
    position = models.PositiveSmallIntegerField()
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    resolution = models.JSONField()

    privacy = Privacy(person="performance__conversation__person")

    class Meta:
        constraints = [
            *isolated("performance", "run"),
            models.UniqueConstraint(fields=["performance", "position"], name="one_step_per_place"),
        ]
