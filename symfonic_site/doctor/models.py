"""Checks of the embedder, API keys, prices and self-hosted models. No vendor is called."""

from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit
from uuid import uuid4

from django.conf import settings

from agents.gateway.embeddings import embedding_provider
from agents.gateway.probe import probe_model
from agents.gateway.provider import shared_provider
from agents.kernel.events import UsageEvent
from agents.providers.config import Choice
from agents.providers.endpoints import SELF_HOSTED, SERVICES, is_web_address
from agents.providers.factory import OFFLINE
from agents.providers.prices import cost_of
from memory.index.embedding import (
    OPENAI,
    EmbedderDown,
    HostedEmbedder,
    checked_vectors,
    configured_embedder,
    default_embedder,
    downloaded_files,
)
from symfonic_site.doctor.findings import Result
from tenants.scope import Scope

_EXAMPLE_PRICES = '{"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75}'


def embedding() -> Iterator[Result]:
    yield _local_model()
    try:
        embedder = configured_embedder(Scope(uuid4()))
    except EmbedderDown as error:
        yield Result("failed", str(error), "Correct that, or unset SYMFONIC_EMBEDDER.")
        return
    if not isinstance(embedder, HostedEmbedder):
        return
    if is_web_address(settings.SYMFONIC_EMBEDDER_BASE_URL or OPENAI):
        message = f"Whether {embedder.name} answers, since that takes a call."
        yield Result("not_inspected", message, "Store a memory, and run `doctor` again.")
    else:
        fix = "Write one such as http://localhost:8080/v1."
        yield Result("failed", "SYMFONIC_EMBEDDER_BASE_URL is not a web address.", fix)


def _local_model() -> Result:
    folder, embedder = settings.SYMFONIC_MODEL_CACHE, default_embedder()
    if downloaded_files(folder) is None:
        fix = "Run `fetch_model`, or copy that folder from a machine that has it."
        return Result("failed", f"{embedder.name} is not in {folder}.", fix)
    try:
        checked_vectors(embedder, ["Ready."])
    except Exception as error:  # Its libraries share no narrower class.
        message = f"{embedder.name} does not load ({type(error).__name__})."
        return Result("failed", message, f"Delete {folder}, and run `fetch_model`.")
    return Result("ok", f"{embedder.name} loads and embeds.")


def keys() -> Iterator[Result]:
    """A key that is missing or malformed has already stopped the settings from loading."""
    if settings.SYMFONIC_MODEL == OFFLINE:
        fix = "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or SYMFONIC_MODEL, or use the Model page."
        yield Result("warning", "No language model is set, so rules answer questions.", fix)
    for kind in dict.fromkeys(kind for kind, _ in _language_models()):
        service, endpoint = SERVICES[kind], SERVICES[kind].endpoint()
        key = f"{service.prefix}_API_KEY"
        yield Result("ok", f"{key} is set." if endpoint.key else f"{kind} is used with no key.")
        if endpoint.key and _is_unencrypted(endpoint.url):
            message = f"{key} goes to {endpoint.host} over plain HTTP."
            yield Result("warning", message, f"Give {service.prefix}_BASE_URL an https address.")
        if kind not in SELF_HOSTED:
            message = (
                f"Whether {endpoint.host} accepts our requests, since that takes a model call."
            )
            yield Result("not_inspected", message, "Try `chat --tenant SLUG Hello`.")


def self_hosted_model() -> Iterator[Result]:
    """Only the main model, since those of other roles need no tools."""
    if settings.SYMFONIC_MODEL.partition(":")[0] in SELF_HOSTED:
        choice = Choice(settings.SYMFONIC_MODEL, settings.SYMFONIC_LINEUP.tuning)
        for each in probe_model(shared_provider(choice)):
            yield Result(each.status, each.message, each.fix)


def prices() -> Iterator[Result]:
    billed = [(SERVICES[kind].name, name) for kind, name in _language_models()]
    kind, _, name = settings.SYMFONIC_EMBEDDER.partition(":")
    if kind == "openai" and name:
        billed.append((embedding_provider(), name))
    if not billed:
        yield Result("ok", "No model that costs money is set.")
    usage = UsageEvent(input_tokens=1000, output_tokens=1000)
    for provider, name in dict.fromkeys(billed):
        if cost_of(provider, name, usage, settings.SYMFONIC_PRICES) is None:
            yield Result(
                "warning",
                f"{name} has no known price, so a tenant with a budget cannot use it.",
                "Give dollars per million tokens, as "
                f"SYMFONIC_PRICES='{{\"{name}\": {_EXAMPLE_PRICES}}}'.",
            )
        else:
            yield Result("ok", f"{name} has a known price.")


def _language_models() -> list[tuple[str, str]]:
    """The provider and the name of the main model, each role's, and the fallback."""
    lineup = settings.SYMFONIC_LINEUP
    others = [choice.model for choice in (*lineup.roles.values(), lineup.fallback) if choice]
    named = [model.partition(":") for model in (settings.SYMFONIC_MODEL, *others)]
    return [(kind, name) for kind, _, name in named if name]


def _is_unencrypted(url: str) -> bool:
    parts = urlsplit(url)
    with suppress(ValueError):
        return parts.scheme == "http" and not ip_address(parts.hostname or "").is_loopback
    return parts.scheme == "http" and parts.hostname != "localhost"
