"""Meters hosted embeddings as the gateway meters every other call."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit

from django.conf import settings

from agents.gateway.estimates import byte_size, estimate_tokens
from agents.gateway.ledger import PlannedCall, reserve, settle, write_off
from agents.kernel.events import UsageEvent
from agents.models import ModelCall
from memory.index.embedding import OPENAI, TIMEOUT_SECONDS, Metering
from tenants.scope import Scope

TOKENS_PER_TEXT = 4  # The tokens that mark a text's start and end.


def embedding_meter(scope: Scope, model: str) -> Metering:
    return partial(_metered, scope, model)


def embedding_provider() -> str:
    """Whose prices apply."""
    host = urlsplit(settings.SYMFONIC_EMBEDDER_BASE_URL or OPENAI).hostname
    return "openai" if host == urlsplit(OPENAI).hostname else "compatible"


@contextmanager
def _metered(scope: Scope, model: str, texts: Sequence[str]) -> Iterator[Callable[[int], None]]:
    size = sum(map(byte_size, texts))
    planned = PlannedCall(
        provider=embedding_provider(),
        model=model,
        purpose="embedding",
        estimated_input=estimate_tokens(size),
        max_input=size + TOKENS_PER_TEXT * len(texts),
        max_tokens=0,
        timeout=TIMEOUT_SECONDS + len(texts),
    )
    call, began = reserve(scope, planned), time.monotonic()
    counts: list[int] = []
    try:
        yield counts.append
    except Exception:
        if time.monotonic() - began >= planned.timeout:
            write_off(call)
        else:
            settle(call, UsageEvent(), outcome=ModelCall.Outcome.FAILED, estimated=False)
        raise
    guess = planned.estimated_input if call.reserved_usd is None else planned.max_input
    usage = UsageEvent(input_tokens=sum(counts) or guess)
    settle(call, usage, outcome=ModelCall.Outcome.COMPLETED, estimated=not sum(counts))
