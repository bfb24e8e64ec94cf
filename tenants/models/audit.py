import hashlib
import json
from datetime import UTC

from django.db import models

from tenants.isolation import isolated
from tenants.models.privacy_rule import Privacy
from tenants.models.tenant import TenantModel


class AuditEntry(TenantModel):
    """One link of a tenant's hash chain. A trigger refuses every update and delete."""

    sequence = models.PositiveBigIntegerField()
    at = models.DateTimeField()
    action = models.CharField(max_length=60)
    actor = models.CharField(max_length=60)
    target = models.CharField(max_length=60, blank=True)
    details = models.JSONField(default=dict)
    previous = models.CharField(max_length=64, blank=True)
    digest = models.CharField(max_length=64)

    privacy = Privacy(
        kept_because="It holds no personal content, and its chain must stay whole.",
        also_exported=lambda person: models.Q(actor=f"person:{person.pseudonym}"),
    )

    class Meta:
        verbose_name_plural = "audit entries"
        constraints = [
            *isolated(),
            models.UniqueConstraint(fields=["tenant", "sequence"], name="one_audit_chain"),
        ]
        indexes = [models.Index(fields=["target"], name="audit_by_target")]

    def expected_digest(self) -> str:
        at = self.at.astimezone(UTC).isoformat(timespec="microseconds")
        place = [self.previous, str(self.tenant_id), self.sequence, at]
        body = json.dumps(
            [*place, self.action, self.actor, self.target, self.details], sort_keys=True
        )
        return hashlib.sha256(body.encode()).hexdigest()
