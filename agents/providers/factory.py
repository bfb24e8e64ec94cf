"""Builds the provider for a model name. Settings import this, so SDKs load only on demand."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agents.kernel.provider import Provider
from agents.providers.endpoints import SERVICES, Endpoint
from agents.providers.sampling import SamplingParams

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

OFFLINE = "offline"
# Each is named in its SDK's types and has a known price. The first whose key is set wins.
DEFAULT_MODELS = {
    "ANTHROPIC_API_KEY": "anthropic:claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai:gpt-6.2-sol",
}
SERVICE_BY_PREFIX = {
    "claude-": "anthropic",
    **dict.fromkeys(("gpt-", "o3", "o4-"), "openai"),
    "gpt-oss": "",  # OpenAI does not serve it.
    "deepseek-": "deepseek",
    "gemini-": "gemini",
    "kimi-": "kimi",
}
_FORMS_HELP = f"The forms are {', '.join(f'{kind}:NAME' for kind in SERVICES)} and {OFFLINE}."


def default_model(environ: Mapping[str, str]) -> str:
    """The model that an environment asks for. One that could not be called is a `ValueError`."""
    keyed = (model for key, model in DEFAULT_MODELS.items() if environ.get(key, "").strip())
    model = environ.get("SYMFONIC_MODEL", "").strip() or next(keyed, OFFLINE)
    return OFFLINE if model.lower() == OFFLINE else full_name(model, environ, "SYMFONIC_MODEL")


def full_name(model: str, environ: Mapping[str, str], variable: str) -> str:
    """With its provider, which a bare name gets from its prefix."""
    kind, name, _ = _parse_model(model, environ, variable)
    return f"{kind}:{name}"


def provider_for(
    model: str,
    *,
    embed: Callable[[Sequence[str]], NDArray[np.float32]],
    folder: Path | None = None,
    environ: Mapping[str, str] = os.environ,
    tuning: SamplingParams | None = None,
    endpoint: Endpoint | None = None,
) -> Provider:
    """A new provider, which threads may share. Only the offline one uses `embed` and `folder`.

    With an `endpoint`, nothing is taken from the environment.
    """
    if model == OFFLINE:
        from agents.providers.offline import OfflineProvider

        return OfflineProvider(embed=embed, folder=folder)
    options: dict[str, Any] = {"env_headers": endpoint is None}
    if endpoint:
        kind, _, name = model.partition(":")
    else:
        kind, name, endpoint = _parse_model(model, environ)
    options |= {"api_key": endpoint.key, "base_url": endpoint.url}
    options |= tuning.given if tuning else {}
    if kind == "anthropic":
        from agents.providers.anthropic import AnthropicProvider

        return AnthropicProvider(name, **options)
    if kind == "openai":
        from agents.providers.openai import OpenAIProvider

        return OpenAIProvider(name, **options)
    from agents.providers.compatible import CompatibleProvider

    return CompatibleProvider(name, preset=kind, **options)


def _parse_model(
    model: str, environ: Mapping[str, str], variable: str = "SYMFONIC_MODEL"
) -> tuple[str, str, Endpoint]:
    kind, _, name = model.partition(":")
    kind, name = kind.strip().lower(), name.strip()
    if kind not in SERVICES:
        kind, name = _service_by_prefix(model, environ), model
    if not kind or not name:
        raise ValueError(f"{variable} cannot be {model!r}. {_FORMS_HELP}")
    try:
        return kind, name, SERVICES[kind].endpoint(environ=environ)
    except ValueError as error:
        raise ValueError(f"{variable} is {model}. {error} {_FORMS_HELP}") from None


def _service_by_prefix(name: str, environ: Mapping[str, str]) -> str:
    # "gpt-oss:20b" and "deepseek-ai/R1" are names on one's own server, not at their makers'.
    routes = {} if ":" in name or "/" in name else dict(SERVICE_BY_PREFIX)
    for route in filter(str.strip, environ.get("SYMFONIC_MODEL_PREFIXES", "").lower().split(",")):
        prefix, _, kind = (part.strip() for part in route.partition("="))
        if not prefix or kind not in SERVICES:
            raise ValueError(
                f"SYMFONIC_MODEL_PREFIXES cannot hold {route.strip()!r}. Write, for example, "
                f"qwen=ollama,llama=compatible. Providers: {', '.join(SERVICES)}."
            )
        routes[prefix] = kind
    return routes.get(max(filter(name.lower().startswith, routes), key=len, default=""), "")
