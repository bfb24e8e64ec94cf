"""Marks a memory's text inside other text, so that a log can store the id without the text."""

import re
from collections.abc import Mapping
from html import escape
from uuid import UUID

GONE = "(forgotten)"


_CITATION = re.compile(r'<memory id="([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})">[^<]*</memory>')


def cite(memory_id: UUID | str, words: str) -> str:
    return f'<memory id="{memory_id}">{escape(words, quote=False)}</memory>'


def cited_in(text: str) -> list[str]:
    return _CITATION.findall(text)


def fill_citations(text: str, words: Mapping[str, str]) -> str:
    """Put each cited memory's current text back, or a placeholder if it has none."""
    return _CITATION.sub(lambda found: cite(found[1], words.get(found[1], GONE)), text)
