"""Validating and cleaning text for Postgres, which cannot store NUL or a lone surrogate."""

import re
from typing import Any

from tenants.errors import Invalid

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean_text(text: str, *, name: str, limit: int) -> str:
    """Strip a person's input. Raise `Invalid` if it is empty, too long or cannot be stored."""
    text = text.strip()
    if not text:
        raise Invalid(f"The {name} is empty.")
    if len(text) > limit:
        raise Invalid(f"The {name} has {len(text):,} characters. The limit is {limit:,}.")
    if found := UNSTORABLE.search(text):
        raise Invalid(f"The {name} holds U+{ord(found[0]):04X}, which cannot be stored.")
    return text


def storable(value: Any) -> Any:
    """Put U+FFFD for each such character in JSON that cannot be refused, such as a model's."""
    if isinstance(value, str):
        return UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    return value
