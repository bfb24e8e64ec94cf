"""The package as a user installs it: in a new environment, outside the checkout."""

import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing
from importlib.metadata import distributions
from pathlib import Path

import pytest
from playwright.sync_api import expect
from uv import find_uv_bin

from tests.browser.chat import Chat
from tests.browser.test_demo_journey import best_of_last_week, shop_in
from tests.support.apart import free_port
from tests.symfonic_site.installation import Installation

pytestmark = pytest.mark.system

ROOT = Path(__file__).parents[2]
PACKAGES = ["agents", "memory", "store_copilot", "symfonic_site", "tenants"]
ASSETS = ["static", "templates"]


def uv(*arguments, cwd):
    done = subprocess.run([find_uv_bin(), *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from no more than the Dockerfile is given."""
    folder = tmp_path_factory.mktemp("source")
    allowed = re.findall("^!(.+)", (ROOT / "deploy/Dockerfile.dockerignore").read_text(), re.M)
    for name in allowed:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.pyc"))
        else:
            shutil.copy(ROOT / name, folder)
    uv("build", "--wheel", "--python", sys.executable, cwd=folder)
    [built] = folder.glob("dist/*.whl")
    return built


def missing_from(carried, lister, *options):
    """The product's files, as this git command lists them, that a package lacks."""
    command = ["git", lister, "-z", *options, *PACKAGES, *ASSETS]
    tracked = subprocess.check_output(command, cwd=ROOT, text=True).strip("\0").split("\0")
    assert len(tracked) > 500
    return sorted(set(tracked) - {name.removeprefix("symfonic_site/_assets/") for name in carried})


def test_the_wheel_carries_every_file_of_the_product(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert missing_from(archive.namelist(), "ls-files") == []


def test_the_git_url_installs_the_last_commit_whole_and_as_the_wheel_does(wheel, tmp_path):
    options = ["--python", sys.executable, "--no-deps", "--target", tmp_path]
    uv("pip", "install", *options, f"git+{ROOT.as_uri()}", cwd=tmp_path)
    carried = [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")]
    assert missing_from(carried, "ls-tree", "-r", "--name-only", "HEAD") == []
    [from_git] = distributions(path=[str(tmp_path)])
    [from_wheel] = distributions(path=[str(wheel)])
    assert from_git.requires == from_wheel.requires
    assert from_git.read_text("entry_points.txt") == from_wheel.read_text("entry_points.txt")
    assert (tmp_path / "bin" / "symfonic").exists()


@pytest.fixture
def installed(wheel, tmp_path):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv, cwd=tmp_path)
    uv("pip", "install", "--python", venv, "-c", ROOT / "constraints.txt", wheel, cwd=tmp_path)
    with closing(Installation(tmp_path, venv)) as installation:
        yield installation
    shutil.rmtree(venv)


def test_the_installed_package_serves_the_demo_with_all_its_pages(installed, page):
    port, failures = free_port(), []
    serve = installed.manage("serve", "--demo", "--port", port).wait_for("Password:")
    assert str(ROOT) not in serve.child("daphne").environ()["PYTHONPATH"]
    chat = Chat(page, f"http://127.0.0.1:{port}")
    page.on("response", lambda reply: reply.status >= 400 and failures.append(reply.url))
    page.goto(chat.url)
    for label in ("Username", "Password"):
        page.get_by_label(label).fill(re.search(rf"{label}: (\S+)", serve.stdout)[1])
    chat.button("Sign in").click()

    table = chat.ask("what sold best last week?").locator("table")
    rows = [row.locator("td").all_inner_texts() for row in table.locator("tbody tr").all()]
    sold = [[name, units, money] for _, name, _, units, money in rows]
    assert sold == best_of_last_week(shop_in(installed))

    for path in ("insights", "products", "memory", "imports", "inbox", "usage", "admin/"):
        page.goto(f"{chat.url}/{path}")
        assert page.url.startswith(f"{chat.url}/{path}")
        assert "login" not in page.url
        assert page.evaluate("document.styleSheets[0].cssRules.length")
    page.goto(f"{chat.url}/api/docs")
    expect(page.locator('[data-path$="/chat"]').first).to_be_visible()
    assert failures == []

    page.close()
    serve.process.terminate()
    assert "Traceback" not in serve.finish().stderr
