"""The rule by which a model's rows are exported and erased. Every model declares one."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from django.db.models import Model, QuerySet


@dataclass(frozen=True)
class Privacy:
    """
    Attributes:
        person: The lookup from a row to the person whom it is about. None: it is about nobody.
        on_erasure: What erasing that person does. "detach" keeps the row and clears `person`.
        kept_because: Why the rows outlive the erasure of their tenant's data, if they do.
        withheld: Fields that no export holds, such as secrets and vectors.
    """

    person: str | None = None
    on_erasure: Literal["delete", "detach"] = "delete"
    kept_because: str | None = None
    withheld: tuple[str, ...] = ()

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
