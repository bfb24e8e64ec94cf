from django.db import models
from django.utils import timezone

from tenants.isolation import isolated
from tenants.models.privacy_rule import Privacy
from tenants.models.tenant import TenantModel


class FormSubmission(TenantModel):
    """A form that was sent in the last day, by which a second click is known."""

    digest = models.CharField(max_length=64)  # Keyed, since a form may hold a password.
    location = models.TextField(blank=True)  # The page that it led to, once it is done.
    at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(exported=False)

    class Meta:
        constraints = [
            *isolated(),
            models.UniqueConstraint(fields=["tenant", "digest"], name="one_form_submission"),
        ]
