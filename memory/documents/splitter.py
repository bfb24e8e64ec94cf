"""Cuts a document into passages. None crosses a page or a heading, and none overlaps another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt

from memory.documents.parsers import Content
from memory.models import Document
from memory.text.passages import split_text

MAX_PASSAGE_LENGTH = 900  # In characters. The local embedder reads little more than this.
HEADING_LENGTH = 100

_MARKDOWN = MarkdownIt("js-default").disable("inline")
_INLINE = MarkdownIt("js-default")
_FENCE = re.compile(r"^(?:```|~~~).{0,20}", re.MULTILINE)
_TABLE_HEAD = re.compile(r"^\|.{1,300}\n\|[ :|-]{3,300}$", re.MULTILINE)


@dataclass(frozen=True)
class Passage:
    text: str
    page: int | None = None
    heading: str = ""


def split(content: Content) -> list[Passage]:
    if content.format == Document.Format.MARKDOWN:
        return [
            Passage(text, heading=section.heading)
            for section in _sections(content.pages[0])
            for text in _reopen_blocks(_pieces(section.text))
        ]
    paged = content.format == Document.Format.PDF
    return [
        Passage(text, number if paged else None)
        for number, page in enumerate(content.pages, 1)
        for text in _pieces(page)
    ]


def _sections(text: str) -> Iterator[Passage]:
    """A heading with nothing under it goes with the next, and is named with it."""
    lines = text.split("\n")
    headings = [
        (opening.map, inline.content)
        for opening, inline in pairwise(_MARKDOWN.parse(text))
        if opening.type == "heading_open" and opening.level == 0 and opening.map
    ]
    start, body, names = 0, 0, list[str]()
    for (first, after), name in headings:
        if any(lines[body:first]):
            yield Passage("\n".join(lines[start:first]), heading=_heading_path(names))
            start, names = first, []
        body = after
        names.append(name)
    yield Passage("\n".join(lines[start:]), heading=_heading_path(names))


def _heading_path(headings: Sequence[str]) -> str:
    """The last two, without their markup."""
    inlines = (_INLINE.parseInline(each[: 5 * HEADING_LENGTH])[0] for each in headings[-2:])
    names = (
        "".join(x.content or " " * x.type.endswith("break") for x in each.children or ())
        for each in inlines
    )
    return " › ".join(filter(None, (" ".join(name.split()) for name in names)))[:HEADING_LENGTH]


def _reopen_blocks(pieces: Iterator[str]) -> Iterator[str]:
    """A piece that begins inside a table or a block of code gets that block's opening again."""
    last = ""
    for piece in pieces:
        if len(fences := _FENCE.findall(last)) % 2:
            piece = f"{fences[-1]}\n{piece}"
        elif piece.startswith("|") and not _TABLE_HEAD.match(piece):
            piece = "\n".join([*_TABLE_HEAD.findall(last.rpartition("\n\n")[2])[-1:], piece])
        yield (last := piece)


def _pieces(text: str) -> Iterator[str]:
    return (text[a:b].strip("\n").rstrip() for a, b in split_text(text, MAX_PASSAGE_LENGTH))
