"""JSON bodies, to a stated depth."""

from collections.abc import Mapping
from typing import IO, Any

from rest_framework.parsers import JSONParser

from tenants.errors import Invalid

DEPTH_LIMIT = 64
TOO_DEEP = f"The request's body is nested more than {DEPTH_LIMIT} levels deep."


class ShallowJSONParser(JSONParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        try:
            data = super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise Invalid(TOO_DEEP) from None
        level: list[Any] = [data]
        for _ in range(DEPTH_LIMIT):
            level = [item for each in level for item in _inside(each)]
        if any(isinstance(each, dict | list) for each in level):
            raise Invalid(TOO_DEEP)
        return data


def _inside(value: object) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []
