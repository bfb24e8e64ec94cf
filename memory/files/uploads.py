"""An uploaded file. Neither its name nor its content is trusted."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from memory.text.hygiene import scrub_text
from tenants.errors import Invalid, TooLarge

MEGABYTE = 1024 * 1024
NAME_LIMIT = 200


@dataclass(frozen=True)
class Upload:
    given_name: str
    data: bytes = field(repr=False)

    @property
    def name(self) -> str:
        """On one line, without folders or secrets. A long one keeps its extension."""
        name = one_line(re.split(r"[/\\]", self.given_name)[-1]) or "file"
        return name if len(name) <= NAME_LIMIT else f"{name[: NAME_LIMIT - 11]}…{name[-10:]}"

    def check_size(self, limit: int) -> None:
        if not self.data:
            raise Invalid(f"“{self.name}” is empty.")
        if len(self.data) > limit:
            raise TooLarge(f"“{self.name}” is over the limit of {limit // MEGABYTE} MB for a file.")


def uploads_of(files: Iterable["UploadedFile[Any]"]) -> list[Upload]:
    return [Upload(file.name or "", file.read()) for file in files]


def single_upload(files: Iterable["UploadedFile[Any]"]) -> Upload:
    """The only file of a route's `file` field. The form must have been validated."""
    upload, *more = uploads_of(files)
    if more:
        raise Invalid("file: Send one file at a time.")
    return upload


def one_line(text: str) -> str:
    """Without control characters, such as those that reverse the text which follows them."""
    printable = "".join(each for each in " ".join(text.split()) if each.isprintable())
    return scrub_text(printable.strip())
