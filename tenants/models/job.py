from django.db import models

from tenants.models.privacy_rule import Privacy
from tenants.models.tenant import Tenant


class Job(models.Model):
    """Work to do on one row, from `due_at` on.

    While a worker holds it, `due_at` is the end of the lease. So the job of a worker that has died
    simply falls due again.
    """

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=30)  # One of the setting `SYMFONIC_JOBS`.
    target = models.UUIDField()
    due_at = models.DateTimeField()
    lease = models.UUIDField(null=True)
    failures = models.PositiveIntegerField(default=0, db_default=0)  # Lost leases count too.

    unscoped_because = "A worker reads it to learn which scope to open. It holds ids and times."
    privacy = Privacy(kept_because="It holds no content. An erased row takes its job along.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "target"], name="one_due_time")]
        indexes = [
            models.Index(fields=["kind", "due_at"], name="due_work_by_time"),
            models.Index(fields=["lease"], condition=~models.Q(lease=None), name="job_by_lease"),
        ]
