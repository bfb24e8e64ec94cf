"""Output files for commands that write personal data or secrets."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.management.base import OutputWrapper

from tenants.errors import Invalid


@contextmanager
def open_output(path: Path | None, stdout: OutputWrapper) -> Iterator[Callable[[str], object]]:
    """Yield a function that writes to a new private file, or with no path to standard output."""
    if path is None:
        yield lambda text: stdout.write(text, ending="")
        return
    with create_private_file(path) as file:
        yield lambda text: file.write(text.encode())


@contextmanager
def create_private_file(path: Path) -> Iterator[IO[bytes]]:
    """A new file that only its owner can read. It is removed if the block fails."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise Invalid(f"{path} cannot be made: {error.strerror}.") from error
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
    except BaseException:
        path.unlink()
        raise
