"""Where a tenant's own model is, and its key."""

from django.db import models

from tenants.isolation import isolated
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy


class ModelConnection(TenantModel):
    """A tenant has one exactly while `Tenant.model` is set."""

    address = models.TextField(blank=True)  # Blank means the provider's own.
    encrypted_key = models.TextField()

    privacy = Privacy(
        kept_because="It is a setting of the account. Without it, chats would go to another model.",
        withheld=("address", "encrypted_key"),
    )

    class Meta:
        constraints = [
            *isolated(),
            models.UniqueConstraint(fields=["tenant"], name="one_model_connection"),
        ]
