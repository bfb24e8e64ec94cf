"""The search index's tables. All of it can be rebuilt from the memories."""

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
    passage = models.SmallIntegerField(db_default=0)  # Its number in the memory.

    privacy = Privacy(person="memory__person", withheld=("vector",))

    class Meta:
        constraints = isolated("memory")


class IndexRow(TenantModel):
    """Has no foreign key constraints: that of `isolated` implies both, and they slow writes."""

    tenant = models.ForeignKey(
        Tenant, models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+", db_constraint=False)

    class Meta:
        abstract = True


class Sketch(IndexRow):
    """A vector quantised to its sign bits, from which `index.partitions` makes shortlists."""

    shelf = models.BigIntegerField()  # The key of its `IndexPartition`.
    bits = Bits()

    privacy = Privacy(person="memory__person", exported=False)

    class Meta:
        constraints = isolated("memory")
        indexes = [models.Index(fields=["shelf", "id"], name="sketch_by_shelf")]


class Posting(IndexRow):
    """An inverted index entry. Under row-level security, text search could not use its index."""

    term = models.BigIntegerField()  # See `keys.term_key`.
    count = models.SmallIntegerField()
    passage = models.SmallIntegerField(db_default=0)
    length = models.SmallIntegerField()  # The passage's, in terms.
    asked = models.BooleanField()  # It occurs in a question.

    privacy = Privacy(person="memory__person", exported=False)

    class Meta:
        constraints = isolated("memory")
        indexes = [models.Index(fields=["term", "id"], name="posting_by_term")]


class Wording(IndexRow):
    """Features of a passage for scoring, so that recall reads only its results' texts.

    A short memory is one passage. A row with no `end` was written by an earlier version, for a
    whole memory, and waits for `index.reindex`.
    """

    passage = models.SmallIntegerField(db_default=0)
    start = models.IntegerField(db_default=0)
    end = models.IntegerField(null=True)
    pool = models.CharField(max_length=12)
    digest = models.BigIntegerField()  # The same for the same words.
    length = models.SmallIntegerField()
    asking = models.FloatField()  # The share of its characters that are in questions.
    has_time = models.BooleanField()
    personal = models.BooleanField(db_default=False)  # It is in the first person.
    has_trait = models.BooleanField(db_default=False)
    names = ArrayField(models.TextField())
    told = ArrayField(models.IntegerField())  # Dates mentioned: first and last day, as ordinals.

    privacy = Privacy(person="memory__person", exported=False)

    class Meta:
        constraints = isolated("memory")
        indexes = [
            models.Index(
                fields=["tenant", "id"], condition=models.Q(end=None), name="wording_outdated"
            )
        ]


class Trait(IndexRow):
    """A sentence or a fact whose wording makes it a candidate for its person's profile."""

    owner = models.BigIntegerField()  # See `keys.owner_key`.
    rank = models.SmallIntegerField()  # A `statements.Rank`.
    start = models.IntegerField()
    end = models.IntegerField()

    privacy = Privacy(person="memory__person", exported=False)

    class Meta:
        constraints = isolated("memory")
        indexes = [models.Index(fields=["owner", "rank", "id"], name="trait_by_owner")]
