"""Makes the test database by copying a migrated one, which is kept in the cache."""

import hashlib
import inspect
import os
import re
import shutil
import time
from importlib import import_module
from pathlib import Path

import django
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test.utils import setup_databases

from symfonic_site.home import cache
from symfonic_site.services.embedded import running_services
from symfonic_site.services.locks import locked
from symfonic_site.services.postgres import Postgres
from symfonic_site.services.programs import find_program

# The data is thrown away, so none of it need survive a power cut.
NO_DURABILITY = "fsync = off\nfull_page_writes = off\n"
MAX_UNUSED_SECONDS = 2 * 24 * 3600


def migrate_test_database():
    """Create it if need be, and point Django at it."""
    setup_databases(verbosity=0, interactive=False, keepdb=True, serialized_aliases=[])


def close_connections():
    connection.close()
    connection.close_pool()


def copy_migrated_cluster():
    """Give this home its Postgres folder. The first process to need one builds it for the rest."""
    templates, folder = cache() / "test-databases", Postgres().folder
    templates.mkdir(exist_ok=True)
    template = templates / _schema_digest()
    with locked(templates.with_suffix(".lock")):
        if template.exists():
            _copy(template, folder)
        else:
            _build_cluster()
            shutil.rmtree(draft := templates / "draft", ignore_errors=True)
            _copy(folder, draft)
            draft.rename(template)
        template.touch()
        for other in templates.iterdir():
            if other.stat().st_mtime < time.time() - MAX_UNUSED_SECONDS:
                shutil.rmtree(other)


def _build_cluster():
    postgres, name = Postgres(), connection.settings_dict["NAME"]
    postgres.prepare()
    with (postgres.folder / "postgresql.auto.conf").open("a") as configuration:
        configuration.write(NO_DURABILITY)
    with running_services():
        migrate_test_database()
        close_connections()
    connection.settings_dict["NAME"] = name  # Or the next set-up would add a second prefix.


def _schema_digest():
    """Changes with Postgres, with this module, and with any migration or module that it imports."""
    names = {__name__, Postgres.__module__}
    for migration in MigrationLoader(None).disk_migrations.values():
        source = inspect.getsource(inspect.getmodule(migration))
        names |= {migration.__module__, *re.findall(r"^(?:from|import) ([\w.]+)", source, re.M)}
    program = Path(find_program("postgres"))
    digest = hashlib.sha256(f"{django.__version__} {program} {program.stat().st_mtime}".encode())
    for name in sorted(names):
        if file := getattr(import_module(name), "__file__", None):
            digest.update(name.encode() + Path(file).read_bytes())
    return digest.hexdigest()[:16]


def _copy(source, target):
    """With its owner, who is not this user when the tests run as root."""
    shutil.copytree(source, target)
    owner = source.stat()
    for path in (target, *target.rglob("*")):
        os.chown(path, owner.st_uid, owner.st_gid)
