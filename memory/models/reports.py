"""What consolidation did: a report for each run, and a journal of its changes."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy


class ReportStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    PARTIAL = "partial"  # A phase failed, and the others ran.
    INTERRUPTED = "interrupted"  # Its process died. What it wrote is whole, and can be undone.
    UNDONE = "undone"


ACTIVE_STATUSES = (ReportStatus.QUEUED, ReportStatus.RUNNING)


class Trigger(models.TextChoices):
    REQUESTED = "requested"
    NIGHTLY = "nightly"
    TURNS = "turns"


class Report(TenantModel):
    """One consolidation run. It holds counts and no memory text. A null cost is unknown."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    number = models.PositiveIntegerField()  # Among its tenant's reports.
    status = models.CharField(max_length=12, choices=ReportStatus, default=ReportStatus.QUEUED)
    trigger = models.CharField(max_length=10, choices=Trigger, default=Trigger.REQUESTED)
    quick = models.BooleanField(default=False)
    dry_run = models.BooleanField(default=False)
    changes = models.PositiveIntegerField(default=0)
    cost_usd = models.DecimalField(max_digits=18, decimal_places=10, null=True, default=0)
    # The earlier value of each watermark that it moved, for undo.
    watermarks = models.JSONField(default=dict)
    # Between two slices: the step to go on with, and the latest one that changed something.
    position = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    undone_at = models.DateTimeField(null=True)

    privacy = Privacy()

    class Meta:
        constraints = [
            *isolated(),
            models.UniqueConstraint(fields=["tenant", "number"], name="one_report_per_number"),
            models.UniqueConstraint(
                fields=["tenant"],
                condition=models.Q(status__in=ACTIVE_STATUSES),
                name="one_consolidation_at_a_time",
            ),
        ]

    def __str__(self) -> str:
        kind = "Quick nap" if self.quick else "Deep Sleep"
        return f"{kind} {self.number}{' (preview)' if self.dry_run else ''}"


class PhaseStatus(models.TextChoices):
    RUNNING = "running"
    RAN = "ran"
    SKIPPED = "skipped"
    FAILED = "failed"


class PhaseResult(TenantModel):
    report = models.ForeignKey(Report, models.CASCADE, related_name="phases")
    name = models.CharField(max_length=40)
    status = models.CharField(max_length=10, choices=PhaseStatus)
    reason = models.TextField(blank=True)  # Why it was skipped, or failed.
    changes = models.PositiveIntegerField(default=0)
    stale = models.PositiveIntegerField(default=0)  # Proposals whose rows changed meanwhile.
    seconds = models.FloatField(default=0)
    model_calls = models.PositiveIntegerField(default=0)
    cost_usd = models.DecimalField(max_digits=18, decimal_places=10, null=True, default=0)

    privacy = Privacy()

    class Meta:
        ordering = ["id"]
        constraints = isolated("report")

    def __str__(self) -> str:
        return self.name


class Action(models.TextChoices):
    CREATE = "create"
    UPDATE = "update"
    LINK = "link"
    SOURCE = "source"
    DROP = "drop"


class Change(TenantModel):
    """A journal entry. Its memories are plain ids, because a preview's were never written."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="journal", db_index=False)
    phase = models.CharField(max_length=40)
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    action = models.CharField(max_length=10, choices=Action)
    reason = models.CharField(max_length=200)
    memory_id = models.UUIDField(db_index=True)
    other_id = models.UUIDField(null=True, db_index=True)  # A link's target, or the evidence.
    before = models.JSONField(default=dict)
    after = models.JSONField(default=dict)
    # Further memories, the forgetting of any of which purges the entry.
    rests_on = ArrayField(models.UUIDField(), null=True)
    seal = models.UUIDField(null=True)  # A digest of the memory as this change left it.
    refused = models.BooleanField(default=False)  # Undo left it, as its memory had been edited.

    privacy = Privacy(person="person")

    class Meta:
        constraints = isolated("report", "person")
        indexes = [
            models.Index(fields=["report", "id"], name="change_by_report"),
            models.Index(
                fields=["tenant"], condition=models.Q(rests_on__isnull=False), name="change_resting"
            ),
        ]


class Watermark(TenantModel):
    """The `Memory.sequence` up to which a phase has read."""

    name = models.CharField(max_length=200)
    sequence = models.BigIntegerField()

    privacy = Privacy()

    class Meta:
        constraints = [
            *isolated(),
            models.UniqueConstraint(fields=["tenant", "name"], name="one_watermark"),
        ]
