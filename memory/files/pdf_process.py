"""`pdf_process.py SECONDS MAX_PAGES MAX_CHARACTERS`: a PDF on standard input, and JSON on output.

It imports nothing of the application, so that it starts quickly. With 0 characters it only counts.
"""

import json
import logging
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from pypdf import PageObject, PdfReader
from pypdf.errors import FileNotDecryptedError, LimitReachedError
from pypdf.generic import DictionaryObject, NameObject

MAX_MEMORY_BYTES = 1024**3
MAX_PAGE_BYTES = 8 * 1024**2  # Of drawing instructions. A page of text has a few thousand.
HIDDEN = 2 | 32  # An annotation's flags Hidden and NoView.


def read(data: bytes, max_pages: int, max_characters: int) -> dict[str, object]:
    reader = PdfReader(BytesIO(data))
    if reader.is_encrypted and not max_characters:
        return {"fault": "encrypted"}
    if not (count := len(reader.pages)):
        return {"fault": "damaged"}
    texts, length = [], 0
    for page in reader.pages if max_characters and count <= max_pages else ():
        if (contents := page.get_contents()) is not None and len(
            contents.get_data()
        ) > MAX_PAGE_BYTES:
            return {"fault": "complex"}
        texts.append("\n".join([page.extract_text(), *annotation_texts(page)]))
        if (length := length + len(texts[-1])) > max_characters:
            break
    return {"pages": count, "texts": texts}


def annotation_texts(page: PageObject) -> Iterator[str]:
    """A form's answers and typed-on text, which show on a page and are no part of its content."""
    notes = page.annotations
    for each in notes if isinstance(notes, list) else ():
        with suppress(Exception):  # A faulty note must not cost the page its text.
            note = each.get_object()
            if note.get("/F", 0) & HIDDEN or note.get("/AS") == "/Off":
                continue
            if note["/Subtype"] == "/FreeText":
                yield field_text(note, "/Contents")
            elif note["/Subtype"] == "/Widget" and (value := field_text(note, "/V")):
                label = field_text(note, "/TU") or field_text(note, "/T")
                yield f"{label}: {value}" if label else value


def field_text(note: DictionaryObject, key: str) -> str:
    value = note.get_inherited(key, "")
    values = value if isinstance(value, list) else [value]
    texts = (x[1:] if isinstance(x, NameObject) else x for x in values if x != "/Off")
    return ", ".join(text for text in texts if isinstance(text, str))


def main() -> None:
    logging.disable()  # The library's warnings quote the file.
    seconds, max_pages, max_characters = map(int, sys.argv[1:])
    # The parent keeps the time too, but may be killed.
    for kind, limit in ((resource.RLIMIT_CPU, seconds), (resource.RLIMIT_AS, MAX_MEMORY_BYTES)):
        with suppress(ValueError, OSError):  # A lower limit holds already, or macOS has none.
            resource.setrlimit(kind, (limit, limit))
    try:
        found = read(sys.stdin.buffer.read(), max_pages, max_characters)
    except FileNotDecryptedError:
        found = {"fault": "encrypted"}
    except (LimitReachedError, MemoryError):
        found = {"fault": "complex"}
    except Exception:  # A malformed file can raise nearly anything.
        found = {"fault": "damaged"}
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
