"""The embedded Postgres, with pgvector."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psycopg
from psycopg import pq
from psycopg.conninfo import make_conninfo

from symfonic_site.home import is_root
from symfonic_site.services.errors import ServiceError, extract_error
from symfonic_site.services.programs import find_program
from symfonic_site.services.server import Server

PORT = 5432  # Only part of the socket's name. Stated, so that a user's PGPORT has no effect.
SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    "unix_socket_directories": ".",
    "max_connections": 200,
    "timezone": "UTC",
    "log_checkpoints": "off",
    # A failed statement, and an error's detail, would put people's words in the log.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
}
# The app's role is an ordinary one, since a superuser bypasses row-level security. It could not
# create the extensions itself, so they go in the template of every new database. Some builds
# that SYMFONIC_PROGRAMS may name come without pg_trgm.
SETUP_SQL = """\
CREATE EXTENSION vector
DO $$ BEGIN IF EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_trgm') THEN \
CREATE EXTENSION pg_trgm; END IF; END $$
CREATE ROLE symfonic LOGIN CREATEDB
CREATE DATABASE symfonic OWNER symfonic
"""


class Postgres(Server):
    name = "postgres"
    programs = ("postgres",)
    stop_signal = signal.SIGINT  # The fast shutdown, which does not wait for clients.

    def url(self) -> str:
        return f"postgres://symfonic@:{PORT}/{self.socket_folder()}/symfonic"

    def connect(self) -> psycopg.Connection[Any]:
        host = str(self.socket_folder())
        return psycopg.connect(host=host, port=PORT, user="symfonic", dbname="symfonic")

    def is_ready(self) -> bool:
        address = make_conninfo(
            host=str(self.socket_folder()), port=PORT, user="symfonic", connect_timeout=5
        )
        return pq.PGconn.ping(address.encode()) == pq.Ping.OK

    def prepare(self) -> None:
        if not self.folder.exists():
            self._create()
        # Postgres would trust the process ids in these, which may since have been reused.
        for stale in ("postmaster.pid", f".s.PGSQL.{PORT}.lock"):
            (self.folder / stale).unlink(missing_ok=True)

    def spawn(self, *, log: IO[str], lock: int) -> subprocess.Popen[bytes]:
        options = [f"--{name}={value}" for name, value in SETTINGS.items()]
        return start_program(["postgres", *options], self.folder, stdout=log, pass_fds=[lock])

    def _create(self) -> None:
        """Build the data folder under another name, so that a half-made one is never opened."""
        find_program("initdb")  # Any download reports its progress first.
        print(f"Creating the database in {self.folder}...", file=sys.stderr)
        for abandoned in self.folder.parent.glob("postgres.draft-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft = Path(tempfile.mkdtemp(prefix="postgres.draft-", dir=self.folder.parent))
        if is_root():
            nobody = pwd.getpwnam("nobody")
            os.chown(draft, nobody.pw_uid, nobody.pw_gid)
        # Trust is safe: the only socket is in a folder that is closed to other users.
        options = ["--username=postgres", "--auth=trust", "--locale=C.UTF-8", "--encoding=UTF8"]
        _run(["initdb", *options], draft)
        _run(["postgres", "--single", "--exit_on_error=on", "template1"], draft, script=SETUP_SQL)
        draft.rename(self.folder)


def _run(command: list[str], folder: Path, *, script: str = "") -> None:
    with start_program(command, folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            output, _ = process.communicate(script.encode())
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        cause = extract_error(output.decode(errors="replace"))
        raise ServiceError(f"Could not create the database: {cause}")


def start_program(command: list[str], folder: Path, **streams: Any) -> subprocess.Popen[bytes]:
    """Run one of Postgres's programs on a data folder: as `nobody` for root, whom it refuses."""
    program = find_program(command[0])
    data, account = str(folder), dict[str, Any]()
    if is_root():
        nobody = pwd.getpwnam("nobody")
        account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        # The child enters its folder before it gives up root. By this name it then reaches the
        # folder without passing through the parents, which stay closed to it.
        data = "/proc/self/cwd"
    try:
        return subprocess.Popen(
            [program, *command[1:]],
            cwd=folder,
            env={"PGDATA": data, "PATH": os.defpath, "LC_ALL": "C"},
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **{"stdin": subprocess.DEVNULL, **streams, **account},
        )
    except PermissionError as error:
        user = "The user nobody, who runs Postgres for root," if account else "This user"
        raise ServiceError(
            f"{user} may not run {program}. "
            "Point SYMFONIC_CACHE or SYMFONIC_PROGRAMS at a folder that every user can enter."
        ) from error
