"""The entries that some filters leave, as JSON or as a CSV file of any length."""

import csv
import json
from collections.abc import AsyncIterator, Iterable
from datetime import date, datetime, time
from io import StringIO
from typing import Any

from asgiref.sync import sync_to_async
from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from tenants.audit import audit
from tenants.errors import Invalid
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped

COLUMNS = ("sequence", "at", "action", "actor", "target", "details", "previous", "digest")
BATCH = 2000
FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def entries_of(
    scope: Scope,
    *,
    action: str = "",
    actor: str = "",
    target: str = "",
    start: date | None = None,
    end: date | None = None,
) -> QuerySet[AuditEntry]:
    """The action `memory` stands for all of `memory.*`. Both days count, in the tenant's zone."""
    if start and end and start > end:
        raise Invalid("The first day is after the last.")
    rows, zone = AuditEntry.objects.filter(tenant=scope.tenant_id), scope.tenant.zone
    filters = [
        action and Q(action=action) | Q(action__startswith=f"{action}."),
        actor and Q(actor=actor),
        target and Q(target=target.lower()),
        start and Q(at__gte=datetime.combine(start, time.min, zone)),
        end and Q(at__lte=datetime.combine(end, time.max.replace(fold=1), zone)),
    ]
    return rows.filter(*filter(None, filters))


def entry_json(entry: AuditEntry) -> dict[str, Any]:
    shown = {name: getattr(entry, name) for name in COLUMNS}
    return shown | {"at": entry.at.isoformat(timespec="microseconds")}


def export_entries(scope: Scope, *, entries: QuerySet[AuditEntry]) -> StreamingHttpResponse:
    """Oldest first, up to the entry that records this export."""
    last = audit(scope, "audit.exported").sequence
    name = content_disposition_header(True, f"audit-{scope.tenant.slug}.csv")
    return StreamingHttpResponse(
        _chunks(scope, entries.filter(sequence__lte=last).order_by("sequence")),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": name, "Cache-Control": "no-store"},
    )


async def _chunks(scope: Scope, entries: QuerySet[AuditEntry]) -> AsyncIterator[str]:
    """Asynchronous, since under ASGI Django reads any other iterator to its end before sending."""

    @sync_to_async
    def batch_after(sequence: int) -> list[AuditEntry]:
        with scoped(scope):
            return list(entries.filter(sequence__gt=sequence)[:BATCH])

    yield _csv([COLUMNS])
    done = -1
    while batch := await batch_after(done):
        rows = (entry_json(each) | {"details": json.dumps(each.details)} for each in batch)
        yield _csv(row.values() for row in rows)
        done = batch[-1].sequence


def _csv(rows: Iterable[Iterable[object]]) -> str:
    text = StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(inert, map(str, row)) for row in rows)
    return text.getvalue()


def inert(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) or cell[:1].isspace() else cell
