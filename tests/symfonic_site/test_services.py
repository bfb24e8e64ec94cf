import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from symfonic_site.home import secret
from symfonic_site.services import embedded
from symfonic_site.services.postgres import Postgres
from symfonic_site.services.programs import find_program
from tests.symfonic_site.installation import living, wait_until

pytestmark = pytest.mark.system

HOLD = """
import sys
from symfonic_site.services.embedded import running_services
with running_services():
    print("up", flush=True)
    sys.stdin.read()
"""
BOTH = {"postgres", "valkey"}


def hold_services(installation, **env):
    return installation.python("-c", HOLD, **env).wait_for("up")


def query(sql):
    host = str(Postgres().socket_folder())
    with psycopg.connect(host=host, port=5432, user="symfonic", autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchone() if cursor.description else None


def test_the_last_command_out_stops_the_servers(installation):
    first, second = hold_services(installation), hold_services(installation)
    servers = first.descendants()

    first.finish()
    assert installation.running_servers() == BOTH

    second.finish()
    assert servers
    assert not living(servers)


@pytest.mark.usefixtures("own_home")
def test_the_role_cannot_bypass_row_security_and_nothing_listens_on_tcp(installation):
    hold_services(installation)

    role = "SELECT rolsuper, rolbypassrls, rolcreatedb FROM pg_roles WHERE rolname = user"
    assert query(role) == (False, False, True)
    assert query("SELECT '[3,4]'::vector <-> '[0,0]', lower('É')") == (5, "é")
    assert query("SHOW listen_addresses") == ("",)
    assert not installation.server("valkey").net_connections("inet")


@pytest.mark.usefixtures("own_home")
def test_data_survives_killed_servers_and_stale_ids_harm_nobody(installation):
    command = hold_services(installation)
    query("CREATE TABLE kept AS SELECT 7")
    servers = [installation.server(name) for name in BOTH]
    for process in (command.process, *servers):
        process.kill()
    wait_until(lambda: not living(servers))
    bystander = installation.python("-c", "import sys; sys.stdin.read()")
    for name in ("postgres.pid", "valkey.pid", "postgres/postmaster.pid"):
        (installation.home / name).write_text(str(bystander.process.pid))

    command = hold_services(installation)

    assert query("SELECT * FROM kept") == (7,)
    command.finish()
    bystander.finish()


@pytest.mark.usefixtures("own_home")
@pytest.mark.parametrize(
    ("role", "cause"), [("postgres", "is a superuser"), ("symfonic", "Run `migrate` first")]
)
def test_an_outside_database_needs_an_ordinary_role_and_its_tables(installation, role, cause):
    hold_services(installation)
    url = embedded.database_url().replace("//symfonic@", f"//{role}@")

    command = installation.manage("create_tenant", "shop", DATABASE_URL=url).finish(status=1)

    assert cause in command.stderr


def test_ready_programs_are_used_with_no_download(installation, tmp_path):
    programs = find_program("postgres"), find_program("valkey-server", "redis-server")
    folders = os.pathsep.join(str(Path(program).parent) for program in programs)
    cache = tmp_path / "cache"

    hold_services(installation, SYMFONIC_PROGRAMS=folders, SYMFONIC_CACHE=str(cache))

    assert installation.running_servers() == BOTH
    assert not list(cache.glob("*"))


@pytest.mark.usefixtures("own_home")
def test_addresses_are_known_without_starting_anything(installation):
    assert embedded.database_url().startswith("postgres://symfonic@")
    assert embedded.redis_url().startswith("unix:///")
    assert not list(installation.home.iterdir())


@pytest.mark.usefixtures("own_home")
def test_a_secret_is_private_and_the_same_for_all_who_race_to_make_it(installation):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(secret, ["key"] * 8))) == 1

    assert secret("key") != secret("other")
    assert stat.S_IMODE((installation.home / "secrets" / "key").stat().st_mode) == 0o600
