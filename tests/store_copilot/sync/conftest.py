import psycopg
import pytest

from tenants.models import Job
from tests.store_copilot.sync.till import Till, running_till_server


@pytest.fixture(scope="package")
def till_server():
    with running_till_server() as server:
        yield server


@pytest.fixture
def till(till_server, tenant, settings):
    till = Till(till_server)
    settings.SYMFONIC_STORE_HOSTS = [till.host]
    yield till
    till.admin.close()
    Job.objects.filter(tenant=tenant, kind="store_sync").delete()


@pytest.fixture
def no_connections(monkeypatch):
    """Call it, and from then on opening a connection to a shop's database fails the test."""

    def forbid():
        monkeypatch.setattr(psycopg, "connect", lambda *_, **__: pytest.fail("It connected."))

    return forbid
