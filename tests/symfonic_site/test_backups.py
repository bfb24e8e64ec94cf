import json
import stat
import zipfile
from contextlib import closing

import pytest

from symfonic_site.backups import DUMP, MANIFEST, back_up, restore
from symfonic_site.services.embedded import running_services
from symfonic_site.services.errors import ServiceError
from symfonic_site.services.postgres import Postgres
from tenants.errors import Conflict, Invalid
from tests.symfonic_site.installation import Installation
from tests.symfonic_site.test_services import hold_services, query

PRELUDE = """
from django.core.management import call_command
from store_copilot.sync.addresses import DSN_CIPHER
from store_copilot.models import Connection
from tenants.models import Tenant
from tenants.scope import Scope, scoped
"""
FILL = f"""{PRELUDE}
call_command("create_tenant", "shop")
call_command("chat", "our milk supplier is Arla", tenant="shop")
with scoped(scope := Scope(Tenant.objects.get().pk)):
    sealed = DSN_CIPHER.encrypt(scope, "the till")
    Connection.objects.create(tenant_id=scope.tenant_id, sealed_dsn=sealed)
"""
USE = f"""{PRELUDE}
call_command("chat", "who is our milk supplier?", tenant="shop")
call_command("verify_audit", tenant="shop")
print("Unscoped:", Connection.objects.count())
with scoped(scope := Scope(Tenant.objects.get().pk)):
    print("Unsealed:", DSN_CIPHER.decrypt(scope, Connection.objects.get().sealed_dsn))
"""

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("own_home")]


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """Made while the servers are in use, under a key that came from the environment."""
    folder, key = tmp_path_factory.mktemp("original"), {"SECRET_KEY": "given " * 10}
    file = folder / "shop.zip"
    with closing(Installation(folder)) as original:
        running = hold_services(original)
        original.manage("shell", "-c", FILL, **key).finish()
        made = original.manage("backup", file, "--json", **key).finish()
        running.finish()
    assert json.loads(made.stdout)["bytes"] == file.stat().st_size
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    return file


def contents(home):
    return sorted(path.name for path in home.iterdir() if path.suffix not in (".lock", ".log"))


def keep_a_number():
    with running_services():
        query("CREATE TABLE kept AS SELECT 7")


def kept_number():
    with running_services():
        return query("SELECT * FROM kept")


def rewritten(backup, target, **members):
    with zipfile.ZipFile(backup) as old, zipfile.ZipFile(target, "w") as new:
        for name, known_as in ((MANIFEST, "manifest"), (DUMP, "dump")):
            new.writestr(name, members.get(known_as, bytes)(old.read(name)))
    return target


def test_a_new_home_remembers_unseals_and_keeps_tenants_apart(backup, installation):
    restored = installation.manage("restore", backup, "--json").finish()
    assert json.loads(restored.stdout)["home"] == str(installation.home)
    assert not installation.running_servers()

    said = installation.manage("shell", "-c", USE).finish().stdout
    for expected in ("Arla", "Unscoped: 0", "Unsealed: the till"):
        assert expected in said


def test_existing_data_is_refused_or_else_kept_whole(backup, installation, monkeypatch):
    keep_a_number()
    with pytest.raises(Conflict, match="--replace"):
        restore(backup, replace=False)
    with running_services(), pytest.raises(ServiceError, match="Stop it first"):
        restore(backup, replace=True)
    assert kept_number() == (7,)

    monkeypatch.setenv("SECRET_KEY", "another")
    restored = restore(backup, replace=True)
    assert restored.key_differs
    with running_services():
        assert query("SELECT slug FROM tenants_tenant") == ("shop",)
        query("INSERT INTO django_migrations (app, name, applied) VALUES ('agents', 'x', now())")
    back_up(later := installation.folder / "later.zip")
    with pytest.raises(Invalid, match=r"later version, with the migration agents\.x"):
        restore(later, replace=True)

    monkeypatch.setenv("SYMFONIC_HOME", str(restored.kept_in))
    assert kept_number() == (7,)


def test_a_dump_that_fails_to_load_changes_nothing(backup, installation, tmp_path):
    keep_a_number()
    cut = rewritten(backup, tmp_path / "cut.zip", dump=lambda dump: dump[:-2000])
    with pytest.raises(ServiceError, match="Nothing was changed"):
        restore(cut, replace=True)
    assert contents(installation.home) == ["postgres", "valkey"]
    assert kept_number() == (7,)


def test_a_damaged_or_foreign_file_is_refused_before_anything_is_made(
    backup, installation, tmp_path
):
    whole, middle = backup.read_bytes(), backup.stat().st_size // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    bad = {"empty": b"", "text": b"Date,Order", "cut": whole[:middle], "flipped": flipped}
    files = [tmp_path / "absent", tmp_path]
    for name, content in bad.items():
        files.append(tmp_path / name)
        files[-1].write_bytes(content)
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("notes.txt", "Hello")
    files += [
        tmp_path / "other.zip",
        rewritten(backup, tmp_path / "app.zip", manifest=lambda _: b'{"name": "An app"}'),
        rewritten(backup, tmp_path / "up.zip", manifest=lambda m: m.replace(b"secret_k", b"../k")),
    ]
    for file in files:
        with pytest.raises(Invalid, match=r"damaged|cannot be read"):
            restore(file, replace=True)
    assert contents(installation.home) == []


def test_backup_overwrites_no_file_and_makes_no_database(installation, tmp_path, monkeypatch):
    with pytest.raises(Invalid, match="no database"):
        back_up(tmp_path / "new.zip")
    assert contents(installation.home) == []

    Postgres().folder.mkdir()
    (tmp_path / "old.zip").write_text("Last week's")
    with pytest.raises(Invalid, match="exists"):
        back_up(tmp_path / "old.zip")
    assert (tmp_path / "old.zip").read_text() == "Last week's"
    with pytest.raises(ServiceError):
        back_up(tmp_path / "new.zip")

    monkeypatch.setenv("DATABASE_URL", "postgres://elsewhere")
    with pytest.raises(Invalid, match="pg_dump"):
        back_up(tmp_path / "new.zip")
    assert not (tmp_path / "new.zip").exists()
