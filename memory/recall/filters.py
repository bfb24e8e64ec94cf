"""The filter of one recall, and helpers that make Postgres use its indexes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache
from typing import Any
from uuid import UUID, uuid4

from django.db import connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.functional import cached_property

from memory.index.keys import FILLER, META, OVERVIEW, Owner
from memory.models import Kind, Layer, Memory
from memory.store.criteria import Criteria
from memory.store.queries import reworded_q, valid_at, visible
from memory.text.dates.periods import Span
from tenants.db import fetch
from tenants.prepared import array_text, execute, named_sql
from tenants.scope import Scope, scoped

MAX_EXACT_SCAN = 3000  # Up to this many vectors are quickly compared one by one.


@dataclass(frozen=True)
class Filter:
    """Which memories one recall may return."""

    scope: Scope
    layers: Sequence[str]
    as_of: datetime | None = None
    min_importance: float = 0
    outside_thread: str = ""
    spans: Sequence[Span] = ()  # Dates that the question names.
    criteria_sql: str = ""  # The caller's `Criteria`. See `meeting`.
    few: Sequence[UUID] | None = None  # All that meet them, unless those are many.
    overview: bool = False  # Otherwise a summary would take the place of what it sums up.

    @property
    def today(self) -> date:
        return (self.as_of or timezone.now()).astimezone(self.scope.tenant.zone).date()

    @property
    def owners(self) -> list[Owner]:
        own = self.scope.person_id
        people = [own] if self.scope.is_customer else dict.fromkeys([None, own])
        return [(self.scope.tenant_id, person) for person in people]

    @property
    def pools(self) -> list[str]:
        pools = [*self.layers, FILLER] if Layer.EPISODIC in self.layers else [*self.layers]
        return [*pools, OVERVIEW] if self.overview else pools

    def meeting(self, criteria: Criteria) -> "Filter":
        """Narrowed. Call it where index scans are not forced, since it may read every row."""
        if not criteria:
            return self
        with scoped(self.scope, savepoint=False):
            matching = criteria.condition(self.scope)
            rows = visible(self.scope).filter(matching).values_list("pk", flat=True)
            ids = list(rows[: MAX_EXACT_SCAN + 1])
        if len(ids) > MAX_EXACT_SCAN:
            return replace(self, criteria_sql=_literal_sql(matching))
        # Unlike `id = ANY(...)`, this does not tempt the planner to read them all for each row.
        return replace(
            self, criteria_sql="(memory_memory.id = ANY(%(few)s::uuid[])) IS TRUE", few=ids
        )

    def midnight(self, day: date, later: int = 0) -> datetime:
        return datetime.combine(day + timedelta(later), time(), self.scope.tenant.zone)

    @cached_property
    def condition(self) -> str:
        """SQL on `memory_memory`, from the rules of `memory.store.queries`. Run it with `fetch`."""
        timeless = _timeless_condition(
            self.scope.person_id is not None,
            self.scope.is_customer,
            tuple(self.layers),
            self.min_importance,
            bool(self.outside_thread),
            self.overview,
        )
        valid = self._dated_condition() if self.as_of or self.spans else _valid_now()
        return " AND ".join(filter(None, [timeless, valid, self.criteria_sql]))

    def fetch(self, sql: str, **values: Any) -> list[tuple[Any, ...]]:
        """Dates and criteria are part of the condition's text, which is then not prepared."""
        who = {"tenant": self.scope.tenant_id, "person": self.scope.person_id}
        varies = self.as_of or self.spans or (self.criteria_sql and self.few is None)
        values["few"] = array_text(self.few or ())
        run = fetch if varies else execute
        return run(sql, now=timezone.now(), thread=self.outside_thread, **who, **values)

    @cached_property
    def allowed_ids(self) -> list[UUID] | None:
        """The ids of all that it allows, or None if they are many. It may scan the whole tenant."""
        sql = f"SELECT id FROM memory_memory WHERE {self.condition} LIMIT {MAX_EXACT_SCAN + 1}"
        rows = self.fetch(sql)
        return [pk for (pk,) in rows] if len(rows) <= MAX_EXACT_SCAN else None

    def _dated_condition(self) -> str:
        valid = valid_at(self.as_of)
        return _literal_sql(valid | self._valid_during_spans() if self.spans else valid)

    def _valid_during_spans(self) -> Q:
        """What has been superseded since a named date. "Today" means now, not this morning."""
        then, today = Q(pk__in=[]), self.today
        for first, last in self.spans:
            if first < today:
                then |= Q(occurred_at__lt=self.midnight(last, 1), valid_to__gt=self.midnight(first))
        return then & Q(
            ~reworded_q(),
            hidden="",
            layer__in=[Layer.SEMANTIC, Layer.EPISODIC],
            valid_to__gt=F("occurred_at"),
            occurred_at__lte=self.as_of or timezone.now(),
        )


