"""Where a command writes people's data."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.management.base import OutputWrapper

from tenants.errors import Invalid


@contextmanager
def opened(path: Path | None, stdout: OutputWrapper) -> Iterator[Callable[[str], object]]:
    """Standard output, or a new private file."""
    if path is None:
        yield lambda text: stdout.write(text, ending="")
        return
    with create_private_file(path) as file:
        yield lambda text: file.write(text.encode())


@contextmanager
def create_private_file(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it, and it is whole or absent."""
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
