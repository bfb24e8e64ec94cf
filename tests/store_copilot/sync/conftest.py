import psycopg
import pytest

from store_copilot.sync import connections, worker
from tenants.models import DueWork
from tests.store_copilot.sync.till import Till, running_till_server


@pytest.fixture(scope="package")
def till_server():
    with running_till_server() as server:
        yield server


@pytest.fixture
def woken(monkeypatch):
    """The syncs that were sent to the broker. A test does their work itself."""
    sent = []
    monkeypatch.setattr(connections, "send_on_commit", lambda task, scope, pk: sent.append(pk))
    return sent


@pytest.fixture
def live_till(till_server, tenant, settings):
    till = Till(till_server)
    settings.SYMFONIC_STORE_HOSTS = [till.host]
    yield till
    till.admin.close()
    DueWork.objects.filter(tenant=tenant, kind__startswith="store_sync").delete()


@pytest.fixture
def till(live_till, woken, monkeypatch):
    """Its syncs fall due under another name, or a beat that is running would take them."""
    for module in (connections, worker):
        monkeypatch.setattr(module, "DUE_KIND", "store_sync_by_hand")
    return live_till


@pytest.fixture
def no_connections(monkeypatch):
    """Call it, and from then on opening a connection to a shop's database fails the test."""

    def forbid():
        monkeypatch.setattr(psycopg, "connect", lambda *_, **__: pytest.fail("It connected."))

    return forbid
