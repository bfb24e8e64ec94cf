"""The manual, held to the code."""

import os
import re
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from django.core.management import get_commands
from drf_spectacular.generators import SchemaGenerator

from agents.providers.endpoints import SERVICES
from agents.providers.routing import ROLES
from agents.providers.sampling import RULES

ROOT = Path(__file__).parent.parent
APPS = ("agents", "memory", "store_copilot", "symfonic_site", "tenants")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXT = {page.stem: page.read_text() for page in PAGES}
SOURCE = {file: file.read_text() for app in APPS for file in (ROOT / app).rglob("*.py")}
EXAMPLES = re.findall(r"```python\n(.*?)```", TEXT["python"], re.DOTALL)


def quoted(text):
    return re.findall(r"`([^`\n]+)`", text)


def rows(text):
    lines = (line for line in text.splitlines() if line.startswith("| `"))
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]


def run_without_django(program, folder):
    """In a fresh interpreter that knows of no settings, as a reader would run it."""
    environment = {name: os.environ[name] for name in os.environ if "DJANGO" not in name}
    environment["PYTHONPATH"] = str(ROOT)
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_runs_without_django_and_its_assertions_hold(example, tmp_path):
    assert "assert " in example
    run_without_django(example, tmp_path)


def test_only_the_modules_for_domains_need_django(tmp_path):
    modules = [
        name
        for row in rows(TEXT["python"].partition("\n## ")[0])
        if "domain" not in row[1]  # Such as "Capabilities for a domain".
        for name in quoted(row[0])
    ]
    assert len(modules) > 15
    run_without_django(f"import {', '.join(modules)}", tmp_path)


def test_a_governed_agent_keeps_credentials_from_its_model_without_django(tmp_path):
    program = """
from agents import Agent, tool
from agents.capabilities.governance import governed
from agents.providers.scripted import ScriptedProvider, call

@tool(effect="read")
def account() -> dict:
    "The account."
    return {"name": "shop", "password": "hunter2hunter2"}

result = Agent(ScriptedProvider(call("account"), "Done."), [account], governed()).run("Look")
assert "shop" in result.tool_calls[0].result and "hunter2" not in result.tool_calls[0].result
"""
    run_without_django(program, tmp_path)


def test_the_modules_with_public_names_are_those_listed_and_each_name_is_documented():
    opening = TEXT["python"].partition("\n## ")[0]
    listed = {name for row in rows(opening) for name in quoted(row[0])}
    public = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for file, text in SOURCE.items()
        # Django needs these two packages to gather their modules.
        if "\n__all__ = " in text and file.parent.name not in ("models", "admin")
    }
    assert public == listed

    words = set(re.findall(r"\w+", " ".join([*quoted(TEXT["python"]), *EXAMPLES])))
    assert {name for module in public for name in import_module(module).__all__} - words == set()


def load_settings():
    return runpy.run_path(str(ROOT / "symfonic_site" / "settings.py"))


def test_the_variables_that_are_documented_are_those_that_are_read(monkeypatch):
    read, look_up = set(), type(os.environ).__getitem__
    # Some are read only once another is set.
    monkeypatch.setenv("SYMFONIC_ENV", "production")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://localhost:4318")
    with monkeypatch.context() as watching:
        watching.setattr(type(os.environ), "__getitem__", lambda *a: read.add(a[1]) or look_up(*a))
        load_settings()
    ours = {name for name in read if not name.startswith(("XDG_", "HOME"))}
    for_a_role = {
        f"SYMFONIC_{role}_{setting}".upper() for role in (*ROLES, "fallback") for setting in RULES
    }
    read_later = {
        *(f"{x.prefix}_{part}" for x in SERVICES.values() for part in ("API_KEY", "BASE_URL")),
        *re.findall(r'environ\w*\.get\("(SYMFONIC_\w+|DJANGO_\w+)"', "".join(SOURCE.values())),
    }
    documented = {
        name
        for row in rows(TEXT["configuration"])
        for name in quoted(row[0] if len(row) == 3 else " ".join(row[2:]))
        if re.fullmatch(r"[A-Z_]+", name)
    }

    assert documented == (ours - for_a_role) | read_later


def test_each_documented_default_gives_the_settings_that_no_value_gives(monkeypatch):
    defaults = {
        name: row[1].strip("`")
        for row in rows(TEXT["configuration"])
        if len(row) == 3 and re.fullmatch(r"`[^`]+`", row[1])
        for name in quoted(row[0])
    }

    def settings():
        return {name: value for name, value in load_settings().items() if name.isupper()}

    for name in defaults:
        monkeypatch.delenv(name, raising=False)
    unset = settings()
    for name, value in defaults.items():
        monkeypatch.setenv(name, value)

    assert len(defaults) > 20
    assert settings() == unset


def test_the_routes_that_are_documented_are_those_of_the_schema():
    def plain(path):
        return re.sub(r"\{\w+\}", "{}", path.removeprefix("/api/v1"))

    paths = SchemaGenerator().get_schema(public=True)["paths"]
    served = {
        (method.upper(), plain(path))
        for path, methods in paths.items()
        for method in methods
        if path.startswith("/api/v1/")
    }
    documented = set()
    for row in rows(TEXT["api"]):
        methods = []  # As in: `GET`, `POST /edges`
        for method, _, path in (each.partition(" ") for each in quoted(row[0])):
            methods.append(method)
            if path:
                documented |= {(method, plain(path)) for method in methods}
                methods = []

    assert documented == served


def test_every_command_is_in_the_operator_guide():
    listed = {each.split()[0] for row in rows(TEXT["operating"]) for each in quoted(row[0])}
    assert {name for name, app in get_commands().items() if app in APPS} - listed == set()


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    def exists(path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if not exists(*link)] == []


def test_the_readme_links_every_page_and_the_source_names_no_other():
    pages = {page.name for page in PAGES[1:]}
    named = re.compile(r"\bdocs/([\w-]+\.md)")

    assert set(named.findall(TEXT["README"])) == pages
    assert set(named.findall("".join(SOURCE.values()))) <= pages
