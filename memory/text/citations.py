"""Marks a memory's text inside other text, so that a log can store the id without the text."""

import re
from collections.abc import Mapping
from html import escape
from uuid import UUID

from memory.text.passages import TextSpan

GONE = "(forgotten)"

_KEY = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?:#[0-9]{1,6}-[0-9]{1,6})?"
_CITATION = re.compile(f'<memory id="({_KEY})">[^<]*</memory>')


def quote_key(memory_id: UUID | str, span: TextSpan | None = None) -> str:
    """Names a memory, or a slice of it."""
    return f"{memory_id}#{span[0]}-{span[1]}" if span else str(memory_id)


def parse_quote_key(key: str) -> tuple[str, TextSpan | None]:
    memory_id, _, span = key.partition("#")
    start, _, end = span.partition("-")
    return memory_id, (int(start), int(end)) if span else None


def cite(key: UUID | str, words: str) -> str:
    return f'<memory id="{key}">{escape(words, quote=False)}</memory>'


def quote_keys_in(text: str) -> list[str]:
    return _CITATION.findall(text)


def cited_in(text: str) -> list[str]:
    """The ids of the memories that it cites."""
    return [parse_quote_key(key)[0] for key in quote_keys_in(text)]


def fill_citations(text: str, words: Mapping[str, str]) -> str:
    """Put each cited memory's current text back, or a placeholder if it has none."""
    return _CITATION.sub(lambda found: cite(found[1], words.get(found[1], GONE)), text)
