"""Import jobs, their uploaded files, and remembered column mappings."""

from uuid import uuid4

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from store_copilot.models.imports import Import
from tenants.isolation import isolated
from tenants.models import Person, TenantModel
from tenants.models.privacy_rule import Privacy


class ImportJob(TenantModel):
    class Status(models.TextChoices):
        READING = "reading"
        UNDECIDED = "undecided", "Needs an answer"
        READY = "ready", "Ready to import"
        IMPORTING = "importing"
        CHECKED = "checked", "Dry run"
        COMPLETED = "completed", "Imported"
        FAILED = "failed"
        UNDONE = "undone"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    key_id = models.UUIDField(null=True)  # The API key that sent it, for the audit log.
    name = models.CharField(max_length=255)
    status = models.CharField(max_length=20, choices=Status)
    is_sync = models.BooleanField(default=False)  # It had no file, and came from the database.
    # Whether someone is there to answer questions and confirm. If not, the file is read once.
    attended = models.BooleanField(default=False)
    choices = models.JSONField(default=dict)
    progress = models.FloatField(default=0)
    problem = models.TextField(blank=True)
    question = models.JSONField(null=True)
    layout = models.JSONField(null=True)
    sample = models.JSONField(default=list, encoder=DjangoJSONEncoder)
    result = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    undoing = models.JSONField(null=True)
    batch = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    # What is withheld quotes the file, and is gone within a day.
    privacy = Privacy(
        person="person",
        on_erasure="detach",
        withheld=("problem", "question", "layout", "sample"),
    )

    class Meta:
        constraints = isolated("person", "batch")
        indexes = [models.Index(fields=["tenant", "created_at"], name="import_job_by_time")]

    @property
    def is_busy(self) -> bool:
        return self.status in (self.Status.READING, self.Status.IMPORTING)

    @property
    def is_waiting(self) -> bool:
        return self.status in (self.Status.UNDECIDED, self.Status.READY)


class ImportFile(TenantModel):
    """An upload, compressed. It may name customers, so it goes as soon as its job ends."""

    job = models.OneToOneField(ImportJob, models.CASCADE, related_name="+")
    content = models.BinaryField()

    privacy = Privacy(exported=False)

    class Meta:
        constraints = isolated("job")


class ImportMapping(TenantModel):
    """How the owner said that files with this header are to be read."""

    header_key = models.CharField(max_length=128)
    choices = models.JSONField()

    privacy = Privacy()

    class Meta:
        constraints = [
            *isolated(),
            models.UniqueConstraint(fields=["tenant", "header_key"], name="one_mapping_per_header"),
        ]
