"""Uploaded documents. Their passages are rows of `Memory`."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy


class Document(TenantModel):
    """The text of a file, for the whole tenant. The file itself is not kept."""

    class Format(models.TextChoices):
        TEXT = "text"
        MARKDOWN = "markdown"
        PDF = "pdf", "PDF"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    uploader = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    title = models.CharField(max_length=200)
    format = models.CharField(max_length=10, choices=Format)
    text = models.TextField()  # A form feed parts a PDF's pages.
    digest = models.CharField(max_length=64)  # Of the text.
    pages = models.PositiveIntegerField(null=True)
    blank_pages = models.PositiveIntegerField(default=0)  # With no text, such as scans.
    for_customers = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(person="uploader", on_erasure="detach", bulky=True)

    class Meta:
        constraints = [
            *isolated("uploader"),
            models.UniqueConstraint(fields=["tenant", "digest"], name="one_document_per_text"),
        ]

    def __str__(self) -> str:
        return self.title
