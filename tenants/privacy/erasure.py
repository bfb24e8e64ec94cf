"""Erases a person, or all of a tenant's data, in one transaction and by each model's own rule."""

from collections.abc import Callable

from django.db import IntegrityError, OperationalError
from psycopg.errors import DeadlockDetected, ForeignKeyViolation

from tenants.audit import audit, lock_tenant
from tenants.db import Deletion
from tenants.errors import Invalid
from tenants.members import recheck_sockets
from tenants.models import Job, Membership, Person
from tenants.models.privacy_rule import ruled_models
from tenants.people import member_name
from tenants.privacy.requests import ERASURE_QUOTA, authorize_request
from tenants.schemas import Erased
from tenants.scope import Scope, scoped

MAX_ATTEMPTS = 3


class Erasure(Deletion):
    """One erasure: of `person`, or with none of the whole tenant's data."""

    def __init__(self, scope: Scope, person: Person | None) -> None:
        super().__init__()
        self.scope, self.person = scope, person
        self.person_id = person.pk if person else None

    def summary(self) -> Erased:
        return Erased(
            tenant=self.scope.tenant.slug,
            user_id=self.person.external_id if self.person else None,
            counts=dict(sorted((+self.deleted).items())),
            detached=dict(sorted((+self.detached).items())),
        )


Handler = Callable[[Erasure], None]
_handlers: list[Handler] = []


def on_erasure(handler: Handler) -> None:
    """Register a handler for what no rule covers. It runs under the locks, before the rules."""
    if handler not in _handlers:
        _handlers.append(handler)


def confirmation_for(scope: Scope) -> str:
    return f"DELETE-{scope.tenant.slug}"


def erase_data(scope: Scope, *, user_id: str | None, confirmation: str) -> Erasure:
    """Erase the person of this name, or with `user_id=None` the tenant's data. All or nothing."""
    if confirmation.strip() != confirmation_for(scope):
        raise Invalid(
            f"Nothing was erased. The confirmation must be {confirmation_for(scope)}.",
            code="confirmation_required",
        )
    for _ in range(MAX_ATTEMPTS - 1):
        try:
            return _erase(scope, user_id)
        except (IntegrityError, OperationalError) as error:
            # A turn that began after the locks were taken has added a row, or holds one.
            if not isinstance(error.__cause__, ForeignKeyViolation | DeadlockDetected):
                raise
    return _erase(scope, user_id)


def _erase(scope: Scope, user_id: str | None) -> Erasure:
    with scoped(scope):
        erasure = Erasure(scope, authorize_request(scope, ERASURE_QUOTA, user_id))
        _erase_rows(erasure)
        person = erasure.person
        people = Person.privacy.rows(Person, scope.tenant_id, erasure.person_id)
        # Audit before the person is deleted: the actor may be erasing themselves.
        audit(
            scope,
            "data.erased",
            person.pseudonym if person else None,
            subject="person" if person else "tenant",
            rows=erasure.deleted.total() + people.count(),
        )
        erasure.delete(people)
        for member in Membership.objects.filter(tenant=scope.tenant_id):
            if person is None or person.external_id == member_name(member.user_id):
                recheck_sockets(member.user_id)
    return erasure


def erase_sandbox(sandbox: Scope) -> None:
    """Empty it. Its row stays for the next evaluation, since no audit log can be deleted."""
    assert sandbox.tenant.sandbox_of_id
    with scoped(sandbox):
        _erase_rows(erasure := Erasure(sandbox, None))
        erasure.delete(Person.objects.filter(tenant=sandbox.tenant_id))
        Job.objects.filter(tenant=sandbox.tenant_id).delete()


def _erase_rows(erasure: Erasure) -> None:
    _take_locks(erasure)
    for handler in _handlers:
        handler(erasure)
    _apply_rules(erasure)


def _take_locks(erasure: Erasure) -> None:
    """In the order in which writers take them, to avoid deadlocks."""
    for model, rule in ruled_models():
        if rule.locked_first:
            rows = rule.rows(model, erasure.scope.tenant_id, erasure.person_id)
            locked = rows.select_for_update(of=["self"], no_key=True).order_by("pk")
            list(locked.values_list("pk"))
    lock_tenant(erasure.scope)


def _apply_rules(erasure: Erasure) -> None:
    tenant_id, person_id = erasure.scope.tenant_id, erasure.person_id
    for model, rule in ruled_models():
        rows = rule.rows(model, tenant_id, person_id)
        if person_id and rule.person and rule.on_erasure == "detach":
            erasure.detach(rows, rule.person)
        elif model is not Person and (person_id or not rule.kept_because):
            erasure.delete(rows)
