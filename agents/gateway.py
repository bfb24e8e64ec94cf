"""The way to a model. Every attempt is recorded with its tokens and cost, whatever its end."""

from collections.abc import Generator
from contextlib import closing
from functools import cache
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents.kernel.events import UsageEvent
from agents.kernel.provider import Piece, Provider, Request
from agents.models import ModelCall
from agents.providers.choice import provider_for
from agents.providers.prices import cost_of
from agents.providers.retrying import Retrying
from memory.embedding import default_embedder
from tenants.scope import Scope, scoped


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
        # Written first, so that a call which dies with its worker still leaves a trace.
        with scoped(self.scope):
            call = ModelCall.objects.create(
                tenant_id=self.scope.tenant_id,
                run_id=self.run_id,
                purpose=request.purpose,
                provider=self.name,
                model=self.model,
            )
        usage, outcome = None, ModelCall.Outcome.FAILED
        try:
            with closing(self.provider.stream(request)) as pieces:
                for piece in pieces:
                    if isinstance(piece, UsageEvent):
                        usage = piece
                    yield piece
            outcome = ModelCall.Outcome.COMPLETED
        except GeneratorExit:
            outcome = ModelCall.Outcome.STOPPED
            raise
        finally:
            self._settle(call, usage, outcome)

    def _settle(self, call: ModelCall, usage: UsageEvent | None, outcome: str) -> None:
        spent = usage or UsageEvent()
        cost = cost_of(self.name, self.model, spent, settings.SYMFONIC_PRICES)
        if usage is None and outcome != ModelCall.Outcome.FAILED:
            cost = None  # The model worked, and did not say how much.
        with scoped(self.scope):
            ModelCall.objects.filter(pk=call.pk).update(
                **spent.model_dump(exclude={"type"}),
                cost_usd=cost,
                outcome=outcome,
                ended_at=timezone.now(),
            )


@cache
def _shared(model: str) -> Provider:
    return provider_for(model, embed=default_embedder().embed)
