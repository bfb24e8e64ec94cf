from uuid import uuid4

from django.db import models
from django.utils import timezone
from pgvector.django import HalfVectorField

from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.privacy import Privacy


class Layer(models.TextChoices):
    EPISODIC = "episodic"


class Memory(TenantModel):
    """With no person, a memory is shared by the whole tenant."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    layer = models.CharField(max_length=12, choices=Layer)
    content = models.TextField()
    speaker = models.CharField(max_length=200, blank=True)
    thread = models.CharField(max_length=200, blank=True)
    occurred_at = models.DateTimeField(default=timezone.now)
    metadata = models.JSONField(default=dict)
    embedding = HalfVectorField(null=True)
    embedding_model = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="person", withheld=("embedding",))

    class Meta:
        verbose_name_plural = "memories"
        constraints = isolated("person")
        indexes = [models.Index(fields=["tenant", "thread"], name="memory_by_thread")]
