"""Formats a document's passage, with its citation, for a model and for people."""

import re
from collections.abc import Iterable

from django.conf import settings

from memory.models import Memory

MAX_QUOTED = 2  # Of a search's passages. People get only the links of the others.
PASSAGES_PER_PART = 50  # A document is shown this many passages at a time.

_MARKUP = re.compile(r"([\\`*_\[\]<>|~&#!]|^[-+=]|(?<=^\d)[.)])")
_HEADING = re.compile(r"^#{1,6} +")


def passage_text(passage: Memory) -> str:
    """Without the title and heading, which are stored above it so that a search meets them."""
    return passage.content.partition("\n")[2]


def passage_url(passage: Memory, *, public: bool = False) -> str:
    """The `public` one needs no sign-in, and works while the document is for customers."""
    number = passage.metadata["number"]
    part = f"?part={(number - 1) // PASSAGES_PER_PART + 1}" if number > PASSAGES_PER_PART else ""
    folder = f"{settings.SYMFONIC_PUBLIC_URL}/help/{passage.tenant_id}" if public else "/documents"
    return f"{folder}/{passage.document_id}{part}#passage-{number}"


def passage_title(passage: Memory) -> str:
    """Its document's title, with its heading or its page."""
    title, page = passage.content.partition("\n")[0], passage.metadata["page"]
    return f"{title}, page {page}" if page else title


def format_passage(passage: Memory, *, public: bool = False) -> str:
    """A Markdown link to it, and then its text."""
    title = _escape_markdown(passage_title(passage))
    return f"[{title}]({passage_url(passage, public=public)})\n{passage_text(passage)}"


def as_quotes(passages: Iterable[str]) -> str:
    """Block quotes of what `format_passage` returned, with the document's own markup escaped."""
    quotes = []
    for place, passage in enumerate(passages):
        link, _, text = passage.partition("\n")
        text = text if place < MAX_QUOTED else ""
        lines = (
            f"> {_escape_markdown(_HEADING.sub('', line.strip()))}" for line in text.splitlines()
        )
        quotes.append("\n\n".join(filter(None, ["\n".join(lines), link])))
    return "\n\n".join(quotes)


def _escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\1", text)
