import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
from anthropic.types import Model
from openai.types import ChatModel

from agents import Agent, UsageEvent
from agents.providers.factory import default_model, provider_for
from agents.providers.prices import cost_of
from tests.support.model_server import Reply

PREFIXES = ("ANTHROPIC", "OPENAI", "OLLAMA", "DEEPSEEK", "GEMINI", "MOONSHOT")


@pytest.mark.parametrize(
    ("environ", "model"),
    [
        ({}, "offline"),
        ({"SYMFONIC_MODEL": "", "ANTHROPIC_API_KEY": " "}, "offline"),
        ({"SYMFONIC_MODEL": "Offline", "ANTHROPIC_API_KEY": "k"}, "offline"),
        ({"SYMFONIC_MODEL": " Ollama: qwen3:8B\r"}, "ollama:qwen3:8B"),
        (
            {"SYMFONIC_MODEL": "openai:x", "ANTHROPIC_API_KEY": "k", "OPENAI_API_KEY": "k\n"},
            "openai:x",
        ),
    ],
)
def test_the_environment_chooses_the_model(environ, model):
    assert default_model(environ) == model


@pytest.mark.parametrize(
    ("keys", "kind", "names"),
    [
        (["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], "anthropic", get_args(get_args(Model)[0])),
        (["OPENAI_API_KEY"], "openai", get_args(ChatModel)),
    ],
)
def test_a_key_alone_picks_a_model_that_the_sdk_names_and_that_has_a_price(keys, kind, names):
    chosen, name = default_model(dict.fromkeys(keys, "k")).split(":")
    assert chosen == kind
    assert name in names
    assert cost_of(kind, name, UsageEvent(input_tokens=1), {}) > 0


@pytest.mark.parametrize(
    ("model", "environ", "cause"),
    [
        ("gpt-6-sol", {}, "Set OPENAI_API_KEY"),
        ("mystery-6", {}, "cannot be 'mystery-6'"),
        ("claude:sonnet", {}, "cannot be"),
        ("anthropic:", {"ANTHROPIC_API_KEY": "k"}, "cannot be"),
        ("anthropic:m", {"OPENAI_API_KEY": "k"}, "Set ANTHROPIC_API_KEY"),
        ("kimi:m", {"OPENAI_API_KEY": "k"}, "Set MOONSHOT_API_KEY"),
        ("compatible:m", {}, "Set OPENAI_BASE_URL"),
        ("compatible:m", {"OPENAI_BASE_URL": "localhost:8080"}, "OPENAI_BASE_URL must be"),
        ("ollama:m", {"OLLAMA_BASE_URL": "http://localhost:port"}, "OLLAMA_BASE_URL must be"),
        ("openai:m", {"OPENAI_API_KEY": "“secret”"}, "OPENAI_API_KEY has a"),
    ],
)
def test_a_model_that_could_not_be_called_is_refused_with_the_forms(model, environ, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        default_model(environ | {"SYMFONIC_MODEL": model})
    assert "anthropic:NAME, openai:NAME, compatible:NAME" in str(caught.value)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("kind", "prefix", "name"),
    [
        ("anthropic", "ANTHROPIC", "anthropic"),
        ("openai", "OPENAI", "openai"),
        ("compatible", "OPENAI", "compatible"),
        ("ollama", "OLLAMA", "ollama"),
        ("deepseek", "DEEPSEEK", "deepseek"),
        ("gemini", "GEMINI", "google"),
        ("kimi", "MOONSHOT", "moonshotai"),
    ],
)
def test_each_form_sends_its_own_key_and_no_other(server, monkeypatch, kind, prefix, name):
    for each in PREFIXES:
        monkeypatch.setenv(f"{each}_API_KEY", f"{each}-secret")
        monkeypatch.setenv(f"{each}_BASE_URL", f"{server.url}/{each}")
    monkeypatch.setenv("OPENAI_ORG_ID", "OPENAI-secret")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Gateway: OPENAI-secret\nauthorization: Bearer OPENAI-secret"
    )
    server.script(Reply(text="Hi"))
    provider = provider_for(f"{kind}:a/b:c", embed=None)
    assert (provider.name, provider.model) == (name, "a/b:c")
    assert Agent(provider).run("Hello").text == "Hi"
    assert [each for each in PREFIXES if f"{each}-secret" in str(server.headers)] == [prefix]


@pytest.mark.parametrize(("kind", "prefix"), [("ollama", "OLLAMA"), ("compatible", "OPENAI")])
def test_a_local_server_needs_no_key(server, kind, prefix):
    server.script(Reply(text="Hi"))
    provider = provider_for(f"{kind}:m", embed=None, environ={f"{prefix}_BASE_URL": server.url})
    assert Agent(provider).run("Hello").text == "Hi"


def test_what_settings_call_loads_nothing_slow():
    code = """
import sys
from agents.providers.factory import default_model
from agents.providers.prices import parse_prices
default_model({"ANTHROPIC_API_KEY": "k"}), parse_prices("{}")
print(*{"anthropic", "openai", "genai_prices", "numpy", "django"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_offline_needs_nothing_from_the_environment():
    provider = provider_for("offline", embed=lambda texts: np.ones((len(texts), 4)), environ={})
    assert cost_of(provider.name, provider.model, UsageEvent(input_tokens=9), {}) == 0
