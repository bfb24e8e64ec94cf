from tenants.models.access import STAFF_ROLES, ApiKey, Invitation, Membership, Role
from tenants.models.audit import AuditEntry
from tenants.models.budget import Budget
from tenants.models.forms import FormSubmission
from tenants.models.job import Job
from tenants.models.privacy import PrivacyRequest, Retention
from tenants.models.tenant import Person, Tenant, TenantModel

__all__ = [
    "STAFF_ROLES",
    "ApiKey",
    "AuditEntry",
    "Budget",
    "FormSubmission",
    "Invitation",
    "Job",
    "Membership",
    "Person",
    "PrivacyRequest",
    "Retention",
    "Role",
    "Tenant",
    "TenantModel",
]
