"""Finds the servers' programs: in SYMFONIC_PROGRAMS, or else in a copy fetched on first use."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from symfonic_site.home import cache
from symfonic_site.services.errors import ServiceError, extract_error
from symfonic_site.services.locks import locked

# A data folder opens only with the major version of Postgres that made it.
PACKAGES = ["postgresql 18.*", "pgvector >=0.8", "valkey-server"]
PREFIX_NAME = "postgres-18-valkey"
COMPLETE_MARKER = ".complete"


def find_program(*names: str) -> str:
    """The path of the first of these programs that is there."""
    if setting := os.environ.get("SYMFONIC_PROGRAMS"):
        roots = [Path(part).expanduser().resolve() for part in setting.split(os.pathsep) if part]
    else:
        roots = [_ensure_downloaded()]
    search_path = os.pathsep.join(str(path) for root in roots for path in (root, root / "bin"))
    for name in names:
        if found := shutil.which(name, path=search_path):
            return found
    fix = "Correct SYMFONIC_PROGRAMS" if setting else "Delete that folder to fetch it again"
    raise ServiceError(f"There is no {' or '.join(names)} in {setting or roots[0]}. {fix}.")


def must_fetch_programs() -> bool:
    return not (
        os.environ.get("SYMFONIC_PROGRAMS") or (cache() / PREFIX_NAME / COMPLETE_MARKER).exists()
    )


def _ensure_downloaded() -> Path:
    # The programs have this path written into them, so they cannot be moved into place afterwards.
    prefix = cache() / PREFIX_NAME
    complete = prefix / COMPLETE_MARKER
    if complete.exists():
        return prefix
    with locked(cache() / "programs.lock") as lock:
        if not complete.exists():
            print(f"Fetching Postgres and Valkey into {prefix} (once, 55 MB)...", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            # In a process of its own, Ctrl-C ends the installer's native threads at once.
            result = subprocess.run(
                [sys.executable, "-P", Path(__file__).with_name("download.py"), prefix, *PACKAGES],
                stdout=subprocess.PIPE,
                text=True,
                umask=0o022,
                pass_fds=[lock],
                start_new_session=True,
            )
            if result.returncode:
                raise ServiceError(
                    f"Could not fetch Postgres and Valkey: {extract_error(result.stdout)}. "
                    "Without a network, set SYMFONIC_PROGRAMS, or DATABASE_URL and REDIS_URL."
                )
            complete.touch()
    return prefix
