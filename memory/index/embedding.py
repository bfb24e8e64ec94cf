"""Turns text into vectors."""

from collections.abc import Callable
from functools import cache

from django.conf import settings

from memory.index.hosted import HostedEmbedder, Metering
from memory.index.local import LocalEmbedder
from memory.index.protocol import Embedder, EmbedderDown
from tenants.scope import Scope

OPENAI = "https://api.openai.com/v1"

_meter: Callable[[Scope, str], Metering] | None = None


@cache
def default_embedder() -> Embedder:
    """The local model, whichever is configured for memories."""
    return LocalEmbedder(settings.SYMFONIC_MODEL_CACHE)


def configured_embedder(scope: Scope) -> Embedder:
    """The one for this tenant's memories."""
    choice = settings.SYMFONIC_EMBEDDER
    if choice == "local":
        return default_embedder()
    kind, _, model = choice.partition(":")
    address, key = settings.SYMFONIC_EMBEDDER_BASE_URL, settings.SYMFONIC_EMBEDDER_API_KEY
    if kind != "openai" or not model:
        raise EmbedderDown(f"SYMFONIC_EMBEDDER is {choice!r}. Use `local` or `openai:NAME`.")
    if not (address or key):
        raise EmbedderDown(
            f"{choice} needs SYMFONIC_EMBEDDER_API_KEY or SYMFONIC_EMBEDDER_BASE_URL."
        )
    metering = _meter(scope, model) if _meter else None
    return HostedEmbedder(model, base_url=address or OPENAI, api_key=key, metering=metering)


def meter_embeddings(meter: Callable[[Scope, str], Metering] | None) -> None:
    """Have `meter(scope, model)` give what surrounds each hosted call of a tenant."""
    global _meter
    _meter = meter
