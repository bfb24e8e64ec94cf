import subprocess
import sys
from io import StringIO

import pytest
from django.core.management import CommandError, call_command


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((bad, "cannot name a domain") for bad in ("help-desk", "Desk", "9a", "../a", "class")),
        *((bad, "cannot name a domain") for bad in ("", "café", "a_", "a" * 51)),
        ("store", "There is a domain named store"),
        *((taken, "An app or a module") for taken in ("memory", "json", "admin", "tests")),
    ],
)
def test_a_bad_or_taken_name_is_refused_and_nothing_is_written(tmp_path, name, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("startdomain", name)

    assert list(tmp_path.iterdir()) == []


def test_what_is_written_is_tidy_and_is_never_overwritten(tmp_path):
    call_command("startdomain", "help_desk", stdout=StringIO())
    lint = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--no-cache",
        "--select=E,F",
        "--line-length=100",
    ]
    assert subprocess.run([*lint, "help_desk"]).returncode == 0
    tools = tmp_path / "help_desk" / "help_desk" / "tools.py"
    tools.write_text("mine")

    with pytest.raises(CommandError, match="exists already"):
        call_command("startdomain", "help_desk")

    assert tools.read_text() == "mine"
