"""`Scope` says who is acting for which tenant. `scoped` opens a transaction limited to it."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from dataclasses import dataclass, replace
from uuid import UUID

from django.db import connection, transaction
from django.utils.functional import cached_property

from tenants.connections import connection_slot
from tenants.isolation import TENANT_SETTING
from tenants.models import Person, Role, Tenant

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scope:
    """With no person, the tenant itself acts: a task, a command, or a key that names nobody."""

    tenant_id: UUID
    person_id: UUID | None = None
    role: Role | None = None
    key_id: UUID | None = None  # The API key that authenticated this scope, if any.

    @cached_property
    def tenant(self) -> Tenant:
        with scoped(self, savepoint=False):
            return Tenant.objects.get(pk=self.tenant_id)

    @cached_property
    def person(self) -> Person | None:
        """None too if they have been erased."""
        with scoped(self, savepoint=False):
            return Person.objects.filter(pk=self.person_id).first() if self.person_id else None

    def knowing(self, tenant: Tenant, person: Person | None = None) -> "Scope":
        """Itself, with rows that the caller has read already."""
        vars(self).update({"tenant": tenant} | ({"person": person} if person else {}))
        return self

    @property
    def is_admin(self) -> bool:
        return self.role in (Role.ADMIN, Role.OWNER)

    @property
    def is_customer(self) -> bool:
        return self.role == Role.CUSTOMER

    def without_shared(self) -> "Scope":
        """The same person, who reaches only their own memories, as a customer does."""
        return replace(self, role=Role.CUSTOMER)


class ScopeError(RuntimeError):
    pass


@contextmanager
def scoped(scope: Scope, *, savepoint: bool = True) -> Iterator[None]:
    """A short transaction in which only this tenant's rows exist. Evaluate querysets inside it.

    The outermost block gives its connection back to the pool, so none is held over a model call.
    An inner block is undone if it raises. One that has nothing to undo, as it only reads or writes
    once, saves two round trips with `savepoint=False`.
    """
    current = getattr(connection, "scoped_tenant", None)
    if current is not None:
        if current != scope.tenant_id:
            raise ScopeError("A scope cannot be opened inside another tenant's.")
        with transaction.atomic() if savepoint else nullcontext():
            yield
        return
    outermost = not connection.in_atomic_block
    with connection_slot(scope.tenant_id) if outermost else nullcontext(), transaction.atomic():
        _set_tenant(str(scope.tenant_id))
        connection.scoped_tenant = scope.tenant_id  # type: ignore[attr-defined]
        try:
            yield
        finally:
            connection.scoped_tenant = None  # type: ignore[attr-defined]
        if not outermost and not connection.needs_rollback:
            # The setting would otherwise last until the caller's own transaction ends.
            _set_tenant("")


@contextmanager
def in_background(work: Callable[[], object]) -> Iterator[None]:
    """Run scoped work in a thread while the block runs, and wait for it at the block's end."""
    if connection.in_atomic_block:  # Another connection would not see this transaction's rows.
        work()
        yield
        return
    with ThreadPoolExecutor(1, "concurrent") as thread:
        done = thread.submit(copy_context().run, work)
        try:
            yield
        except BaseException:
            if error := done.exception():
                logger.error("Work beside a block that ended early failed too", exc_info=error)
            raise
    done.result()


def _set_tenant(value: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT set_config(%s, %s, true)", [TENANT_SETTING, value])
