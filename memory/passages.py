"""How a document's passage is put to a model and to people. Both begin with its citation."""

import re
from collections.abc import Iterable

from memory.models import Memory

_MARKUP = re.compile(r"([\\`*_\[\]<>|~&#!]|^[-+=]|(?<=^\d)[.)])")


def text_of(passage: Memory) -> str:
    """Without the title, which is stored above it so that a search meets both."""
    return passage.content.partition("\n")[2]


def place_of(passage: Memory) -> str:
    return f"/documents/{passage.document_id}#passage-{passage.metadata['number']}"


def cited(passage: Memory) -> str:
    """A Markdown link to it, by title and page, and then its text."""
    title, page = passage.content.partition("\n")[0], passage.metadata["page"]
    name = f"{title}, page {page}" if page else title
    return f"[{_plain(name)}]({place_of(passage)})\n{text_of(passage)}"


def as_quotes(passages: Iterable[str]) -> str:
    """Markdown of what `cited` gave, in which a document's own text stays text."""
    quotes = []
    for passage in passages:
        link, _, text = passage.partition("\n")
        lines = (f"> {_plain(line.lstrip('#').strip())}" for line in text.splitlines())
        quotes.append("\n".join(lines) + f"\n\n{link}")
    return "\n\n".join(quotes)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\1", text)
