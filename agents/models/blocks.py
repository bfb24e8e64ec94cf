"""The versions of a tenant's prompt blocks."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy


class PromptBlock(TenantModel):
    """One version of a named part of a tenant's system prompt. The highest version is in use."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    name = models.SlugField(max_length=40, db_index=False)
    version = models.PositiveIntegerField()
    text = models.TextField(blank=True)  # Empty takes the block out of the prompt.
    author = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    proposed = models.BooleanField(default=False)  # The agent wrote it, and the author approved.
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="author", on_erasure="detach")

    class Meta:
        constraints = [
            *isolated("author"),
            models.UniqueConstraint(
                fields=["tenant", "name", "version"], name="one_block_per_version"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"
