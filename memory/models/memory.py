"""The one table that holds the memories of every layer."""

from typing import ClassVar
from uuid import uuid4

from django.db import models
from django.utils import timezone

from memory.models.documents import Document
from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy

PASSAGE = "passage"  # The layer and the kind of a row that is part of a document.


class Layer(models.TextChoices):
    SEMANTIC = "semantic"
    EPISODIC = "episodic"
    WORKING = "working"
    PROCEDURAL = "procedural"
    PROSPECTIVE = "prospective"


class Kind(models.TextChoices):
    FACT = "fact"
    ENTITY = "entity"
    SUMMARY = "summary"
    EPISODE = "episode"
    NOTE = "note"
    SKILL = "skill"
    REMINDER = "reminder"


class Origin(models.TextChoices):
    STATED = "stated"  # A person or a program wrote it.
    EDITED = "edited"
    EXTRACTED = "extracted"  # A model extracted it from what a person said.
    DERIVED = "derived"  # Written by consolidation, from other memories.


GENERATED_ORIGINS = (Origin.EXTRACTED, Origin.DERIVED)  # Nobody wrote these by hand.


class Hidden(models.TextChoices):
    """Why a memory is kept and is not recalled."""

    FORGOTTEN = "forgotten"  # An episode that holds a fact which was forgotten.
    ARCHIVED = "archived"
    INACTIVE = "inactive"  # A skill that is not in use, or a reminder that will not fire again.


class Memories(models.Manager["Memory"]):
    """Excludes passages, which share the table only to use its search index."""

    def get_queryset(self) -> models.QuerySet["Memory"]:
        return super().get_queryset().exclude(layer=PASSAGE)


class Memory(TenantModel):
    """One memory. With no person, the whole tenant shares it. Its owner and layer never change."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="+")
    layer = models.CharField(max_length=12, choices=Layer)
    kind = models.CharField(max_length=10, choices=Kind)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.STATED)
    content = models.TextField()
    label = models.CharField(max_length=100, blank=True)
    importance = models.FloatField(default=5)
    metadata = models.JSONField(default=dict)
    hidden = models.CharField(max_length=10, choices=Hidden, blank=True)

    # When an episode was said, or a fact began to hold.
    occurred_at = models.DateTimeField(default=timezone.now)
    # When a fact ceased to hold, a note expires, or all that an episode told became untrue.
    valid_to = models.DateTimeField(null=True)

    key = models.CharField(max_length=200, blank=True)
    lineage = models.UUIDField(null=True)  # The versions of one fact share it.
    fingerprint = models.UUIDField(null=True)  # The same for the same words of the same owner.

    speaker = models.CharField(max_length=200, blank=True)
    thread = models.CharField(max_length=200, blank=True)
    position = models.PositiveIntegerField(null=True)  # Among its owner's episodes of the thread.
    run_id = models.UUIDField(null=True)
    tools = models.JSONField(default=list)  # The names of those that its turn called, in order.

    accesses = models.PositiveIntegerField(default=0)
    spreading_accesses = models.PositiveIntegerField(default=0)
    accessed_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    # It grows with each memory written. A tenant's writes are serialised, so it commits in order.
    sequence = models.BigIntegerField(
        db_default=models.Func(models.Value("memory_sequence"), function="nextval"), editable=False
    )
    # How many of its accesses have strengthened it, and up to when its idleness has decayed it.
    counted_accesses = models.PositiveIntegerField(default=0, db_default=0)
    counted_spreading_accesses = models.PositiveIntegerField(default=0, db_default=0)
    decayed_to = models.DateTimeField(null=True)

    objects = Memories()
    with_passages: ClassVar[models.Manager["Memory"]] = models.Manager()

    privacy = Privacy(
        person="person",
        # The shared memories that they wrote, and the shared facts that they told.
        also_exported=lambda person: models.Q(
            person=None,
            pk__in=Memory.objects.filter(
                models.Q(authors__person=person)
                | models.Q(kind=Kind.FACT, sources__evidence__person=person),
                person=None,
            ).values("pk"),
        ),
    )

    class Meta:
        verbose_name_plural = "memories"
        constraints = [
            *isolated("person", "document"),
            models.CheckConstraint(
                condition=models.Q(importance__range=(1, 10)), name="importance_from_1_to_10"
            ),
        ]
        indexes = [
            models.Index(fields=["tenant", "layer", "occurred_at"], name="memory_by_time"),
            models.Index(fields=["tenant", "sequence"], name="memory_by_sequence"),
            models.Index(
                fields=["tenant", "person", "occurred_at", "sequence"],
                condition=models.Q(kind=Kind.FACT),
                name="fact_by_owner_and_time",
            ),
            models.Index(
                fields=["tenant", "thread", "position"],
                condition=~models.Q(thread=""),
                name="memory_by_thread",
            ),
            *(
                models.Index(
                    fields=[field],
                    condition=models.Q(**{f"{field}__isnull": False}),
                    name=f"memory_by_{field}",
                )
                for field in ("lineage", "fingerprint", "run_id")
            ),
        ]

    def __str__(self) -> str:
        return self.content[:80]
