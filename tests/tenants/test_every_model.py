"""Rules for every table, found from the app registry so that a new one is covered."""

from uuid import uuid4

import pytest
from django.apps import apps
from django.db import connection

from tenants.isolation import SameTenant
from tenants.models import TenantModel
from tenants.models.privacy_rule import Privacy
from tenants.scope import Scope, scoped

MODELS = [
    model
    for model in apps.get_models(include_auto_created=True)
    if not model._meta.app_config.name.startswith("django.")
]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model._meta.label)


def fetch(sql, *params):
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


@each_model
def test_a_table_has_forced_row_security_or_says_why_not(model, database):
    table = model._meta.db_table
    flags = fetch(
        "SELECT relrowsecurity, relforcerowsecurity FROM pg_class WHERE relname = %s", table
    )
    policies = fetch("SELECT qual FROM pg_policies WHERE tablename = %s", table)
    if not issubclass(model, TenantModel):
        assert getattr(model, "unscoped_because", None)
        return
    assert flags == [(True, True)]
    [(policy,)] = policies
    assert "symfonic.tenant" in policy


@each_model
def test_a_key_to_another_tenant_table_stays_within_the_tenant(model, database):
    declared = {
        rule.field: rule.name for rule in model._meta.constraints if isinstance(rule, SameTenant)
    }
    for field in model._meta.concrete_fields:
        if field.is_relation and issubclass(field.related_model, TenantModel):
            assert fetch("SELECT 1 FROM pg_constraint WHERE conname = %s", declared[field.name])


@each_model
def test_a_model_says_how_it_is_exported_and_erased(model, tenant):
    rule = model.privacy
    assert isinstance(rule, Privacy)
    assert set(rule.withheld) <= {field.name for field in model._meta.concrete_fields}
    with scoped(Scope(tenant.id)):
        rows = rule.rows(model, tenant.id, uuid4()).values(*rule.exported_fields(model))
        assert list(rows) == []
    if any(field.name == "person" for field in model._meta.concrete_fields):
        assert rule.person


def test_the_database_role_cannot_bypass_row_security(database):
    roles = fetch("SELECT rolsuper, rolbypassrls FROM pg_roles WHERE rolname = current_user")
    assert roles == [(False, False)]
