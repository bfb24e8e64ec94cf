"""The way to a model. Every attempt is recorded with its tokens and cost, whatever its end."""

from collections.abc import Generator
from contextlib import closing
from functools import cache
from math import ceil
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents.kernel.events import Delta, UsageEvent
from agents.kernel.provider import Piece, Provider, Request
from agents.models import ModelCall
from agents.providers.choice import provider_for
from agents.providers.prices import cost_of
from agents.providers.retrying import Retrying
from agents.runs.deltas import text_of
from memory.embedding import default_embedder
from tenants.scope import Scope, scoped

CHARACTERS_PER_TOKEN = 4


def gateway(
    scope: Scope, provider: Provider | None = None, *, run_id: UUID | None = None
) -> Provider:
    """A provider, by default the configured one, that retries and is metered for this tenant."""
    return Retrying(Metered(provider or _shared(settings.SYMFONIC_MODEL), scope, run_id))


class Metered:
    def __init__(self, provider: Provider, scope: Scope, run_id: UUID | None) -> None:
        self.provider = provider
        self.name = provider.name
        self.model = provider.model
        self.scope = scope
        self.run_id = run_id

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        # Written first, so that a call which dies with its worker is charged for its input.
        sent = _estimate(request, None, 0)
        with scoped(self.scope):
            call = ModelCall.objects.create(
                tenant_id=self.scope.tenant_id,
                run_id=self.run_id,
                purpose=request.purpose,
                provider=self.name,
                model=self.model,
                input_tokens=sent.input_tokens,
                estimated=True,
                cost_usd=cost_of(self.name, self.model, sent, settings.SYMFONIC_PRICES),
            )
        usage, written, outcome = None, 0, ModelCall.Outcome.FAILED
        try:
            with closing(self.provider.stream(request)) as pieces:
                for piece in pieces:
                    if isinstance(piece, UsageEvent):
                        usage = piece
                    elif isinstance(piece, Delta):
                        written += len(text_of(piece))
                    yield piece
            outcome = ModelCall.Outcome.COMPLETED
        except GeneratorExit:
            outcome = ModelCall.Outcome.STOPPED
            raise
        finally:
            if request.stop.asked and outcome == ModelCall.Outcome.FAILED:
                outcome = ModelCall.Outcome.STOPPED
            counted = usage is not None and outcome == ModelCall.Outcome.COMPLETED
            refused = not written and outcome == ModelCall.Outcome.FAILED
            call.estimated = not counted and not refused
            if call.estimated:
                usage = _estimate(request, usage, written)
            self._settle(call, usage or UsageEvent(), outcome)

    def _settle(self, call: ModelCall, usage: UsageEvent, outcome: str) -> None:
        with scoped(self.scope):
            ModelCall.objects.filter(pk=call.pk).update(
                **usage.model_dump(exclude={"type"}),
                estimated=call.estimated,
                cost_usd=cost_of(self.name, self.model, usage, settings.SYMFONIC_PRICES),
                outcome=outcome,
                ended_at=timezone.now(),
            )


def _estimate(request: Request, known: UsageEvent | None, written: int) -> UsageEvent:
    """Providers count at the end, and still charge for a call that does not get there."""
    unsent = {"tools": {"__all__": {"examples"}}, "messages": {"__all__": {"native", "display"}}}
    sent = len(request.model_dump_json(exclude=unsent))
    known = known or UsageEvent(input_tokens=ceil(sent / CHARACTERS_PER_TOKEN))
    output = max(known.output_tokens, ceil(written / CHARACTERS_PER_TOKEN))
    return known.model_copy(update={"output_tokens": output})


@cache
def _shared(model: str) -> Provider:
    return provider_for(model, embed=default_embedder().embed)
