"""A cap on a process's memory, which the kernel holds."""

from contextlib import contextmanager

import psutil

MB = 2**20


@contextmanager
def capped(room, pid=None):
    """Until the block ends, the process can grow by only so many bytes."""
    process = psutil.Process(pid)
    soft, hard = process.rlimit(psutil.RLIMIT_DATA)
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + room, hard))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_DATA, (soft, hard))
