"""Relations between memories: graph links, and provenance by source and by author."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from memory.models.memory import Memory, Origin
from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy


class Link(TenantModel):
    """A typed edge. It is private to the owner of any private memory that it touches."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    source = models.ForeignKey(Memory, models.CASCADE, related_name="links_out", db_index=False)
    target = models.ForeignKey(Memory, models.CASCADE, related_name="links_in")
    relation = models.CharField(max_length=60)
    weight = models.FloatField(default=1)
    # The fact that asserts the link. The link holds when, and as long as, that does.
    fact = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="asserted_links")
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.STATED)
    author_id = models.UUIDField(null=True)  # The person who made a shared one by hand.
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="person", also_exported=lambda person: models.Q(author_id=person.pk))

    class Meta:
        constraints = [
            *isolated("person", "source", "target", "fact"),
            models.UniqueConstraint(
                fields=["source", "target", "relation", "fact", "person"],
                nulls_distinct=False,
                name="one_link",
            ),
        ]


class Source(TenantModel):
    """`memory` came from `evidence`: a fact from an episode, an answer from what it recalled."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="sources", db_index=False)
    evidence = models.ForeignKey(Memory, models.CASCADE, related_name="uses")

    privacy = Privacy(
        person="evidence__person", also_exported=lambda person: models.Q(memory__person=person)
    )

    class Meta:
        constraints = [
            *isolated("memory", "evidence"),
            models.UniqueConstraint(fields=["memory", "evidence"], name="one_source"),
        ]


class Author(TenantModel):
    """Someone wrote this shared memory by hand. With no person, a program repeated it."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="authors", db_index=False)
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    is_first = models.BooleanField()  # It would not exist without them.

    privacy = Privacy(person="person")

    class Meta:
        constraints = [
            *isolated("memory", "person"),
            models.UniqueConstraint(
                fields=["memory", "person"], nulls_distinct=False, name="one_author"
            ),
        ]
