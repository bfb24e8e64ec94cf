"""From `SYMFONIC_MODEL` to a provider. Settings import this, so it loads an SDK only on demand."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from agents.kernel.provider import Provider
from agents.providers.endpoints import SERVICES, Endpoint

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

__all__ = ["default_model", "provider_for"]

OFFLINE = "offline"
# Each is named in its SDK's types and has a known price. The first whose key is set wins.
DEFAULTS = {
    "ANTHROPIC_API_KEY": "anthropic:claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai:gpt-6.2-sol",
}
FORMS = f"The forms are {', '.join(f'{kind}:NAME' for kind in SERVICES)} and {OFFLINE}."


def default_model(environ: Mapping[str, str]) -> str:
    """The model that an environment asks for. One that could not be called is a `ValueError`."""
    keyed = (model for key, model in DEFAULTS.items() if environ.get(key, "").strip())
    model = environ.get("SYMFONIC_MODEL", "").strip() or next(keyed, OFFLINE)
    if model.lower() == OFFLINE:
        return OFFLINE
    kind, name, _ = _read(model, environ)
    return f"{kind}:{name}"


def provider_for(
    model: str,
    *,
    embed: Callable[[Sequence[str]], NDArray[np.float32]],
    environ: Mapping[str, str] = os.environ,
) -> Provider:
    """A new provider, which threads may share. Only the offline one calls `embed`."""
    if model == OFFLINE:
        from agents.providers.offline import OfflineProvider

        return OfflineProvider(embed=embed)
    kind, name, endpoint = _read(model, environ)
    if kind == "anthropic":
        from agents.providers.anthropic import AnthropicProvider

        return AnthropicProvider(name, api_key=endpoint.key, base_url=endpoint.url)
    if kind == "openai":
        from agents.providers.openai import OpenAIProvider

        return OpenAIProvider(name, api_key=endpoint.key, base_url=endpoint.url)
    from agents.providers.compatible import CompatibleProvider

    return CompatibleProvider(name, api_key=endpoint.key, base_url=endpoint.url, preset=kind)


def _read(model: str, environ: Mapping[str, str]) -> tuple[str, str, Endpoint]:
    kind, _, name = model.partition(":")
    kind, name = kind.strip().lower(), name.strip()
    if kind not in SERVICES or not name:
        raise ValueError(f"SYMFONIC_MODEL cannot be {model!r}. {FORMS}")
    try:
        return kind, name, SERVICES[kind].endpoint(environ=environ)
    except ValueError as error:
        raise ValueError(f"SYMFONIC_MODEL is {model}. {error} {FORMS}") from None
