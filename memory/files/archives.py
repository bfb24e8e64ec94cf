"""Opens a zip file safely: no member can expand beyond its declared size."""

import zlib
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

# RuntimeError is what `zipfile` raises for a feature that it lacks.
ARCHIVE_ERRORS = (BadZipFile, EOFError, RuntimeError, zlib.error)
_ENCRYPTED = 1


def open_archive(file: IO[bytes]) -> ZipFile:
    """Always pass `read` a size. Without one, it decompresses everything before truncating."""
    archive = ZipFile(file)
    for part in archive.infolist():
        if part.flag_bits & _ENCRYPTED:
            raise BadZipFile("it has a password")
        # `zipfile` puts no bound on the others, and 1 KB of bzip2 can hold 1 GB.
        if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile("its compression is not the usual Deflate")
    return archive
