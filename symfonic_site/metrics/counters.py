"""Counters stored in Valkey, so that every process on every machine adds to the same totals."""

import json
import logging
from collections.abc import Mapping
from math import inf

import redis

from agents.observability.callbacks import register_callback
from agents.observability.events import CallEnded, Origin
from agents.observability.telemetry import Telemetry
from symfonic_site.broker import broker_client

logger = logging.getLogger(__name__)

KEY = "symfonic:metrics"
BUCKETS = (0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, inf)

# A metric's name, then the values of its labels.
Series = tuple[str, ...]


def start_counting() -> None:
    register_callback(Telemetry(_count_episode))
    register_callback(_count_call)


def read_totals() -> dict[Series, float]:
    stored: Mapping[bytes, bytes] = broker_client().hgetall(KEY)  # type: ignore[assignment]
    return {tuple(json.loads(series)): float(total) for series, total in stored.items()}


def _count_episode(line: str) -> None:
    episode = json.loads(line)
    seconds = episode["seconds"]
    _increment(
        {
            ("episodes", episode["status"]): 1,
            ("tool_calls",): len(episode["tools"]),
            ("tool_errors",): episode["tool_errors"],
            ("seconds_sum",): seconds,
            **{("seconds_within", str(bound)): 1 for bound in BUCKETS if seconds <= bound},
        }
    )


def _count_call(event: object, origin: Origin) -> None:
    if isinstance(event, CallEnded):
        model, tokens = event.model, event.usage.model_dump(exclude={"type"})
        _increment(
            {
                ("model_calls", model, event.role, event.outcome): 1,
                ("model_seconds", model): event.seconds,
                ("model_cost_usd", model): float(event.cost_usd or 0),
                ("model_unpriced_calls", model): int(event.cost_usd is None),
                **{
                    ("model_tokens", model, kind.removesuffix("_tokens")): count
                    for kind, count in tokens.items()
                },
            }
        )


def _increment(amounts: Mapping[Series, float]) -> None:
    try:
        with broker_client().pipeline() as pipeline:
            for series, amount in amounts.items():
                pipeline.hincrbyfloat(KEY, json.dumps(series), amount)
            pipeline.execute()
    except redis.RedisError as error:
        logger.warning("Some work was not counted: %s", error)