@lru_cache(maxsize=1024)
def _timeless_condition(
    has_person: bool,
    is_customer: bool,
    layers: tuple[str, ...],
    min_importance: float,
    skips_thread: bool,
    overview: bool,
) -> str:
    scope, thread = Scope(uuid4(), uuid4() if has_person else None), uuid4().hex
    memories = visible(scope.without_shared() if is_customer else scope).filter(
        ~Q(kind=Kind.ENTITY), layer__in=layers, importance__gte=min_importance
    )
    if not overview:
        memories = memories.exclude(kind=Kind.SUMMARY, label__startswith=META)
    if skips_thread:
        memories = memories.exclude(thread=thread)
    markers = {"tenant": scope.tenant_id, "person": scope.person_id, "thread": thread}
    return f"({named_sql(*_compile(memories), markers)})"


@cache
def _valid_now() -> str:
    return f"({named_sql(*_compile(Memory.with_passages.filter(valid_at())), {})})"


def _literal_sql(condition: Q) -> str:
    sql = connection.ops.compose_sql(*_compile(Memory.with_passages.filter(condition)))  # type: ignore[attr-defined]
    return f"({sql})".replace("%", "%%")


def _compile(memories: QuerySet[Memory]) -> tuple[str, Sequence[Any]]:
    sql, values = memories.query.get_compiler(connection=connection).compile(memories.query.where)
    return sql, values


_OTHER_PLANS = ("seqscan", "bitmapscan", "sort", "memoize", "hashjoin", "mergejoin")
_INDEX_SCANS = {
    **{f"enable_{x}": "off" for x in _OTHER_PLANS},
    "jit": "off",
    "plan_cache_mode": "force_generic_plan",
}
_SET_INDEX_SCANS = "; ".join(f"SET LOCAL {name} = {x}" for name, x in _INDEX_SCANS.items())
_RESET_SCANS = "; ".join(f"SET LOCAL {name} TO DEFAULT" for name in _INDEX_SCANS if name != "jit")


@contextmanager
def force_index_scans(scope: Scope) -> Iterator[None]:
    """A scope that forces index scans, since a bulk load outdates the statistics."""
    is_nested = connection.in_atomic_block
    with scoped(scope), connection.cursor() as cursor:
        cursor.execute(_SET_INDEX_SCANS)
        yield
        if is_nested:  # A rollback would undo them too, but psycopg then drops what it prepared.
            cursor.execute(_RESET_SCANS)


def memory_join_sql(column: str) -> str:
    """SQL that joins `memory_memory` with one index lookup for each row.

    Only the id's index gives this order. For `id =`, a planner that takes the tenant to be tiny
    would as soon read all of its rows.
    """
    return f"""CROSS JOIN LATERAL (
        SELECT * FROM memory_memory WHERE id BETWEEN {column} AND {column} ORDER BY id LIMIT 1
    ) memory_memory"""
