"""Extracts the text of a plain text, Markdown or PDF file."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import PurePosixPath

from memory.files.pdf import read_pages
from memory.files.uploads import MEGABYTE, Upload
from memory.models import Document
from memory.text.hygiene import scrub_text
from tenants.errors import Invalid, TooLarge
from tenants.text import storable

FILE_LIMIT = 20 * MEGABYTE
TEXT_LIMIT = 1_000_000
LINE_LIMIT = 50_000
PAGE_LIMIT = 500
FORMATS = {
    ".txt": Document.Format.TEXT,
    ".md": Document.Format.MARKDOWN,
    ".markdown": Document.Format.MARKDOWN,
    ".pdf": Document.Format.PDF,
}

# Word processors put a picture's bytes into the Markdown that they export.
_EMBEDDED = re.compile(r"\bdata:[\w/+.;=-]{1,100};base64,[A-Za-z0-9+/=]+")
_FRONT_MATTER = re.compile(r"\A---\n([\w-]+:.*(?:\n.+){0,100}?)\n(?:---|\.\.\.)$", re.MULTILINE)
_GLYPHS = re.compile("[\ufb00-\ufdf9\ufe70-\ufefc]")  # Ligatures, and Arabic letters as joined.


@dataclass(frozen=True)
class Content:
    format: Document.Format
    pages: tuple[str, ...]  # Only a PDF has more than one.


def read_file(upload: Upload) -> Content:
    """The text has no secrets, and is the same whichever system's line endings the file had."""
    kind = FORMATS.get(PurePosixPath(upload.name).suffix.lower())
    if kind is None:
        raise Invalid(
            f"“{upload.name}” is not a kind of file that can be read. Use {', '.join(FORMATS)}."
        )
    upload.check_size(FILE_LIMIT)
    if kind == Document.Format.PDF:
        drawn = read_pages(upload, max_pages=PAGE_LIMIT, max_characters=TEXT_LIMIT)
        pages = [_GLYPHS.sub(lambda x: unicodedata.normalize("NFKC", x[0]), page) for page in drawn]
    else:
        pages = [_EMBEDDED.sub("data:…", _decode(upload))]
    if sum(len(page) for page in pages) > TEXT_LIMIT:
        raise TooLarge(f"“{upload.name}” has more than {TEXT_LIMIT:,} characters. Split it.")
    if sum(page.count("\n") for page in pages) > LINE_LIMIT:
        raise TooLarge(f"“{upload.name}” has more than {LINE_LIMIT:,} lines. Split it.")
    pages = [_normalize_text(page) for page in pages]
    if kind == Document.Format.MARKDOWN:  # Front matter would be read as a rule and a heading.
        pages = [_FRONT_MATTER.sub(r"```yaml\n\1\n```", pages[0])]
    content = Content(kind, tuple(pages))
    if not any(content.pages):
        scan = " If it is a scan, run text recognition (OCR) on it first."
        raise Invalid(f"“{upload.name}” has no text.{scan if kind == Document.Format.PDF else ''}")
    return content


def _decode(upload: Upload) -> str:
    refusal = f"“{upload.name}” is not UTF-8 text"
    try:
        text = upload.data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Invalid(f"{refusal}: see line {line:,}. Save it as UTF-8.") from None
    if "\x00" in text:
        raise Invalid(f"{refusal}: it holds NUL. Save it as UTF-8.")
    return text


def _normalize_text(text: str) -> str:
    lines = "\n".join(line.rstrip() for line in storable(text).splitlines())
    return scrub_text(re.sub(r"\n{3,}", "\n\n", lines).strip("\n"))
