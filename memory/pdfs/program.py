"""`program.py MOST_PAGES MOST_CHARACTERS`: a PDF on standard input, and JSON on standard output.

It imports nothing of the application, so that it starts quickly. With 0 characters it only counts.
"""

import json
import logging
import resource
import sys
from contextlib import suppress
from io import BytesIO

from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError, LimitReachedError

MEMORY_BYTES = 1024**3
PAGE_BYTES = 8 * 1024**2  # Of drawing instructions. A page of text has a few thousand.


def read(data: bytes, most_pages: int, most_characters: int) -> dict[str, object]:
    reader = PdfReader(BytesIO(data))
    if reader.is_encrypted and not most_characters:
        return {"fault": "encrypted"}
    if not (count := len(reader.pages)):
        return {"fault": "damaged"}
    texts, length = [], 0
    for page in reader.pages if most_characters and count <= most_pages else ():
        if (contents := page.get_contents()) is not None and len(contents.get_data()) > PAGE_BYTES:
            return {"fault": "complex"}
        texts.append(page.extract_text())
        if (length := length + len(texts[-1])) > most_characters:
            break
    return {"pages": count, "texts": texts}


def main() -> None:
    logging.disable()  # The library's warnings quote the file.
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    try:
        found = read(sys.stdin.buffer.read(), *map(int, sys.argv[1:]))
    except FileNotDecryptedError:
        found = {"fault": "encrypted"}
    except (LimitReachedError, MemoryError):
        found = {"fault": "complex"}
    except Exception:  # A malformed file can raise nearly anything.
        found = {"fault": "damaged"}
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
