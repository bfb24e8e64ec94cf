from tenants.models.access import ApiKey, Invitation, Membership, Role
from tenants.models.audit import AuditEntry
from tenants.models.budget import Budget
from tenants.models.due import DueWork
from tenants.models.privacy import PrivacyRequest, Retention
from tenants.models.tenant import Person, Tenant, TenantModel

__all__ = [
    "ApiKey",
    "AuditEntry",
    "Budget",
    "DueWork",
    "Invitation",
    "Membership",
    "Person",
    "PrivacyRequest",
    "Retention",
    "Role",
    "Tenant",
    "TenantModel",
]
