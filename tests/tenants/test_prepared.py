from datetime import timedelta
from uuid import uuid4

import pytest
import time_machine
from django.utils import timezone

from tenants.db import fetch
from tenants.models import Person
from tenants.prepared import insert, is_any, prepared
from tenants.scope import Scope, scoped


@prepared
def named(scope, name):
    people = Person.objects.filter(external_id=name, created_at__lte=timezone.now())
    return people.exclude(timezone="100%").select_related("tenant")


@prepared
def names_of(ids):
    return Person.objects.filter(is_any("pk", ids)).values_list("external_id", flat=True)


def add(scope, name, **fields):
    with scoped(scope):
        insert([person := Person(tenant_id=scope.tenant_id, external_id=name, **fields)])
    return person


def test_one_plan_serves_each_tenant_its_own_rows(make_tenant):
    scopes = [Scope(make_tenant().id) for _ in range(2)]
    people = [add(scope, "it's 100%s") for scope in scopes]
    for scope, person in list(zip(scopes, people, strict=True)) * 8:
        with scoped(scope):
            [found] = named(scope, "it's 100%s")
            assert (found, found.tenant.pk) == (person, scope.tenant_id)
            assert names_of([each.pk for each in people] + [uuid4()]) == ["it's 100%s"]
            assert named(scope, "other") == named(scope, "") == names_of([]) == []
            assert fetch("SELECT 1 FROM pg_prepared_statements WHERE statement LIKE '%%100%%'")


def test_the_present_is_that_of_each_call(tenant):
    scope, later = Scope(tenant.id), timezone.now() + timedelta(days=1)
    person = add(scope, "Ana", created_at=later)
    with scoped(scope):
        assert named(scope, "Ana") == []
        with time_machine.travel(later):
            assert named(scope, "Ana") == [person]


def test_an_argument_that_is_changed_on_its_way_is_refused(scope):
    shouted = prepared(lambda name: Person.objects.filter(external_id=f"{name}!"))
    with pytest.raises(TypeError, match="as it is"), scoped(scope):
        shouted("Ana")
