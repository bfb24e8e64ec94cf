from django.db import models
from pgvector.django import HalfVectorField

from memory.models.memory import Memory
from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.privacy import Privacy


class Embedding(TenantModel):
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="embeddings")
    model = models.CharField(max_length=200)
    vector = HalfVectorField()

    privacy = Privacy(person="memory__person", withheld=("vector",))

    class Meta:
        constraints = isolated("memory")
