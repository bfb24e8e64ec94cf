"""Cuts text into passages at its natural breaks, for documents and for long memories."""

import re
from collections.abc import Iterator

TextSpan = tuple[int, int]  # A slice of a text.

# Where to cut, best first: after a paragraph, a sentence or a table's row that ends a line, any
# sentence, a line, a word.
_BREAKS = [re.compile(x) for x in (r"\n\n", r"[.!?:|]\n", r"[.!?] |[。！？]", r"\n", r"\s")]


def split_text(text: str, max_length: int) -> Iterator[TextSpan]:
    """Spans that do not overlap, and leave out only blank space."""
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= max_length else _cut(text, start, max_length)
        if text[start:end].strip():
            yield start, end
        start = end


def _cut(text: str, start: int, max_length: int) -> int:
    earliest = start + max_length // 3
    latest = min(start + max_length, len(text) - max_length // 6)  # The last is no scrap either.
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
