"""What makes a memory findable. All of it can be made again from the memory."""

from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from pgvector.django import BitField, HalfVectorField

from memory.models.memory import Memory
from tenants.isolation import isolated
from tenants.models import Tenant, TenantModel
from tenants.models.privacy_rule import Privacy


class Bits(BitField):
    """Migrations name it, so it may not move or change its type."""

    def db_type(self, connection: Any) -> str:
        return "varbit"  # Each model has its own length.


class Embedding(TenantModel):
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="embeddings")
    model = models.CharField(max_length=200)
    vector = HalfVectorField()

    privacy = Privacy(person="memory__person", withheld=("vector",))

    class Meta:
        constraints = isolated("memory")


class IndexRow(TenantModel):
    """The key that `isolated` adds implies these two, whose checks would slow a bulk write."""

    tenant = models.ForeignKey(
        Tenant, models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+", db_constraint=False)

    class Meta:
        abstract = True


class Sketch(IndexRow):
    """A vector's signs, from which `recall.shelves` makes shortlists."""

    shelf = models.BigIntegerField()  # See `keys.shelf_key`.
    bits = Bits()

    privacy = Privacy(person="memory__person", exported=False)

    class Meta:
        constraints = isolated("memory")
        indexes = [models.Index(fields=["shelf", "id"], name="sketch_by_shelf")]


class Posting(IndexRow):
    """A term of a memory. Row-level security would keep a text search from its index."""

    term = models.BigIntegerField()  # See `keys.term_key`.
    count = models.SmallIntegerField()
    length = models.SmallIntegerField()  # The memory's, in terms.
    asked = models.BooleanField()  # It stands in a question.

    privacy = Privacy(person="memory__person", exported=False)

    class Meta:
        constraints = isolated("memory")
        indexes = [models.Index(fields=["term", "id"], name="posting_by_term")]


class Wording(IndexRow):
    """What scoring needs of a memory's text, so that recall reads only its results' texts."""

    pool = models.CharField(max_length=12)
    digest = models.BigIntegerField()  # The same for the same words.
    length = models.SmallIntegerField()
    asking = models.FloatField()  # The share of its characters that stand in questions.
    has_time = models.BooleanField()
    names = ArrayField(models.TextField())
    told = ArrayField(models.IntegerField())  # First day, last day, and so on, as ordinals.

    privacy = Privacy(person="memory__person", exported=False)

    class Meta:
        constraints = isolated("memory")
