"""Writes the audit log: actions, opaque ids and counts, never a person's words."""

import re
from collections.abc import Sequence
from uuid import UUID

from django.utils import timezone

from tenants.locks import lock_name
from tenants.models import AuditEntry, Person
from tenants.scope import Scope, scoped

Detail = int | bool | str | UUID | None
_WORD = re.compile(r"[\w.:-]{0,64}", re.ASCII)


def audit(
    scope: Scope, action: str, target: UUID | int | None = None, **details: Detail
) -> AuditEntry:
    """Add an entry in the caller's transaction, so that it stands or falls with the act."""
    return audit_each(scope, action, [target], **details)[0]


def audit_each(
    scope: Scope, action: str, targets: Sequence[UUID | int | None], **details: Detail
) -> list[AuditEntry]:
    plain = {key: str(each) if isinstance(each, UUID) else each for key, each in details.items()}
    if scope.key_id:
        plain.setdefault("key", str(scope.key_id))
    for key, value in plain.items():
        if isinstance(value, str) and not _WORD.fullmatch(value):
            raise ValueError(f"The audit log holds ids, counts and codes. `{key}` is free text.")
    if not targets:
        return []
    with scoped(scope, savepoint=False):
        lock_tenant(scope)
        last = AuditEntry.objects.filter(tenant=scope.tenant_id).order_by("sequence").last()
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
        return AuditEntry.objects.bulk_create(entries)


def lock_tenant(scope: Scope) -> None:
    """Take turns with the tenant's other audited writes, until this transaction ends.

    Two writers must not extend the same link of the chain. Lock a run or a product before this,
    and memories after it, so that no two transactions wait for each other.
    """
    lock_name(f"tenant:{scope.tenant_id}")


def _actor(scope: Scope) -> str:
    if scope.person_id:
        return f"person:{Person.objects.get(pk=scope.person_id).pseudonym}"
    return f"key:{scope.key_id}" if scope.key_id else "system"
