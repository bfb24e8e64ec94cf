"""Reads a file as the owner chose, now or before, and imports what it holds."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from store_copilot.importing.catalogue import import_items
from store_copilot.importing.options import Choices, Layout
from store_copilot.importing.reader import read_file
from store_copilot.importing.records import Reading
from store_copilot.importing.results import ImportResult
from store_copilot.importing.sales import import_lines
from store_copilot.models import Import, ImportMapping
from tenants.scope import Scope, scoped

Progress = Callable[[float], None]
_REMEMBERED = ("kind", "mapping", "date_order", "decimal")


def read_for(
    scope: Scope,
    content: bytes,
    *,
    name: str,
    choices: Mapping[str, Any],
    progress: Progress = lambda share: None,
) -> Reading:
    """`choices` holds the fields of `Choices` that the owner gave."""

    def remembered(header_key: str) -> Choices | None:
        with scoped(scope):
            rows = ImportMapping.objects.filter(tenant=scope.tenant_id, header_key=header_key)
            return Choices(**row.choices) if (row := rows.first()) else None

    return read_file(
        content,
        name=name,
        zone=scope.tenant.zone,
        currency=scope.tenant.currency,
        choices=Choices(**choices),
        remembered=remembered,
        progress=progress,
    )


def import_reading(
    scope: Scope,
    reading: Reading,
    *,
    name: str,
    choices: Mapping[str, Any],
    dry_run: bool,
    progress: Progress = lambda share: None,
) -> ImportResult:
    given: dict[str, Any] = {"name": name, "skipped": reading.skipped, "dry_run": dry_run}
    with scoped(scope):
        if reading.layout.kind == "catalogue":
            result = import_items(scope, reading.items, **given)
        else:
            kind = Import.Kind.SALES
            result = import_lines(scope, reading.lines, kind=kind, progress=progress, **given)
        if not dry_run:
            _remember(scope, reading.layout, choices)
    return replace(result, notes=(*reading.notes, *result.notes))


def _remember(scope: Scope, layout: Layout, choices: Mapping[str, Any]) -> None:
    if not (given := {name: choices[name] for name in _REMEMBERED if choices.get(name)}):
        return
    row, _ = ImportMapping.objects.get_or_create(
        tenant_id=scope.tenant_id, header_key=layout.header_key, defaults={"choices": {}}
    )
    if row.choices.get("kind") != layout.kind:
        row.choices.pop("mapping", None)
    row.choices |= {**given, "kind": layout.kind}
    if "mapping" in given:
        row.choices["mapping"] = layout.mapping
    row.save()
