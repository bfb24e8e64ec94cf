from django.db import models
from django.utils import timezone

from tenants.isolation import isolated
from tenants.models.privacy_rule import Privacy
from tenants.models.tenant import Tenant, TenantModel


class PrivacyRequest(TenantModel):
    """An export or an erasure that counts towards its subject's limit, for a day at most."""

    action = models.CharField(max_length=10)
    subject = models.CharField(max_length=64)  # A keyed digest, as it outlives the person's name.
    at = models.DateTimeField(default=timezone.now)

    privacy = Privacy(kept_because="An erasure must not reset its own limit.", exported=False)

    class Meta:
        constraints = isolated()
        indexes = [models.Index(fields=["tenant", "subject"], name="privacy_request_by_subject")]


class Retention(models.Model):
    """How long a tenant keeps a conversation after its last message. With no row, for ever."""

    tenant = models.OneToOneField(Tenant, models.CASCADE, primary_key=True, related_name="+")
    conversation_days = models.PositiveIntegerField()

    unscoped_because = "It holds only a number of days."
    privacy = Privacy(kept_because="It is a setting, and applies to what is said afterwards.")
