import os

import pytest

from agents.providers.endpoints import SERVICES
from tests.agents.providers.wire import PROVIDERS, Shop, connect
from tests.support.model_server import ModelServer


@pytest.fixture
def server(monkeypatch):
    """A model server, with none of the developer's own keys or addresses in the environment."""
    prefixes = tuple(f"{service.prefix}_" for service in SERVICES.values())
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)
    with ModelServer() as server:
        yield server


@pytest.fixture(params=PROVIDERS)
def kind(request):
    return request.param


@pytest.fixture
def provider(kind, server):
    return connect(kind, server.url)


@pytest.fixture
def shop():
    return Shop()
