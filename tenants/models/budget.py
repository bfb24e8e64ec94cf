from django.db import models

from tenants.isolation import isolated
from tenants.models.privacy_rule import Privacy
from tenants.models.tenant import TenantModel


class Budget(TenantModel):
    """A tenant's limits, where null is none. Whoever reserves money holds its row lock."""

    daily_usd = models.DecimalField(max_digits=15, decimal_places=6, null=True)
    monthly_usd = models.DecimalField(max_digits=15, decimal_places=6, null=True)
    # The first day of the last period whose warning was logged.
    daily_warned = models.DateField(null=True)
    monthly_warned = models.DateField(null=True)
    refusing_until = models.DateTimeField(null=True)  # The end of a period that refused a turn.

    privacy = Privacy(kept_because="Erasure must not lift a tenant's limits.")

    class Meta:
        constraints = [*isolated(), models.UniqueConstraint(fields=["tenant"], name="one_budget")]
