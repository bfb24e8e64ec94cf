"""Reads PDFs in a subprocess, because a small file can take any amount of time and memory."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from memory.files.uploads import Upload
from tenants.errors import Invalid, TooLarge

COUNT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS = 20, 60
_PROGRAM = str(Path(__file__).with_name("pdf_process.py"))
_ERROR_MESSAGES = {
    "no_pdf": "is not a PDF.",
    "encrypted": "is encrypted. Save a copy without a password or restrictions, and use that.",
    "damaged": "is damaged, and cannot be read as a PDF.",
    "complex": "is too complex to read. Print it to a new PDF, or split it.",
}


def is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


def count_pages(upload: Upload, *, most_pages: int) -> int:
    """For a PDF that will be passed on unchanged, and so must have no encryption at all."""
    return int(_run(upload, COUNT_TIMEOUT_SECONDS, most_pages, 0)["pages"])


def read_pages(upload: Upload, *, max_pages: int, max_characters: int) -> list[str]:
    """Each page's text. It stops at the page that passes `max_characters`."""
    return list(_run(upload, READ_TIMEOUT_SECONDS, max_pages, max_characters)["texts"])


def _run(upload: Upload, seconds: int, max_pages: int, max_characters: int) -> dict[str, Any]:
    command = [sys.executable, "-P", _PROGRAM, *map(str, (seconds, max_pages, max_characters))]
    found: dict[str, Any] = {"fault": "no_pdf"}
    if is_pdf(upload.data):
        try:
            done = subprocess.run(
                command, input=upload.data, stdout=subprocess.PIPE, timeout=seconds, check=True
            )
            found = json.loads(done.stdout)
        except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
            found = {"fault": "complex"}
    if "fault" in found:
        raise Invalid(f"“{upload.name}” {_ERROR_MESSAGES[found['fault']]}")
    if found["pages"] > max_pages:
        raise TooLarge(f"“{upload.name}” has {found['pages']:,} pages. The limit is {max_pages}.")
    return found
