import io
import json
from contextlib import suppress

import pytest
from django.core.management import CommandError, call_command

from agents.gateway.provider import shared_provider
from agents.providers.prices import parse_prices
from tests.admin.conftest import operator
from tests.support.model_server import ModelServer
from tests.support.stack import PRICES

__all__ = ["operator"]


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="probe")


@pytest.fixture
def server(settings, monkeypatch, database):
    """It is the server's own model, in this process. No worker is woken."""
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "the-operators-key")
        monkeypatch.setattr("tenants.jobs.wake", lambda queue: None)
        settings.SYMFONIC_MODEL = "compatible:loopback"
        settings.SYMFONIC_PRICES = parse_prices(json.dumps(PRICES))
        shared_provider.cache_clear()
        yield server
        shared_provider.cache_clear()


@pytest.fixture
def evaluate(tenant, tmp_path):
    """Runs the command on a suite's text. Gives its JSON, with the `error` that it exits with."""

    def run(text, *arguments):
        (path := tmp_path / "mine.toml").write_text(text)
        out, error = io.StringIO(), None
        try:
            call_command("evaluate", path, "--json", *arguments, tenant=tenant.slug, stdout=out)
        except CommandError as raised:
            error = str(raised)
        with suppress(json.JSONDecodeError):
            return json.loads(out.getvalue()) | {"error": error}
        return {"error": error}

    return run
