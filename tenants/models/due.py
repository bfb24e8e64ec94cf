from django.db import models

from tenants.models.privacy_rule import Privacy
from tenants.models.tenant import Tenant


class DueWork(models.Model):
    """When a row next needs attention: a lease's end, a pause's expiry."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=30)
    target = models.UUIDField()
    due_at = models.DateTimeField()

    unscoped_because = "A sweeper reads it to learn which scope to open. It holds ids and times."
    privacy = Privacy(kept_because="It holds no content. An erased row takes its due time along.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "target"], name="one_due_time")]
        indexes = [models.Index(fields=["kind", "due_at"], name="due_work_by_time")]
