"""Reads the database by its own catalogue, so that a new table or column is covered."""

import json
from itertools import pairwise

from django.db import connection

from tenants.models import AuditEntry
from tenants.privacy.erasure import confirmation_for, erase_data
from tenants.privacy.export import export_data
from tenants.privacy.requests import own_user_id
from tenants.scope import Scope, scoped


def tables_holding(tenant, stem):
    """Those with the stem in any column, in any letter case. A row as text has every column."""
    with scoped(Scope(tenant.id)), connection.cursor() as cursor:
        cursor.execute(
            "SELECT oid::regclass::text FROM pg_class WHERE relkind IN ('r', 'p', 'm') "
            "AND relnamespace = current_schema()::regnamespace"
        )
        holding = set()
        for (table,) in cursor.fetchall():
            cursor.execute(
                f"SELECT 1 FROM {table} each_row WHERE each_row::text ILIKE %s LIMIT 1",
                [f"%{stem}%"],
            )
            holding |= {table} if cursor.fetchone() else set()
    return holding


def chain_is_whole(tenant):
    with scoped(Scope(tenant.id)):
        entries = list(AuditEntry.objects.order_by("sequence"))
    digests = ["", *(entry.expected_digest() for entry in entries)]
    return [(each.previous, each.digest) for each in entries] == list(pairwise(digests))


def erase(scope):
    """As an operator: the scope's person, or with none its tenant."""
    return erase_data(
        Scope(scope.tenant_id), user_id=own_user_id(scope), confirmation=confirmation_for(scope)
    )


def held_about(scope):
    tables = json.loads("".join(export_data(Scope(scope.tenant_id), user_id=own_user_id(scope))))
    return tables["tables"]
