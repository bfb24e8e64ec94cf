"""Mem0's options and filters. One that would change a result, and is not supported, is refused."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from rest_framework import serializers

from agents.api.memory_service import messages_field
from memory.api.fields import (
    Flag,
    Integer,
    Name,
    Number,
    Object,
    Text,
    Time,
    TimeOrDay,
)
from memory.store.criteria import Criteria
from memory.store.writes import MAX_CONTENT, clean_time
from tenants.errors import Invalid
from tenants.scope import Scope
from tenants.text import storable

TAGS = ("agent_id", "app_id", "run_id")  # These are kept as metadata.
# They choose a reply's version or fields, or tune Mem0's own ranking.
_IGNORED = {"output_format", "version", "fields", "rerank", "keyword_search", "source"}
_AS_ALWAYS = {"latest_only": True, "show_expired": False, "enable_graph": False}
_TICK = timedelta(microseconds=1)


class Options(serializers.Serializer[Any]):
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            data = {
                name: value
                for name, value in data.items()
                if name not in _IGNORED and value is not None and value != _AS_ALWAYS.get(name)
            }
            if unknown := sorted(set(data) - set(self.fields)):
                known = ", ".join(self.fields) or "no options"
                name = storable(unknown[0][:60])
                raise Invalid(f"`{name}` is not supported here. This call takes {known}.")
        return super().to_internal_value(data)


class Filters(Object):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        try:
            # In a query string, the Python client writes a dict as Python does.
            given = ast.literal_eval(data[:2000]) if isinstance(data, str) else data
        except (ValueError, SyntaxError, TypeError):
            given = None
        return super().to_internal_value(given)


class Scoped(Options):
    user_id = Name(required=False)
    agent_id = Name(required=False)
    app_id = Name(required=False)
    run_id = Name(required=False)
    filters = Filters(required=False)


class AddBody(Scoped):
    messages = messages_field()
    metadata = Object(required=False)
    infer = Flag(default=True)
    async_mode = Flag(default=False)
    timestamp = Number(required=False, min_value=0, max_value=10**11)


class SearchBody(Scoped):
    query = Text(max_length=MAX_CONTENT)
    metadata = Object(required=False)
    top_k = Integer(default=10, min_value=1, max_value=200)
    threshold = Number(default=0, min_value=0, max_value=1)


class GetAllBody(Scoped):
    start_date = Time(required=False)
    end_date = TimeOrDay(required=False)


class PageOptions(Options):
    page = serializers.IntegerField(default=1, min_value=1, max_value=1_000_000)
    page_size = serializers.IntegerField(default=100, min_value=1, max_value=1000)


class UpdateBody(Options):
    text = Text(required=False)
    metadata = Object(required=False)


class DeleteOptions(Options):
    delete_linked = serializers.BooleanField(default=False)  # Every version goes in any case.


@dataclass(frozen=True)
class Selection:
    user_id: str | None
    criteria: Criteria


def selection_of(scope: Scope, options: Mapping[str, Any]) -> Selection:
    """The person and the criteria that a call's ids, `filters`, `metadata` and dates name."""
    top = {name: options[name] for name in ("user_id", *TAGS, "metadata") if name in options}
    user_ids, where = set[str](), dict[str, Any]()
    starts = [options["start_date"]] if "start_date" in options else []
    ends = [options["end_date"] + _TICK] if "end_date" in options else []
    for name, wanted in (*_conditions(top), *_conditions(options.get("filters", {}))):
        if name == "user_id":
            user_ids |= {Name().run_validation(each) for each in _values(name, wanted)}
        elif name in TAGS:
            _require(where, name, [Name().run_validation(x) for x in _values(name, wanted)])
        elif name == "metadata" and isinstance(wanted, dict):
            for key, value in wanted.items():
                _require(where, key, _values(key, value))
        elif name == "created_at" and isinstance(wanted, dict) and wanted:
            for operator, value in wanted.items():
                (starts if operator in ("gte", "gt") else ends).append(_bound(operator, value))
        else:
            raise _unsupported(f"A filter on `{name[:40]}`")
    if len(user_ids) > 1:
        raise _unsupported("A filter for several people")
    since, until = ([clean_time(scope, x, name="A date") for x in each] for each in (starts, ends))
    criteria = Criteria(where, max(since, default=None), min(until, default=None))
    return Selection(next(iter(user_ids), None), criteria)


def time_of(timestamp: float | None) -> datetime | None:
    return None if timestamp is None else datetime.fromtimestamp(timestamp, UTC)


def _conditions(filters: Any) -> Iterator[tuple[str, Any]]:
    """Those that must all hold."""
    if not isinstance(filters, dict):
        raise Invalid("filters: Each must be an object.")
    for name, wanted in filters.items():
        if name == "OR" and not (isinstance(wanted, list) and len(wanted) == 1):
            raise _unsupported("`OR` between several filters")
        if name in ("AND", "OR") and isinstance(wanted, list):
            for each in wanted:
                yield from _conditions(each)
        else:
            yield str(name), wanted


def _values(name: str, wanted: Any) -> list[Any]:
    """Any one of which will do."""
    match wanted:
        case {"in": list(values)} if len(wanted) == 1 and values:
            return values
        case {"eq": value} if len(wanted) == 1:
            return [value]
        case "*" | dict() | list():
            raise _unsupported(f"That kind of filter on `{name[:40]}`")
    return [wanted]


def _require(where: dict[str, Any], key: str, values: list[Any]) -> None:
    if where.setdefault(key, values) != values:
        raise _unsupported(f"A second filter on `{key[:40]}`")


def _bound(operator: str, value: Any) -> datetime:
    """A start is included, and an end is not."""
    if operator in ("gte", "lt"):
        return Time().to_internal_value(value)
    if operator in ("gt", "lte"):
        return TimeOrDay().to_internal_value(value) + _TICK
    raise _unsupported(f"`{operator[:40]}` on `created_at`")


def _unsupported(what: str) -> Invalid:
    return Invalid(
        f"{storable(what)} is not supported. Filters may be joined by AND, and name one user_id, "
        "values of agent_id, app_id, run_id and metadata (with `in` for several), and a range of "
        "created_at."
    )
