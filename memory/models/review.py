"""The review state of skills and playbooks. Only a version that an admin approved is used."""

from django.db import models
from django.utils import timezone

from tenants.models import Person, TenantModel
from tenants.scope import Scope


class ReviewStatus(models.TextChoices):
    DRAFT = "draft"
    APPROVED = "approved"
    REJECTED = "rejected"
    RETIRED = "retired"  # Another version was approved in its place.


class Reviewed(TenantModel):
    status = models.CharField(max_length=10, choices=ReviewStatus, default=ReviewStatus.DRAFT)
    reviewed_by = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    reviewed_at = models.DateTimeField(null=True)
    reason = models.TextField(blank=True)  # Why it was rejected.

    class Meta:
        abstract = True

    def mark_reviewed(self, scope: Scope, status: ReviewStatus, reason: str = "") -> None:
        """The caller saves it, and audits that."""
        self.status, self.reason = status, reason
        self.reviewed_by_id, self.reviewed_at = scope.person_id, timezone.now()
