"""Reminders' schedules, and their deliveries to people's inboxes."""

from uuid import uuid4

from django.db import models
from django.utils import timezone as clock

from memory.models.memory import Memory
from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy


class ReminderStatus(models.TextChoices):
    PENDING = "pending"
    DONE = "done"
    CANCELLED = "cancelled"


class Schedule(TenantModel):
    """When a reminder fires."""

    memory = models.OneToOneField(Memory, models.CASCADE, primary_key=True, related_name="schedule")
    due_at = models.DateTimeField(null=True)
    # The start in local time. No instant can represent it, if daylight saving skips that time.
    local_start = models.CharField(max_length=19, blank=True)
    timezone = models.CharField(max_length=64)
    repeat = models.CharField(max_length=300, blank=True)
    on_event = models.CharField(max_length=100, blank=True)

    status = models.CharField(max_length=10, choices=ReminderStatus, default=ReminderStatus.PENDING)
    next_due_at = models.DateTimeField(null=True)
    fired_at = models.DateTimeField(null=True)

    privacy = Privacy(
        person="memory__person",
        also_exported=lambda person: models.Q(memory__authors__person=person),
    )

    class Meta:
        constraints = isolated("memory")
        indexes = [models.Index(fields=["tenant", "status", "on_event"], name="schedule_by_event")]


class Delivery(TenantModel):
    """One occurrence of a reminder, for one person. The text is stored only in the reminder."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    reminder = models.ForeignKey(Memory, models.CASCADE, related_name="deliveries", db_index=False)
    # With none, it is the tenant's own copy of a shared reminder.
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    due_at = models.DateTimeField()
    event = models.CharField(max_length=100, blank=True)
    report = models.TextField(blank=True)  # Text computed for it when it fired.
    link = models.CharField(max_length=200, blank=True, db_default="")  # The path of its result.
    late = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=clock.now)
    read_at = models.DateTimeField(null=True)
    emailed_at = models.DateTimeField(null=True)
    email_attempts = models.PositiveSmallIntegerField(default=0)

    privacy = Privacy(person="person")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [
            *isolated("reminder", "person"),
            models.UniqueConstraint(
                fields=["reminder", "person", "due_at"],
                condition=models.Q(event=""),
                nulls_distinct=False,
                name="one_delivery_per_occurrence",
            ),
        ]
        indexes = [models.Index(fields=["reminder"], name="delivery_by_reminder")]
