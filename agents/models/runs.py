"""Conversations, their runs, and each run's log, pauses, attachments and exchanges."""

import secrets
from functools import partial
from uuid import uuid4

from django.db import models
from django.utils import timezone

from agents.kernel.pauses import Pause
from tenants.isolation import isolated
from tenants.models import Person, Role, TenantModel
from tenants.models.privacy_rule import Privacy


class Conversation(TenantModel):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    title = models.CharField(max_length=80)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="person", locked_first=True)

    class Meta:
        constraints = isolated("person")
        indexes = [models.Index(fields=["tenant", "-updated_at"], name="conversation_by_time")]

    def __str__(self) -> str:
        return self.title


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


WORKING = (Status.QUEUED, Status.RUNNING)
ACTIVE = (*WORKING, Status.PAUSED)


class Run(TenantModel):
    """One turn. Whoever changes it or adds to its log holds its row lock."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="runs", db_index=False
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    role = models.CharField(max_length=10, choices=Role, blank=True)  # It decides the tools.
    attempt = models.PositiveIntegerField(default=0)  # Only the latest claim may write.
    recoveries = models.PositiveSmallIntegerField(default=0)
    last_sequence = models.PositiveIntegerField(default=0)
    prefix = models.CharField(max_length=64, blank=True)  # A digest of the system prompt and tools.
    idempotency_key = models.CharField(max_length=64, blank=True)
    # The run that the model is shown before this one, where a chat client has gone back in its
    # chat. By default it is the one before in time. With its own id, there is none.
    follows = models.UUIDField(null=True)
    performance = models.ForeignKey(
        "agents.Performance", models.CASCADE, null=True, related_name="runs", db_index=False
    )
    beat = models.PositiveSmallIntegerField(null=True)  # With none, it opens its performance.
    is_decision = models.BooleanField(default=False, db_default=False)  # Its id is its approval's.
    error_code = models.CharField(max_length=40, blank=True)
    error_message = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    privacy = Privacy(
        person="conversation__person", withheld=("idempotency_key",), locked_first=True
    )

    class Meta:
        constraints = [
            *isolated("conversation", "performance"),
            models.UniqueConstraint(
                fields=["performance", "beat"],
                condition=models.Q(performance__isnull=False),
                name="one_run_per_beat",
            ),
            models.UniqueConstraint(
                fields=["conversation"],
                condition=models.Q(status__in=ACTIVE),
                name="one_active_run",
            ),
            models.UniqueConstraint(
                fields=["tenant", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_run_per_key",
            ),
        ]
        indexes = [models.Index(fields=["conversation", "created_at"], name="run_by_time")]


class RunEvent(TenantModel):
    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    sequence = models.PositiveIntegerField()
    type = models.CharField(max_length=30)
    # Text, because jsonb reorders keys, and a provider must get its blocks back unchanged.
    data = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="run__conversation__person")

    class Meta:
        constraints = [
            *isolated("run"),
            models.UniqueConstraint(fields=["run", "sequence"], name="one_event_per_place"),
        ]


class RunPause(TenantModel):
    """The token that answers one pause event. The event holds the arguments that it approves."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="pauses")
    sequence = models.PositiveIntegerField()
    token = models.CharField(max_length=32, unique=True, default=partial(secrets.token_urlsafe, 24))
    expires_at = models.DateTimeField()
    outcome = models.CharField(max_length=10, blank=True)

    privacy = Privacy(person="run__conversation__person", withheld=("token",))

    class Meta:
        constraints = [
            *isolated("run"),
            models.UniqueConstraint(
                fields=["run"], condition=models.Q(outcome=""), name="one_open_pause"
            ),
        ]


class Approval(TenantModel):
    """A customer's write, which waits for staff. Whoever changes it locks its conversation."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        DECLINED = "declined"
        EXPIRED = "expired"

    id = models.UUIDField(primary_key=True, editable=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="approvals")  # The turn that asked.
    request = models.JSONField()  # A `Pause`, with the exact call.
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    note = models.TextField(blank=True)
    decider_id = models.UUIDField(null=True)  # A person, who may have been erased since.
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    decided_at = models.DateTimeField(null=True)

    privacy = Privacy(person="run__conversation__person", withheld=("decider_id",))

    class Meta:
        constraints = isolated("run")
        indexes = [
            models.Index(fields=["tenant", "status", "created_at"], name="approval_by_status")
        ]

    @property
    def pause(self) -> Pause:
        return Pause.model_validate(self.request)


class Rating(TenantModel):
    """What a run's person thought of its answer."""

    class Value(models.TextChoices):
        UP = "up"
        DOWN = "down"

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="rating")
    value = models.CharField(max_length=4, choices=Value)
    comment = models.TextField(blank=True)
    rated_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="run__conversation__person")

    class Meta:
        constraints = isolated("run")
        indexes = [models.Index(fields=["tenant", "-rated_at"], name="rating_by_time")]


class AttachedFile(TenantModel):
    """An image or a PDF that came with a run's message. The log holds its id."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="files")
    name = models.CharField(max_length=200)
    media_type = models.CharField(max_length=20)
    size = models.PositiveIntegerField()  # In bytes.
    pages = models.PositiveIntegerField()  # An image is one.
    data = models.TextField()  # Base64, as both models and exports take it.

    privacy = Privacy(person="run__conversation__person", bulky=True)

    class Meta:
        constraints = isolated("run")


class Exchange(TenantModel):
    """A chat client's message and its reply, as digests by which a resent history is known.

    A run has one, and one more for each of its questions that the client answered.
    """

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="exchanges")
    parent_id = models.UUIDField(null=True)  # The exchange before it, in the same conversation.
    after = models.PositiveIntegerField(default=0)  # Its reply is the run's log from here on.
    said = models.CharField(max_length=64, db_index=True)
    replied = models.CharField(max_length=64, blank=True, db_index=True)  # Once it is all sent.
    request = models.CharField(max_length=64, blank=True, db_index=True)
    key_id = models.UUIDField(null=True)  # The API key that sent it.
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="run__conversation__person", withheld=("said", "replied", "request"))

    class Meta:
        constraints = isolated("run")
