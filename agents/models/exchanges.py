"""What links an OpenAI-compatible client's history to runs."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from agents.models.runs import Run
from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy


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
