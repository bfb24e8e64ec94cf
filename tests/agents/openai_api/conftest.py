from contextlib import ExitStack

import httpx2
import openai
import pytest

from tests.agents.openai_api.chats import Chat


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="probe")


@pytest.fixture
def make_client(stack):
    with ExitStack() as clients:

        def make(key):
            http = httpx2.Client(trust_env=False, timeout=120)
            client = openai.OpenAI(base_url=f"{stack.url}/v1", api_key=key, http_client=http)
            return clients.enter_context(client)

        yield make


@pytest.fixture
def client(make_client, key):
    return make_client(key)


@pytest.fixture
def new_chat(client, stack):
    return lambda *messages, **options: Chat(
        client, stack.model, messages, **{"user": "u1", **options}
    )
