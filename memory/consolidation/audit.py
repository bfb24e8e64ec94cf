"""An audit entry for each row that a run writes, since its journal can be purged."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from memory.models import Action, Change
from tenants.audit import audit_each
from tenants.scope import Scope

# What a change is audited as when it is made, and when it is undone.
AUDIT_ACTIONS: dict[str, tuple[str, str]] = {
    Action.CREATE: ("memory.created", "memory.deleted"),
    Action.UPDATE: ("memory.updated", "memory.updated"),
    Action.DROP: ("memory.deleted", "memory.created"),
}


def audit_changes(
    scope: Scope, report_id: UUID, changes: Iterable[Change], *, undone: bool = False
) -> None:
    targets: dict[str, list[UUID | None]] = defaultdict(list)
    for change in changes:
        if change.action in AUDIT_ACTIONS:
            targets[AUDIT_ACTIONS[change.action][undone]].append(change.memory_id)
    for act, ids in targets.items():
        audit_each(scope, act, ids, report=report_id)
