"""Django's client as a person's browser, and what their acts leave in the audit log."""

import secrets
from ipaddress import IPv4Address

from django.test import Client

from tenants.models import AuditEntry
from tenants.scope import Scope, scoped


def browser(membership=None):
    """Each has an address of its own, since limits count by address. Nothing is sent to it."""
    client = Client(REMOTE_ADDR=str(IPv4Address("10.0.0.0") + secrets.randbits(24)))
    if membership:
        client.force_login(membership.user)
    return client


def actions(tenant):
    with scoped(Scope(tenant.id)):
        return list(AuditEntry.objects.order_by("sequence").values_list("action", flat=True))
