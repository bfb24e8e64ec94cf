import json
import socket
import stat

import pytest


def the_error(command):
    command.finish(status=1)
    assert command.stdout == ""
    (line,) = command.stderr.splitlines()
    return line


@pytest.mark.system
def test_two_first_commands_share_an_odd_home_and_print_only_json(installation, tmp_path):
    closed = tmp_path / "closed"
    closed.mkdir(mode=0o700)
    installation.home = closed / "Zoë's shop, 100% #1" / ("long" * 30)

    commands = {slug: installation.manage("create_tenant", slug, "--json") for slug in ("aa", "bb")}

    for slug, command in commands.items():
        assert json.loads(command.finish().stdout)["tenant"] == slug
    assert sum("Creating the database" in command.stderr for command in commands.values()) == 1
    assert not installation.running_servers()
    assert stat.S_IMODE(closed.stat().st_mode) == 0o700


def test_a_busy_port_is_named_before_anything_starts(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = the_error(installation.manage("serve", "--port", port))

    assert f"Cannot listen on port {port}: Address already in use" in error
    assert not (installation.home / "postgres").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serv"], "Did you mean serve?"),
        (["serve", "--port", "70000"], "from 1 to 65535"),
        (["create_tenant", "shop", "--colour"], "unrecognized arguments: --colour"),
    ],
)
def test_a_mistyped_command_gets_one_line_and_starts_nothing(installation, arguments, cause):
    assert cause in the_error(installation.manage(*arguments))
    assert not (installation.home / "postgres").exists()


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("SYMFONIC_HOME", "{folder}/file/home"),
        ("SYMFONIC_PROGRAMS", "{folder}"),
        ("DATABASE_URL", "postgres://shop@/{folder}/shop"),
        ("DATABASE_URL", "sqlite:///{folder}/shop.db"),
        ("REDIS_URL", "{folder}/broker.sock"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(installation, tmp_path, variable, value):
    (tmp_path / "file").touch()
    setting = {variable: value.format(folder=tmp_path)}

    assert variable in the_error(installation.manage("create_tenant", "shop", "--json", **setting))
