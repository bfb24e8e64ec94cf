"""`Criteria`: a caller's filter on memories, by their metadata and their time."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import BooleanField, F, Func, JSONField, Q, QuerySet, Value
from django.db.models.functions import Cast

from memory.models import Kind, Memory, Origin, Source
from memory.store.queries import visible
from memory.store.writes import validate_metadata
from tenants.errors import Invalid
from tenants.prepared import is_any
from tenants.scope import Scope

MAX_KEYS, MAX_VALUES = 20, 100
MAX_LISTED = 3000  # Up to this many matches are read once, and then named by id.


@dataclass(frozen=True)
class Criteria:
    """With none, it is false, and allows everything.

    Attributes:
        where: Each key must have this value, or any of a list. A stored list must hold it.
        since: Only what was said or began from then on, and before `until`.
    """

    where: Mapping[str, Any] = field(default_factory=dict)
    since: datetime | None = None
    until: datetime | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.where, Mapping) or len(self.where) > MAX_KEYS:
            raise Invalid(f"where must be an object with at most {MAX_KEYS} keys.")
        if self.where:
            validate_metadata(dict(self.where))
        for key, wanted in self.where.items():
            values = _as_list(wanted)
            if not 0 < len(values) <= MAX_VALUES or any(isinstance(x, dict | list) for x in values):
                raise Invalid(
                    f"where.{key[:40]} must be a value, or a list of 1 to {MAX_VALUES} values. "
                    "There are no operators."
                )
        if self.since and self.until and self.since > self.until:
            raise Invalid("since is after until.")

    def __bool__(self) -> bool:
        return bool(self.where or self.since or self.until)

    def condition(self, scope: Scope) -> Q:
        """Call it in a scope.

        A fact that is said again keeps only the later value of a key. So it also matches by any
        message that told it, unless someone has edited it.
        """
        matching = Q()
        if self.where:
            tagged = visible(scope).filter(self.own_metadata()).values_list("pk", flat=True)
            if len(ids := list(tagged[: MAX_LISTED + 1])) <= MAX_LISTED:
                told = _facts_told(Source.objects.filter(is_any("evidence", ids)))
                matching = Q(is_any("pk", [*ids, *told]))
            else:
                told = _facts_told(Source.objects.filter(self.own_metadata("evidence__")))
                matching = self.own_metadata() | Q(is_any("pk", told))
        if self.since:
            matching &= Q(occurred_at__gte=self.since)
        if self.until:
            matching &= Q(occurred_at__lt=self.until)
        return matching

    def own_metadata(self, prefix: str = "") -> Q:
        every = Q()
        for key, wanted in self.where.items():
            # Django's own lookup would take a key of digits for a place in a list.
            stored = Func(F(f"{prefix}metadata"), Value(key), function="jsonb_object_field")
            either = Q()
            for value in _as_list(wanted):
                given = Cast(Value(json.dumps(value)), JSONField())
                either |= Q(
                    Func(stored, given, function="jsonb_contains", output_field=BooleanField())
                )
            every &= either
        return every

    def narrow(self, scope: Scope, rows: QuerySet[Memory]) -> QuerySet[Memory]:
        return rows.filter(self.condition(scope))

    def among(self, scope: Scope, memories: list[Memory]) -> list[Memory]:
        if not (self and memories):
            return memories
        met = self.narrow(scope, Memory.objects.filter(is_any("pk", [x.pk for x in memories])))
        ids = set(met.values_list("pk", flat=True))
        return [each for each in memories if each.pk in ids]


def _facts_told(sources: QuerySet[Source]) -> QuerySet[Source, Any]:
    told = sources.filter(memory__kind=Kind.FACT, evidence__kind=Kind.EPISODE)
    return told.exclude(memory__origin=Origin.EDITED).values_list("memory", flat=True)


def _as_list(wanted: Any) -> list[Any]:
    return wanted if isinstance(wanted, list) else [wanted]


NO_CRITERIA = Criteria()
