"""The audit log, a hash chain for each tenant: writing, filtering, CSV export and verification.

Entries hold actions, opaque ids and counts, never text that a person wrote.
"""

import csv
import json
import re
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from io import StringIO
from uuid import UUID

from asgiref.sync import sync_to_async
from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from tenants import schemas
from tenants.db import advisory_lock
from tenants.errors import Invalid
from tenants.models import AuditEntry, Person
from tenants.prepared import insert, prepared
from tenants.scope import Scope, scoped

Detail = int | bool | str | UUID | None
_ID_OR_CODE = re.compile(r"[\w.:-]{0,64}", re.ASCII)

_CSV_COLUMNS = tuple(schemas.AuditEntry.model_fields)
EXPORT_BATCH_SIZE = 2000
_FORMULA_PREFIXES = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def audit(
    scope: Scope, action: str, target: UUID | int | None = None, **details: Detail
) -> AuditEntry:
    """Add an entry in the caller's transaction, so that it commits or rolls back with it."""
    return audit_each(scope, action, [target], **details)[0]


def audit_each(
    scope: Scope, action: str, targets: Sequence[UUID | int | None], **details: Detail
) -> list[AuditEntry]:
    """As `audit`, with one entry for each target."""
    plain = {key: str(each) if isinstance(each, UUID) else each for key, each in details.items()}
    if scope.key_id:
        plain.setdefault("key", str(scope.key_id))
    for key, value in plain.items():
        if isinstance(value, str) and not _ID_OR_CODE.fullmatch(value):
            raise ValueError(f"The audit log holds ids, counts and codes. `{key}` is free text.")
    if not targets:
        return []
    with scoped(scope, savepoint=False):
        lock_tenant(scope)
        last = next(iter(_last_entry(scope)), None)
        actor, entries = _actor(scope), []
        for target in targets:
            last = AuditEntry(
                tenant_id=scope.tenant_id,
                sequence=last.sequence + 1 if last else 1,
                at=timezone.now(),
                action=action,
                actor=actor,
                target="" if target is None else str(target),
                details=plain,
                previous=last.digest if last else "",
            )
            last.digest = last.expected_digest()
            entries.append(last)
        insert(entries)
        return entries


@prepared
def _last_entry(scope: Scope) -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(tenant=scope.tenant_id).order_by("-sequence")[:1]


@prepared
def _pseudonym(person_id: UUID) -> QuerySet[Person, UUID]:
    return Person.objects.filter(pk=person_id).values_list("pseudonym", flat=True)


def lock_tenant(scope: Scope) -> None:
    """Serialise the tenant's audited writes, until this transaction ends.

    Two writers must not extend the same link of the chain. To avoid deadlocks, lock a run or a
    product before this, and memories after it.
    """
    advisory_lock(f"tenant:{scope.tenant_id}")


def _actor(scope: Scope) -> str:
    if scope.person_id:
        if not (found := _pseudonym(scope.person_id)):
            raise Person.DoesNotExist("The person has been erased.")
        return f"person:{found[0]}"
    return f"key:{scope.key_id}" if scope.key_id else "system"


def filter_entries(
    scope: Scope,
    *,
    action: str = "",
    actor: str = "",
    target: str = "",
    start: date | None = None,
    end: date | None = None,
) -> QuerySet[AuditEntry]:
    """The action `memory` matches all of `memory.*`. Dates are inclusive, in the tenant's zone."""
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


def export_csv(scope: Scope, *, entries: QuerySet[AuditEntry]) -> StreamingHttpResponse:
    """Stream the entries oldest first, up to the one that records this export."""
    last = audit(scope, "audit.exported").sequence
    name = content_disposition_header(True, f"audit-{scope.tenant.slug}.csv")
    return StreamingHttpResponse(
        _stream_csv(scope, entries.filter(sequence__lte=last).order_by("sequence")),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": name, "Cache-Control": "no-store"},
    )


async def _stream_csv(scope: Scope, entries: QuerySet[AuditEntry]) -> AsyncIterator[str]:
    """Asynchronous, since under ASGI Django reads any other iterator to its end before sending."""

    @sync_to_async
    def batch_after(sequence: int) -> list[AuditEntry]:
        with scoped(scope):
            return list(entries.filter(sequence__gt=sequence)[:EXPORT_BATCH_SIZE])

    yield _csv_text([_CSV_COLUMNS])
    done = -1
    while batch := await batch_after(done):
        replies = (schemas.AuditEntry.from_object(entry).model_dump() for entry in batch)
        rows = (reply | {"details": json.dumps(reply["details"])} for reply in replies)
        yield _csv_text(row.values() for row in rows)
        done = batch[-1].sequence


def _csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        map(escape_csv_cell, map(str, row)) for row in rows
    )
    return text.getvalue()


def escape_csv_cell(cell: str) -> str:
    """Prevent CSV injection: quote a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_PREFIXES) or cell[:1].isspace() else cell


@dataclass(frozen=True)
class ChainHead:
    """An entry's number and digest. Saved elsewhere, it exposes a later rewrite of the chain."""

    sequence: int
    digest: str

    @classmethod
    def parse(cls, text: str) -> "ChainHead":
        if found := re.fullmatch(r"([1-9][0-9]{0,18}):([0-9a-f]{64})", text.strip().lower()):
            return cls(int(found[1]), found[2])
        raise Invalid("A head is an entry's number, a colon and its digest, as was printed.")

    def __str__(self) -> str:
        return f"{self.sequence}:{self.digest}"


@dataclass(frozen=True)
class ChainStatus:
    """`head` is the last valid entry, and `broken_at` the number of the first invalid one."""

    head: ChainHead | None
    broken_at: int | None = None
    fault: str | None = None


def verify_chain(scope: Scope, *, earlier: ChainHead | None = None) -> ChainStatus:
    """Check every digest and link, and that the chain still contains the `earlier` head."""
    entries = AuditEntry.objects.filter(tenant=scope.tenant_id).order_by("sequence", "pk")
    head, number = None, 1
    with scoped(scope):
        for entry in entries.iterator(chunk_size=2000):
            if fault := _find_fault(entry, number, head, earlier):
                return ChainStatus(head, number, fault)
            head, number = ChainHead(number, entry.digest), number + 1
    if earlier and earlier.sequence >= number:
        fault = f"The chain was shortened: it had {earlier.sequence} entries, and has {number - 1}."
        return ChainStatus(head, number, fault)
    # Making a tenant is its first entry, so no chain is empty.
    return ChainStatus(head) if head else ChainStatus(None, 1, "Entry 1 is missing.")


def _find_fault(
    entry: AuditEntry, number: int, head: ChainHead | None, earlier: ChainHead | None
) -> str | None:
    if entry.sequence > number:
        return f"Entry {number} is missing."
    if entry.sequence < number or entry.digest != entry.expected_digest():
        return f"Entry {number} was changed or put in."
    if entry.previous != (head.digest if head else ""):
        return f"Entry {number} does not follow from the one before it. One of them was replaced."
    if earlier and earlier.sequence == number and earlier.digest != entry.digest:
        return f"The chain was rewritten at or before entry {number}, which is not the given head."
    return None
