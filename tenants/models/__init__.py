from tenants.models.access import ApiKey, Invitation, Membership, Role
from tenants.models.audit import AuditEntry
from tenants.models.due import DueWork
from tenants.models.tenant import Person, Tenant, TenantModel

__all__ = [
    "ApiKey",
    "AuditEntry",
    "DueWork",
    "Invitation",
    "Membership",
    "Person",
    "Role",
    "Tenant",
    "TenantModel",
]
