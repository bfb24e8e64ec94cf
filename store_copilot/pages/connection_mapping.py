"""The page on which an admin says which of their database's tables and columns hold what."""

from datetime import date
from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render

from store_copilot.pages.access import store_page
from store_copilot.pages.connection import require_admin
from store_copilot.sync import connections
from store_copilot.sync.mapping import (
    FIELDS,
    MappedTable,
    Mapping,
    is_in_minor_units,
    propose_columns,
    propose_mapping,
)
from store_copilot.sync.source import Table
from tenants.errors import Invalid, Refusal
from tenants.forms import require_fresh
from tenants.pages.access import MemberRequest, require_safe_or_post

_NO_TABLE = MappedTable(table="", columns={})
_NO_MAPPING = Mapping(sales=_NO_TABLE, products=None, since=None, minor_units=False)


@require_safe_or_post
@store_page
def mapping_page(request: MemberRequest) -> HttpResponse:
    scope, refusal = require_admin(request), ""
    connection = connections.find_connection(scope)
    if connection is None:
        return redirect("connection")
    form = request.POST if request.method == "POST" else request.GET
    if request.method == "POST":
        try:
            require_fresh(request, scope, "connection.mapped")
            connections.map_tables(scope, mapping=_mapping_from_form(form, since=_first_day(form)))
        except Refusal as error:
            refusal = str(error)
        else:
            return redirect("connection")
    try:
        tables = connections.list_tables(scope)
    except Refusal as error:
        return render(request, "connection/mapping.html", {"refusal": str(error)})
    if "sales" in form:
        mapping = _with_proposals(form, tables)
    elif connection.mapping:
        mapping = Mapping.model_validate(connection.mapping)
    else:
        mapping = propose_mapping(tables) or _NO_MAPPING
    context = {
        "refusal": refusal,
        "connection": connection,
        "tables": list(tables),
        "sales": _table_context("sales", mapping.sales, tables),
        "products": _table_context("products", mapping.products or _NO_TABLE, tables),
        "since": form.get("since", mapping.since and mapping.since.isoformat()),
        "minor_units": mapping.minor_units,
    }
    return render(request, "connection/mapping.html", context, status=400 if refusal else 200)


def _mapping_from_form(form: QueryDict, since: date | None = None) -> Mapping:
    def of(role: str) -> MappedTable:
        columns = {name: form.get(f"{role}-{name}", "") for name in FIELDS[role]}
        return MappedTable(
            table=form.get(role, ""), columns={k: v for k, v in columns.items() if v}
        )

    products = of("products") if form.get("products") else None
    return Mapping(
        sales=of("sales"), products=products, since=since, minor_units="minor_units" in form
    )


def _first_day(form: QueryDict) -> date | None:
    text = form.get("since", "").strip()
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise Invalid("The first day must be a date such as 2025-03-31.") from None


def _with_proposals(form: QueryDict, tables: dict[str, Table]) -> Mapping:
    """The form's mapping, with proposed columns for a table that has just been picked."""
    mapping, picked = _mapping_from_form(form), form.get("picked", "")
    table = tables.get(form.get(picked, ""))
    if table and picked == "sales":
        sales = propose_columns("sales", table)
        return mapping.model_copy(update={"sales": sales, "minor_units": is_in_minor_units(sales)})
    if table and picked == "products":
        products = propose_columns("products", table, mapping.sales)
        return mapping.model_copy(update={"products": products})
    return mapping


def _table_context(role: str, mapped: MappedTable, tables: dict[str, Table]) -> dict[str, Any]:
    table = tables.get(mapped.table)
    fields = [
        {
            "name": f"{role}-{name}",
            "label": field.label,
            "chosen": mapped.columns.get(name),
            "columns": [each.name for each in table.columns if each.kind in field.kinds],
        }
        for name, field in FIELDS[role].items()
        if table
    ]
    return {"role": role, "table": mapped.table, "fields": fields}
