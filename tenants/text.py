"""Text that Postgres can hold: it has no place for NUL or for half a surrogate pair."""

import re
from typing import Any

from tenants.errors import Invalid

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def checked_text(text: str, *, name: str, limit: int) -> str:
    """A person's text without its outer spaces, or `Invalid`."""
    text = text.strip()
    if not text:
        raise Invalid(f"The {name} is empty.")
    if len(text) > limit:
        raise Invalid(f"The {name} has {len(text):,} characters. The limit is {limit:,}.")
    if found := UNSTORABLE.search(text):
        raise Invalid(f"The {name} holds U+{ord(found[0]):04X}, which cannot be stored.")
    return text


def storable(value: Any) -> Any:
    """JSON from a model or a tool, which cannot be refused, with U+FFFD for each such character."""
    if isinstance(value, str):
        return UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    return value
