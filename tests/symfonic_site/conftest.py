from contextlib import closing

import pytest

from tests.symfonic_site.installation import Installation


@pytest.fixture
def installation(tmp_path):
    with closing(Installation(tmp_path)) as installation:
        yield installation


@pytest.fixture
def own_home(installation, monkeypatch):
    """This process works in the installation's home too, with embedded servers."""
    monkeypatch.setenv("SYMFONIC_HOME", str(installation.home))
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.delenv("REDIS_URL", raising=False)
