"""Where a command writes people's data."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management.base import OutputWrapper

from tenants.errors import Invalid


@contextmanager
def opened(path: Path | None, stdout: OutputWrapper) -> Iterator[Callable[[str], object]]:
    """Standard output, or a new file that only its owner can read, and that is whole or absent."""
    if path is None:
        yield lambda text: stdout.write(text, ending="")
        return
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise Invalid(f"{path} cannot be made: {error.strerror}.") from error
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            yield file.write
    except BaseException:
        path.unlink()
        raise
