import pytest

from agents.capabilities.mcp.connection import Connection
from agents.capabilities.mcp.servers import Server
from tests.agents.mcp.running import Place


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="probe")


@pytest.fixture
def place(tmp_path):
    yield (made := Place(tmp_path / "notes"))
    made.stop_http()


@pytest.fixture(params=["stdio", "http"])
def entry(request, place):
    return getattr(place, request.param)()


@pytest.fixture
def connect():
    opened = []

    def to(entry, *, record=None, rest=30, **fields):
        opened.append(Connection(Server(name="notes", **entry | fields), record=record, rest=rest))
        return opened[-1]

    yield to
    for connection in opened:
        connection.close()
