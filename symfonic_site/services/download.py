"""A script that installs conda-forge packages: `download.py PREFIX PACKAGE...`.

Progress goes to standard error, and the cause of a failure to standard output.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def download(prefix: Path, packages: list[str]) -> None:
    prefix.mkdir()
    with tempfile.TemporaryDirectory(dir=prefix) as scratch:
        records = await solve(
            ["conda-forge"],
            packages,
            gateway=Gateway(cache_dir=Path(scratch, "index")),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(records, prefix, cache_dir=Path(scratch, "packages"))


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(download(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:
        print(" ".join(str(error).split()), flush=True)
        status = 1
    # The installer's native threads can crash an interpreter that is shutting down.
    os._exit(status)
