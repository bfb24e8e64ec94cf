import json

import pytest
from django.test import Client

from tenants.keys import create_key
from tenants.models import Person
from tenants.scope import Scope, scoped


class Caller:
    """One key's requests. Each gives the reply's JSON, having checked its status."""

    def __init__(self, key):
        self.client = Client(headers={"Authorization": f"Bearer {key}"})

    def raw(self, method, path, text="", **query):
        url = path if "://" in path else f"/api/v1{path}"
        return self.client.generic(
            method, url, text, "application/json", query_params=query or None
        )

    def send(self, method, path, body, status, **query):
        response = self.raw(method, path, "" if body is None else json.dumps(body), **query)
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    def get(self, path, status=200, **query):
        return self.send("GET", path, None, status, **query)

    def post(self, path, status=201, **body):
        return self.send("POST", path, body, status)

    def patch(self, path, status=200, **body):
        return self.send("PATCH", path, body, status)

    def delete(self, path, status=204, **query):
        return self.send("DELETE", path, None, status, **query)

    def fact(self, content, **fields):
        return self.post("/memories/semantic", content=content, **fields)["id"]

    def listed(self, **query):
        return [memory["content"] for memory in self.get("/memories", **query)["results"]]

    def recalled(self, query, **options):
        results = self.post("/recall", 200, query=query, **options)["results"]
        return [memory["content"] for memory in results]


@pytest.fixture
def admin(key):
    return Caller(key)


@pytest.fixture
def make_caller(tenant, make_member):
    return lambda: Caller(
        create_key(Scope(tenant.id), role="member", membership=make_member(tenant))
    )


@pytest.fixture
def member(make_caller):
    return make_caller()


@pytest.fixture
def teammate(make_caller):
    return make_caller()


@pytest.fixture
def outsider(make_tenant):
    return Caller(create_key(Scope(make_tenant().id), role="admin"))


@pytest.fixture
def people(tenant):
    def names():
        with scoped(Scope(tenant.id)):
            return set(Person.objects.values_list("external_id", flat=True))

    return names
