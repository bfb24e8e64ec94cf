"""The files attached to messages."""

from uuid import uuid4

from django.db import models

from agents.models.runs import Run
from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy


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
