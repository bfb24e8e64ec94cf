import json

import pytest

from agents.providers.prices import parse_prices
from tests.support.model_server import ModelServer


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="probe")


@pytest.fixture
def priced(settings):
    """A token of input costs $2 a million, or $2.50 if cached anew, and one of output $10."""
    price = {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}
    settings.SYMFONIC_PRICES = parse_prices(json.dumps({"scripted": price, "narrow": price}))


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running
