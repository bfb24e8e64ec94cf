"""Fields that refuse a value of the wrong type, where the framework's own would convert it."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from tenants.api.views import StrictSerializer


class Text(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("Must be text.")
        return super().to_internal_value(data)


class Name(Text):
    """The caller's own name for something, which is often a row's number."""

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data) if type(data) is int else data)


class OneOf(Text):
    def __init__(self, choices: Iterable[str], **options: Any) -> None:
        super().__init__(**options)
        self.choices = list(choices)

    def to_internal_value(self, data: Any) -> str:
        if data not in self.choices:
            raise serializers.ValidationError(f"Must be one of: {', '.join(self.choices)}.")
        return str(data)


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool | str):
            self.fail("invalid")
        return super().to_internal_value(data)


class Integer(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if not isinstance(data, int | float):
            self.fail("invalid")
        return super().to_internal_value(data)


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            raise serializers.ValidationError("Must be true or false, without quotes.")
        return data


class Id(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> UUID:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


@extend_schema_field({"type": "object"})
class Object(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Must be an object.")
        return data


@extend_schema_field({"type": "string", "anyOf": [{"format": "date-time"}, {"format": "date"}]})
class Time(serializers.Field[Any, Any, Any, Any]):
    """ISO 8601. A date alone is its midnight. Whatever takes it supplies a missing zone."""

    def to_internal_value(self, data: Any) -> datetime:
        try:
            # A query string turns the + of an offset into a space.
            return datetime.fromisoformat(re.sub(r"(?<=:\d\d) (?=\d\d:\d\d$)", "+", data.strip()))
        except (AttributeError, ValueError):
            raise serializers.ValidationError(
                "Must be an ISO 8601 date or time, such as 2024-06-01 or 2024-06-01T08:00:00Z."
            ) from None


class TimeOrDay(Time):
    """A date alone is the last moment of that day."""

    def to_internal_value(self, data: Any) -> datetime:
        return super().to_internal_value(end_of_day(data))


def end_of_day(value: Any) -> Any:
    """A bare ISO date as its last moment, with no zone. Any other value is left as it is."""
    try:
        return datetime.combine(date.fromisoformat(value.strip()), time.max).isoformat()
    except (AttributeError, ValueError):
        return value


class ForPerson(StrictSerializer):
    """An optional field that is null was not given."""

    user_id = Name(required=False, max_length=200)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and None in data.values():
            data = {k: v for k, v in data.items() if v is not None or k not in self.fields}
        return super().to_internal_value(data)


class AsOf(ForPerson):
    as_of = TimeOrDay(required=False)


class Narrowed(ForPerson):
    where = Object(required=False, help_text="Metadata that must match. A list means any of them.")
    since = Time(required=False, help_text="Only what was said or began from then on.")
    until = TimeOrDay(required=False, help_text="A date alone includes that day.")


@extend_schema_field({"type": "string"})
class ObjectAsText(Object):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        try:
            return super().to_internal_value(json.loads(data))
        except (TypeError, ValueError):
            raise serializers.ValidationError('Must be JSON, such as {"topic": "rail"}.') from None
