from datetime import date
from typing import ClassVar
from uuid import uuid4
from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone as clock

from tenants.isolation import isolated
from tenants.models.privacy_rule import Privacy


class Tenant(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=200)
    domain = models.CharField(max_length=50)
    timezone = models.CharField(max_length=64)
    currency = models.CharField(max_length=3)
    model = models.CharField(max_length=220, blank=True)  # Blank means the server's own.
    # A sandbox has no members or keys. That tenant's evaluations run in it, and that tenant pays.
    sandbox_of = models.OneToOneField("self", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=clock.now)

    unscoped_because = "A scope is made from it."
    privacy = Privacy(kept_because="The account goes on when its data is erased.")

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @classmethod
    def without_sandboxes(cls) -> models.QuerySet["Tenant"]:
        return cls.objects.filter(sandbox_of=None)

    def today(self) -> date:
        return clock.localdate(timezone=self.zone)


class TenantModel(models.Model):
    """A table under row-level security. A subclass sets `privacy`, and `isolated()` constraints."""

    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="+", db_index=False)

    privacy: ClassVar[Privacy]

    class Meta:
        abstract = True


class Person(TenantModel):
    """Someone who chats, and whom memories can be about. They need no account."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    external_id = models.CharField(max_length=200)
    # The audit log knows a person only by this, so deleting the row makes their entries anonymous.
    pseudonym = models.UUIDField(default=uuid4, editable=False)
    timezone = models.CharField(max_length=64, blank=True)  # Blank means the tenant's.
    # They have used the agent as staff, so their memory may hold what only staff may see.
    is_staff = models.BooleanField(default=False, db_default=False)
    is_customer = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(default=clock.now)

    privacy = Privacy(person="pk")

    class Meta:
        constraints = [
            *isolated(),
            models.UniqueConstraint(fields=["tenant", "external_id"], name="one_person_per_name"),
        ]

    def __str__(self) -> str:
        return self.external_id
