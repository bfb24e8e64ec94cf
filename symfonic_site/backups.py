"""Backs up and restores the embedded database, with the secrets that its encrypted data needs.

A backup is a zip file of `manifest.json` and a `pg_dump` archive.
"""

import os
import re
import shutil
import subprocess
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, Annotated, Literal

from django.conf import settings
from django.db.migrations.loader import MigrationLoader
from pydantic import BaseModel, StringConstraints

from symfonic_site.home import home, secret
from symfonic_site.services.embedded import database_is_embedded, running_services, stopped_services
from symfonic_site.services.errors import ServiceError, extract_error
from symfonic_site.services.postgres import PORT, Postgres
from symfonic_site.services.programs import find_program
from tenants.errors import Conflict, Invalid
from tenants.private_files import create_private_file

MANIFEST, DUMP = "manifest.json", "database.dump"
MAX_MANIFEST_BYTES = 1024 * 1024
SECRET_NAME = r"^[a-z_]{1,50}$"


class Manifest(BaseModel):
    format: Literal["symfonic-backup-1"]
    version: str
    created_at: datetime
    secrets: dict[Annotated[str, StringConstraints(pattern=SECRET_NAME)], str]


@dataclass(frozen=True)
class RestoreResult:
    created_at: datetime
    kept_in: Path
    key_differs: bool  # From SECRET_KEY in the environment, which outranks the restored one.


def back_up(path: Path) -> Manifest:
    """One consistent snapshot, also while the server runs. It applies no migration."""
    _require_embedded("pg_dump")
    server = Postgres()
    if not server.folder.exists():
        raise Invalid(f"There is no database in {home()}. Is SYMFONIC_HOME right?")
    names = [file.name for file in (home() / "secrets").glob("*")]
    secrets = {name: secret(name) for name in names if re.fullmatch(SECRET_NAME, name)}
    manifest = Manifest(
        format="symfonic-backup-1",
        version=version("symfonic-site"),
        created_at=datetime.now(UTC),
        secrets={**secrets, "secret_key": settings.SECRET_KEY},
    )
    with (
        create_private_file(path) as file,
        running_services(),
        zipfile.ZipFile(file, "w") as archive,
    ):
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        # As the superuser, since row-level security hides every tenant's rows from the owner.
        dumping = _run_client("pg_dump", server, "--username=postgres", "--format=custom")
        with archive.open(DUMP, "w", force_zip64=True) as dump, dumping as process:
            assert process.stdout
            shutil.copyfileobj(process.stdout, dump)
    return manifest


def restore(path: Path, *, replace: bool) -> RestoreResult:
    """Restore into a staging database, and swap it in only once it is complete."""
    _require_embedded("pg_restore")
    with _open_backup(path) as (manifest, dump), stopped_services():
        if Postgres().folder.exists() and not replace:
            raise Conflict(
                f"{home()} has a database already. Set SYMFONIC_HOME to a new folder, or give "
                "--replace, which keeps the present data in a folder beside the restored."
            )
        with _staging_database() as staging:
            _load_dump(dump, staging)
            staging.stop()
            kept_in = _swap_in(staging, manifest.secrets)
    given = os.environ.get("SECRET_KEY")
    differs = bool(given) and given != manifest.secrets.get("secret_key")
    return RestoreResult(manifest.created_at, kept_in, differs)


def _require_embedded(program: str) -> None:
    if not database_is_embedded():
        raise Invalid(
            f"This is for the embedded database, and DATABASE_URL names another. Use {program}."
        )


@contextmanager
def _open_backup(path: Path) -> Iterator[tuple[Manifest, IO[bytes]]]:
    """The manifest and a copy of the dump. Reading a member to its end checks its checksum."""
    with tempfile.TemporaryFile(dir=home()) as dump:
        try:
            with zipfile.ZipFile(path) as archive, archive.open(MANIFEST) as text:
                manifest = Manifest.model_validate_json(text.read(MAX_MANIFEST_BYTES))
                with archive.open(DUMP) as stored:
                    shutil.copyfileobj(stored, dump)
        except OSError as error:
            raise Invalid(f"{path} cannot be read: {error.strerror}.") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError):
            raise Invalid(
                f"{path} is damaged, or was not made by `backup`. Nothing was changed."
            ) from None
        dump.seek(0)
        yield manifest, dump


class _StagingPostgres(Postgres):
    name = "restoring"

    def stop(self) -> None:
        self.ask_to_stop()
        self.wait_until_stopped()

    def discard(self) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)
        for suffix in (".lock", ".log", ".previous.log"):
            self.folder.with_suffix(suffix).unlink(missing_ok=True)


@contextmanager
def _staging_database() -> Iterator[_StagingPostgres]:
    staging = _StagingPostgres()
    staging.discard()  # A killed restore may have left one.
    try:
        staging.start()
        yield staging
    finally:
        staging.discard()


def _load_dump(dump: IO[bytes], staging: _StagingPostgres) -> None:
    # As the ordinary role, so that a file's SQL can do no more than the application can.
    options = ["--username=symfonic", "--no-owner", "--no-acl", "--no-comments"]
    with _run_client("pg_restore", staging, *options, "--single-transaction", stdin=dump):
        pass
    with staging.connect() as database:
        if not database.execute("SELECT 1 WHERE to_regclass('django_migrations') > 0").fetchone():
            return  # It was backed up before its first migration.
        applied = database.execute("SELECT app, name FROM django_migrations").fetchall()
    known = MigrationLoader(None)
    replaced = {key for migration in known.disk_migrations.values() for key in migration.replaces}
    for app, name in sorted(set(applied) - known.disk_migrations.keys() - replaced):
        if app in known.migrated_apps:
            raise Invalid(
                f"This backup is from a later version, with the migration {app}.{name}. "
                "Upgrade first. Nothing was changed."
            )


def _swap_in(staging: _StagingPostgres, secrets: dict[str, str]) -> Path:
    """It only renames, so an interruption leaves the earlier data intact."""
    restored = Path(tempfile.mkdtemp(prefix="secrets.draft-", dir=home()))
    for name, value in secrets.items():
        with create_private_file(restored / name) as file:
            file.write(f"{value}\n".encode())
    prefix = f"before-restore-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-"
    kept = Path(tempfile.mkdtemp(prefix=prefix, dir=home()))
    for present in (Postgres().folder, home() / "secrets"):
        if present.exists():
            present.rename(kept / present.name)
    restored.rename(home() / "secrets")
    staging.folder.rename(Postgres().folder)
    return kept


@contextmanager
def _run_client(
    program: str, server: Postgres, *options: str, stdin: IO[bytes] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    address = [f"--host={server.socket_folder()}", f"--port={PORT}", "--dbname=symfonic"]
    with tempfile.TemporaryFile("w+", errors="replace") as stderr:
        with subprocess.Popen(
            [find_program(program), *address, *options],
            env={"LC_ALL": "C"},  # Without the user's own PG variables.
            stdin=stdin or subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
        ) as process:
            yield process
        if process.returncode:
            stderr.seek(0)
            raise ServiceError(f"{extract_error(stderr.read())}. Nothing was changed.")
