from django.test import Client
from django.urls import reverse

from tenants.models import AuditEntry
from tenants.scope import Scope, scoped

HOSTILE = "<img src=x onerror=y>"


def url(name, *args):
    return reverse(f"admin:{name}", args=args)


class Operator:
    """Someone signed in, whose forms were opened for this tenant."""

    def __init__(self, user, tenant):
        self.user, self.tenant, self.client = user, tenant, Client()
        self.client.force_login(user)

    def read(self, name, *args, **query):
        response = self.client.get(url(name, *args), query)
        assert response.status_code == 200
        return response.text

    def post(self, name, /, *args, **fields):
        response = self.client.post(
            url(name, *args), {"tenant": self.tenant.pk, **fields}, follow=True
        )
        assert response.status_code == 200
        return response.text

    def audited(self, action):
        with scoped(Scope(self.tenant.pk)):
            return list(AuditEntry.objects.filter(action=action))
