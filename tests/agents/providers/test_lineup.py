import logging
from uuid import uuid4

import pytest

from agents.providers.config import Choice, ModelLineup, parse_lineup
from agents.providers.factory import default_model
from agents.providers.routing import Routing
from agents.providers.sampling import SamplingParams
from agents.providers.scripted import ScriptedProvider
from tests.agents.providers.wire import ask, connect
from tests.support.model_server import Reply

KEYS = {f"{name}_API_KEY": "k" for name in ("ANTHROPIC", "OPENAI", "DEEPSEEK", "GEMINI")}
SAMPLING = {"temperature": 0, "top_p": 0.9, "top_k": 40}


@pytest.mark.parametrize(
    ("name", "prefixes", "kind"),
    [
        ("claude-haiku-4-5", "", "anthropic"),
        ("gpt-6.2-sol", "", "openai"),
        ("deepseek-chat", "", "deepseek"),
        ("qwen3:8b", "qwen=ollama", "ollama"),
        ("gpt-oss:20b", " gpt-oss = Ollama, ", "ollama"),
        ("gemini-local", "gem=deepseek,gemini-l=ollama", "ollama"),
    ],
)
def test_the_longest_prefix_gives_a_bare_name_its_provider(name, prefixes, kind):
    environ = KEYS | {"SYMFONIC_MODEL": name, "SYMFONIC_MODEL_PREFIXES": prefixes}
    assert default_model(environ) == f"{kind}:{name}"


@pytest.mark.parametrize("name", ["gpt-oss-20b", "deepseek-r1:8b", "deepseek-ai/R1"])
def test_the_name_of_a_model_that_people_host_is_never_sent_to_its_maker(name):
    with pytest.raises(ValueError, match="SYMFONIC_MODEL cannot be"):
        default_model(KEYS | {"SYMFONIC_MODEL": name})


def test_roles_a_fallback_and_settings_are_read():
    assert parse_lineup({"SYMFONIC_CRITIC_MODEL": " "}) == ModelLineup()
    environ = {
        "SYMFONIC_MAX_TOKENS": "900",
        "SYMFONIC_CRITIC_MODEL": "gpt-6.2-sol",
        "SYMFONIC_EXTRACTION_TEMPERATURE": "0",
        "SYMFONIC_FALLBACK_MODEL": "ollama:qwen3",
    }
    assert parse_lineup(KEYS | environ) == ModelLineup(
        SamplingParams(max_tokens=900),
        {
            "critic": Choice("openai:gpt-6.2-sol"),
            "extraction": Choice("", SamplingParams(temperature=0)),
        },
        Choice("ollama:qwen3"),
    )


@pytest.mark.parametrize(
    ("environ", "cause"),
    [
        ({"SYMFONIC_MAX_TOKENS": "0"}, "SYMFONIC_MAX_TOKENS must be a whole number"),
        ({"SYMFONIC_TEMPERATURE": "nan"}, "SYMFONIC_TEMPERATURE must be a number from 0 to 2"),
        ({"SYMFONIC_CRITIC_TOP_P": "1.5"}, "SYMFONIC_CRITIC_TOP_P must be"),
        ({"SYMFONIC_TOP_K": "2.5"}, "SYMFONIC_TOP_K must be a whole number"),
        ({"SYMFONIC_ACTION_MODEL": "kimi-k3"}, "SYMFONIC_ACTION_MODEL is .* Set MOONSHOT_API_KEY"),
        ({"SYMFONIC_FALLBACK_MODEL": "offline"}, "must be a language model"),
        ({"SYMFONIC_FALLBACK_TOP_K": "3"}, "SYMFONIC_FALLBACK_TOP_K needs SYMFONIC_FALLBACK_MODEL"),
        ({"SYMFONIC_MODEL": "offline", "SYMFONIC_CRITIC_MODEL": "gpt-6"}, "in SYMFONIC_MODEL too"),
        ({"SYMFONIC_CRITIC_MODEL": "q", "SYMFONIC_MODEL_PREFIXES": "q=home"}, "hold 'q=home'"),
    ],
)
def test_a_bad_setting_is_refused_by_name(environ, cause):
    with pytest.raises(ValueError, match=cause):
        parse_lineup(KEYS | environ)


def test_an_unknown_role_is_refused():
    with pytest.raises(ValueError, match="There is no role poet"):
        Routing(ScriptedProvider(), poet=ScriptedProvider())


@pytest.mark.parametrize(
    ("kind", "family", "options", "taken"),
    [
        ("anthropic", "claude", {}, []),
        ("openai", "gpt-6", {}, []),
        ("openai", "gpt-6", {"effort": "none"}, ["temperature", "top_p"]),
        ("compatible", "qwen", {}, ["temperature", "top_p", "top_k"]),
        ("compatible", "deepseek", {"preset": "deepseek"}, ["temperature", "top_p"]),
    ],
)
def test_a_setting_is_sent_or_warned_of_once(server, caplog, kind, family, options, taken):
    model = f"{family}-{uuid4().hex}"
    server.responder = lambda body: Reply("Hello.")
    with caplog.at_level(logging.WARNING, "agents.providers.sampling"):
        for _ in range(2):
            provider = connect(kind, server.url, model, max_tokens=77, **options, **SAMPLING)
            list(provider.stream(ask()))
    body = server.requests[-1]
    assert {name: body[name] for name in SAMPLING if name in body} == {
        name: SAMPLING[name] for name in taken
    }
    assert body["max_output_tokens" if kind == "openai" else "max_tokens"] == 77
    assert [record.args[1] for record in caplog.records] == sorted(SAMPLING.keys() - taken)
