"""A JSON parser that limits a body's depth and number of values."""

import re
from collections.abc import Mapping
from io import BytesIO
from itertools import islice
from typing import IO, Any

from rest_framework.parsers import JSONParser

from tenants.errors import Invalid, TooLarge

MAX_DEPTH = 64
_TOO_DEEP = f"The request's body is nested more than {MAX_DEPTH} levels deep."
MAX_VALUES = 1_000_000  # Once parsed, an empty list takes twenty times the room of its text.
_STRING_OR_VALUE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|([,\[{])', re.DOTALL)


class ShallowJSONParser(JSONParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        if _has_too_many_values(body := stream.read()):
            raise TooLarge(f"The request's body is over the limit of {MAX_VALUES:,} values.")
        try:
            data = super().parse(BytesIO(body), media_type, parser_context)
        except RecursionError:
            raise Invalid(_TOO_DEEP) from None
        level: list[Any] = [data]
        for _ in range(MAX_DEPTH):
            level = [item for each in level for item in _children(each)]
        if any(isinstance(each, dict | list) for each in level):
            raise Invalid(_TOO_DEEP)
        return data


def _has_too_many_values(body: bytes) -> bool:
    if sum(map(body.count, b",[{")) <= MAX_VALUES:
        return False
    values = (found for found in _STRING_OR_VALUE.finditer(body) if found[1])
    return any(islice(values, MAX_VALUES, None))


def _children(value: object) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []
