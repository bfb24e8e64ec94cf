"""Formats a document's passage, with its citation, for a model and for people."""

import re
from collections.abc import Iterable

from memory.models import Memory

QUOTED = 2  # Of a search's passages. People get only the links of the others.
IN_A_PART = 50  # A document is shown this many passages at a time.

_MARKUP = re.compile(r"([\\`*_\[\]<>|~&#!]|^[-+=]|(?<=^\d)[.)])")
_HEADING = re.compile(r"^#{1,6} +")


def text_of(passage: Memory) -> str:
    """Without the title and heading, which are stored above it so that a search meets them."""
    return passage.content.partition("\n")[2]


def place_of(passage: Memory) -> str:
    number = passage.metadata["number"]
    part = f"?part={(number - 1) // IN_A_PART + 1}" if number > IN_A_PART else ""
    return f"/documents/{passage.document_id}{part}#passage-{number}"


def name_of(passage: Memory) -> str:
    """Its document's title, with its heading or its page."""
    title, page = passage.content.partition("\n")[0], passage.metadata["page"]
    return f"{title}, page {page}" if page else title


def cited(passage: Memory) -> str:
    """A Markdown link to it, and then its text."""
    return f"[{_plain(name_of(passage))}]({place_of(passage)})\n{text_of(passage)}"


def as_quotes(passages: Iterable[str]) -> str:
    """Block quotes of what `format_passage` returned, with the document's own markup escaped."""
    quotes = []
    for place, passage in enumerate(passages):
        link, _, text = passage.partition("\n")
        text = text if place < QUOTED else ""
        lines = (f"> {_plain(_HEADING.sub('', line.strip()))}" for line in text.splitlines())
        quotes.append("\n\n".join(filter(None, ["\n".join(lines), link])))
    return "\n\n".join(quotes)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\1", text)
