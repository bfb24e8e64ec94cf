"""The rule by which a model's rows are exported and erased. Every model declares one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from django.apps import apps
from django.db.models import Model, Q, QuerySet


@dataclass(frozen=True)
class Privacy:
    """Set it as a model's `privacy` attribute.

    Attributes:
        person: The lookup from a row to the person whom it is about. None: it is about nobody.
        on_erasure: What erasing that person does. "detach" keeps the row and clears `person`.
        kept_because: Why the rows outlive the erasure of their tenant's data, if they do.
        withheld: Fields that no export holds, such as secrets and vectors.
        exported: False for an index, which only repeats rows that are exported.
        also_exported: Given a person, further rows for their export, which erasure does not take.
        locked_first: Its writers lock a row before the tenant, so an erasure must do so too.
        bulky: A row may hold megabytes, so an export reads only a few at a time.
    """

    person: str | None = None
    on_erasure: Literal["delete", "detach"] = "delete"
    kept_because: str | None = None
    withheld: tuple[str, ...] = ()
    exported: bool = True
    also_exported: Callable[[Any], Q] | None = None
    locked_first: bool = False
    bulky: bool = False

    def rows(self, model: type[Model], tenant_id: UUID, person_id: UUID | None) -> QuerySet[Any]:
        """A tenant's rows, or those about one of its people."""
        tenant = "pk" if model._meta.label == "tenants.Tenant" else "tenant"
        rows = model._default_manager.filter(**{tenant: tenant_id})
        if person_id is None:
            return rows
        return rows.filter(**{self.person: person_id}) if self.person else rows.none()

    def exported_fields(self, model: type[Model]) -> list[str]:
        fields = model._meta.concrete_fields
        return [field.attname for field in fields if field.name not in self.withheld]


def ruled_models() -> list[tuple[type[Model], Privacy]]:
    """Every model that has a rule, in the order of their apps and of their definitions."""
    rules = ((model, getattr(model, "privacy", None)) for model in apps.get_models())
    return [(model, rule) for model, rule in rules if rule]
