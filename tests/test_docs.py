import re
from pathlib import Path

import pytest

import agents
import agents.domains
import agents.playbooks
import symfonic_site.testing

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON_PAGE = (ROOT / "docs" / "python.md").read_text()
RUNNABLE = r"```python(?: runs)?\n(.*?)```"
# Every example on the Python page runs. On other pages, those marked `runs` do.
EXAMPLES = {
    f"{page.stem}-{place}": found[1]
    for page in PAGES
    for place, found in enumerate(re.finditer(RUNNABLE, page.read_text(), re.DOTALL))
    if page.name == "python.md" or found[0].startswith("```python runs")
}


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_an_example_runs_and_its_assertions_hold(example):
    assert "assert " in example
    exec(example, {"__name__": "example"})


def test_every_public_name_is_documented():
    names = [*agents.__all__, *agents.domains.__all__, *symfonic_site.testing.__all__]
    assert [name for name in names if not re.search(rf"\b{name}\b", PYTHON_PAGE)] == []


def test_every_public_name_of_playbooks_is_documented():
    page = (ROOT / "docs" / "playbooks.md").read_text()
    assert [name for name in agents.playbooks.__all__ if not re.search(rf"\b{name}\b", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_that_exist(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
