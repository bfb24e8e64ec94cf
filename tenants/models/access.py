from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from tenants.isolation import isolated
from tenants.models.privacy_rule import Privacy
from tenants.models.tenant import Person, Tenant, TenantModel


class Role(models.TextChoices):
    CUSTOMER = "customer"  # Someone from outside. A key may have this role, and no member.
    MEMBER = "member"
    ADMIN = "admin"
    OWNER = "owner"

    @property
    def rank(self) -> int:
        return list(Role).index(self)


STAFF_ROLES = (Role.MEMBER, Role.ADMIN, Role.OWNER)
_STAFF_CHOICES = [(role.value, role.label) for role in STAFF_ROLES]


def _of_account(person: Person, lookup: str) -> models.Q:
    kind, _, account = person.external_id.partition(":")
    return models.Q(**{lookup: account}) if kind == "member" and account else models.Q(pk=None)


class Membership(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=_STAFF_CHOICES)
    created_at = models.DateTimeField(default=timezone.now)

    unscoped_because = "It says which scope a signed-in user gets."
    privacy = Privacy(
        kept_because="Members can still sign in after an erasure.",
        also_exported=lambda person: _of_account(person, "user"),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_membership")]


class ApiKey(models.Model):
    """The secret itself is shown once and never stored."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="keys")
    membership = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="keys")
    name = models.CharField(max_length=80, blank=True)
    role = models.CharField(max_length=10, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12)
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)

    unscoped_because = "It says which scope a request gets."
    privacy = Privacy(
        kept_because="Keys still work after an erasure.",
        withheld=("digest",),
        also_exported=lambda person: _of_account(person, "membership__user"),
    )

    @property
    def present_role(self) -> Role:
        """A member's key never outranks its member."""
        limit = Role(self.membership.role if self.membership else self.role)
        return min(Role(self.role), limit, key=lambda each: each.rank)


class Invitation(TenantModel):
    """A link that has not been used. Using or revoking it deletes the row."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    # No constraint: an account is deleted outside any scope, where this row cannot be seen.
    inviter = models.ForeignKey(
        Membership, models.DO_NOTHING, db_constraint=False, related_name="+"
    )
    email = models.EmailField()
    role = models.CharField(max_length=10, choices=_STAFF_CHOICES)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    privacy = Privacy(withheld=("digest",))

    class Meta:
        constraints = isolated()
