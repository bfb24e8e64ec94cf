"""The filter of one recall, and helpers that make Postgres use its indexes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.functional import cached_property

from memory.index.keys import FILLER, META, OVERVIEW, Owner
from memory.models import Kind, Layer, Memory
from memory.store.queries import reworded_q, valid_at, visible
from memory.text.dates.periods import Span
from tenants.db import fetch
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
    since: datetime | None = None  # When it was said or began.
    until: datetime | None = None
    overview: bool = False  # Otherwise a summary would take the place of what it sums up.

    @property
    def today(self) -> date:
        return (self.as_of or timezone.now()).astimezone(self.scope.tenant.zone).date()

    @property
    def owners(self) -> list[Owner]:
        people = dict.fromkeys([None, self.scope.person_id])
        return [(self.scope.tenant_id, person) for person in people]

    @property
    def pools(self) -> list[str]:
        pools = [*self.layers, FILLER] if Layer.EPISODIC in self.layers else [*self.layers]
        return [*pools, OVERVIEW] if self.overview else pools

    def midnight(self, day: date, later: int = 0) -> datetime:
        return datetime.combine(day + timedelta(later), time(), self.scope.tenant.zone)

    @cached_property
    def condition(self) -> str:
        """SQL on `memory_memory`, made from the rules of `memory.store.queries`."""
        timeless = _timeless_condition(
            self.scope.tenant_id,
            self.scope.person_id,
            tuple(self.layers),
            self.min_importance,
            self.outside_thread,
            self.overview,
        )
        return f"{timeless} AND {self._time_condition()}"

    @cached_property
    def allowed_ids(self) -> list[UUID] | None:
        """The ids of all that it allows, or None if they are many. It may scan the whole tenant."""
        rows = fetch(
            f"SELECT id FROM memory_memory WHERE {self.condition} LIMIT %(n)s", n=MAX_EXACT_SCAN + 1
        )
        return [pk for (pk,) in rows] if len(rows) <= MAX_EXACT_SCAN else None

    def _time_condition(self) -> str:
        if not (self.as_of or self.spans or self.since or self.until):
            sql, values = _compile_valid_now()
            return _compose(sql, [timezone.now() if isinstance(x, datetime) else x for x in values])
        valid = valid_at(self.as_of)
        when = valid | self._valid_during_spans() if self.spans else valid
        if self.since:
            when &= Q(occurred_at__gte=self.since)
        if self.until:
            when &= Q(occurred_at__lt=self.until)
        return _compose(*_compile(Memory.with_passages.filter(when)))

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
    tenant_id: UUID,
    person_id: UUID | None,
    layers: tuple[str, ...],
    min_importance: float,
    outside_thread: str,
    overview: bool,
) -> str:
    """Cached, since Django takes as long to compile it as Postgres to run a query."""
    memories = visible(Scope(tenant_id, person_id)).filter(
        ~Q(kind=Kind.ENTITY), layer__in=layers, importance__gte=min_importance
    )
    if not overview:
        memories = memories.exclude(kind=Kind.SUMMARY, label__startswith=META)
    if outside_thread:
        memories = memories.exclude(thread=outside_thread)
    return _compose(*_compile(memories))


@cache
def _compile_valid_now() -> tuple[str, Sequence[Any]]:
    """Each time among its values stands for the present."""
    return _compile(Memory.with_passages.filter(valid_at()))


def _compile(memories: QuerySet[Memory]) -> tuple[str, Sequence[Any]]:
    sql, values = memories.query.get_compiler(connection=connection).compile(memories.query.where)
    return sql, values


def _compose(sql: str, values: Sequence[Any]) -> str:
    # The driver quotes the values. The result goes into statements that have their own.
    return f"({connection.ops.compose_sql(sql, values)})".replace("%", "%%")  # type: ignore[attr-defined]


@contextmanager
def force_index_scans(scope: Scope) -> Iterator[None]:
    """A read-only scope that forces index scans, since a bulk load outdates the statistics."""
    with scoped(scope):
        with connection.cursor() as cursor:
            choices = ("seqscan", "bitmapscan", "sort", "memoize", "hashjoin", "mergejoin")
            plans = "".join(f"SET LOCAL enable_{choice} = off; " for choice in choices)
            cursor.execute(f"{plans}SET LOCAL jit = off")
        yield
        transaction.set_rollback(True)  # The settings must not last into a caller's transaction.


def memory_join_sql(column: str) -> str:
    """SQL that joins `memory_memory` with one index lookup for each row.

    Only the id's index gives this order. For `id =`, a planner that takes the tenant to be tiny
    would as soon read all of its rows.
    """
    return f"""CROSS JOIN LATERAL (
        SELECT * FROM memory_memory WHERE id BETWEEN {column} AND {column} ORDER BY id LIMIT 1
    ) memory_memory"""
