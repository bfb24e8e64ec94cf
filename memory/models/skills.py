"""The versions of a skill, each with its own review."""

from django.db import models

from memory.models.memory import Memory
from memory.models.review import Reviewed, ReviewStatus
from tenants.isolation import isolated
from tenants.models.privacy_rule import Privacy


class SkillVersion(Reviewed):
    """Its text is immutable. Its memory's content joins all of that text, for search."""

    memory = models.OneToOneField(Memory, models.CASCADE, primary_key=True, related_name="skill")
    family = models.UUIDField()  # The versions of one skill share it.
    version = models.PositiveIntegerField(default=1)

    name = models.CharField(max_length=200, blank=True)
    description = models.TextField()
    steps = models.JSONField(default=list)
    tools = models.JSONField(default=list)
    first_tool = models.CharField(max_length=128, blank=True)
    preconditions = models.JSONField(default=list)  # Pairs of tools: [before, after].
    signature = models.UUIDField()  # The same for one owner's same pattern.

    enabled = models.BooleanField(default=True)
    uses = models.PositiveIntegerField(default=0)

    privacy = Privacy(
        person="memory__person",
        also_exported=lambda person: models.Q(memory__authors__person=person),
    )

    class Meta:
        constraints = [
            *isolated("memory", "reviewed_by"),
            models.UniqueConstraint(fields=["family", "version"], name="one_skill_per_version"),
            models.UniqueConstraint(
                fields=["family"],
                condition=models.Q(status=ReviewStatus.APPROVED),
                name="one_approved_version",
            ),
        ]
        indexes = [models.Index(fields=["tenant", "signature"], name="skill_by_signature")]

    @property
    def in_use(self) -> bool:
        return self.status == ReviewStatus.APPROVED and self.enabled
