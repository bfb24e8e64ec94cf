"""The /metrics view. Each scrape reads Postgres and Valkey, so all web processes agree."""

from collections.abc import Iterator, Mapping
from typing import Any

import psycopg
import redis
from django.conf import settings
from django.core.management import CommandError
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from symfonic_site.broker import scheduler_is_alive, worker_is_alive
from symfonic_site.database.setup import direct_connection
from symfonic_site.metrics.counters import BUCKETS, read_totals
from symfonic_site.processes import THREADS_BY_QUEUE
from tenants.job_kinds import WORKER_QUEUES
from tenants.models import Job

COUNTERS = {
    "episodes": ("An agent's spells of work, by how they ended.", ["status"]),
    "tool_calls": ("Tools that were run.", []),
    "tool_errors": ("Tool calls that failed.", []),
    "model_calls": ("Attempts at a language model.", ["model", "role", "outcome"]),
    "model_seconds": ("Time spent on those attempts.", ["model"]),
    "model_tokens": ("Their tokens. Input includes the cache's.", ["model", "kind"]),
    "model_cost_usd": ("Their cost, where it is known.", ["model"]),
    "model_unpriced_calls": ("Attempts whose cost is not known.", ["model"]),
}
_OVERDUE_SQL = f"""
    SELECT kind, count(*), extract(epoch FROM now() - min(due_at))::float
    FROM {Job._meta.db_table} WHERE due_at <= now() GROUP BY kind
"""


class _InstallationCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        up = {}
        for service, read in {"database": _database_metrics, "broker": _broker_metrics}.items():
            try:
                found, up[service] = list(read()), True
            except (CommandError, psycopg.Error, redis.RedisError):
                # Its series are left out, since a zero would be a false reading.
                found, up[service] = [], False
            yield from found
        yield _gauge("service_up", "Whether it answered.", "service", up)


def _database_metrics() -> Iterator[Metric]:
    with direct_connection(seconds=2) as database:
        rows = database.execute(_OVERDUE_SQL).fetchall()
    counts, ages = ({row[0]: row[column] for row in rows} for column in (1, 2))
    yield _gauge("overdue_work", "Work that is due and not yet done.", "kind", counts)
    yield _gauge("overdue_seconds", "How long the oldest has been due.", "kind", ages)
    waiting = dict.fromkeys(THREADS_BY_QUEUE, 0)
    for name, kind in settings.SYMFONIC_JOBS.items():
        waiting[WORKER_QUEUES[kind.queue]] += counts.get(name, 0)
    yield _gauge("queued_tasks", "Jobs that no worker has taken.", "queue", waiting)


def _broker_metrics() -> Iterator[Metric]:
    alive = {queue: worker_is_alive(queue) for queue in THREADS_BY_QUEUE}
    alive["beat"] = scheduler_is_alive()
    yield _gauge("process_up", "Whether one of its kind was heard from lately.", "process", alive)

    counted = read_totals()
    for name, (meaning, labels) in COUNTERS.items():
        counter = CounterMetricFamily(f"symfonic_{name}", meaning, labels=labels)
        for (series, *values), total in sorted(counted.items()):
            if series == name:
                counter.add_metric(values, total)
        yield counter
    yield HistogramMetricFamily(
        "symfonic_episode_seconds",
        "How long an agent worked until it answered, paused or failed.",
        buckets=[
            (floatToGoString(bound), counted.get(("seconds_within", str(bound)), 0))  # type: ignore[no-untyped-call]
            for bound in BUCKETS
        ],
        sum_value=counted.get(("seconds_sum",), 0),
    )


def _gauge(name: str, meaning: str, label: str, readings: Mapping[str, Any]) -> Metric:
    gauge = GaugeMetricFamily(f"symfonic_{name}", meaning, labels=[label])
    for value, reading in readings.items():
        gauge.add_metric([value], float(reading))
    return gauge


def metrics(request: HttpRequest) -> HttpResponse:
    if not (token := settings.SYMFONIC_METRICS_TOKEN):
        return HttpResponse("Metrics are off.\n", "text/plain", status=404)
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        refusal = "Send SYMFONIC_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(refusal, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(_InstallationCollector()), CONTENT_TYPE_PLAIN_0_0_4)
