"""The way to a model. Every attempt reserves its worst case, and settles whatever its end."""

import time
from collections.abc import Generator
from contextlib import closing
from decimal import Decimal
from functools import cache
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents.kernel.events import Delta, UsageEvent
from agents.kernel.messages import AssistantMessage
from agents.kernel.provider import Piece, Provider, Request
from agents.models import ModelCall
from agents.providers.choice import OFFLINE, provider_for
from agents.providers.retrying import Retrying
from agents.runs.deltas import text_of
from agents.spend import ledger, tokens
from agents.spend.quotes import USEFUL_TOKENS, quote
from agents.spend.standing import standings
from memory.embedding import default_embedder
from tenants.budgets import CutShort, budget_of
from tenants.scope import Scope

Outcome = ModelCall.Outcome

DEFAULT_CAP = 4096  # For a provider with no cap of its own. Small servers refuse much more.
BACKGROUND = ("extraction", "consolidation")  # It can wait, so it leaves room for turns.
PATIENCE_SECONDS, POLL_SECONDS = 10.0, 0.25  # For other calls to release what they reserved.


def gateway(
    scope: Scope, provider: Provider | None = None, *, run_id: UUID | None = None
) -> Provider:
    """A provider, by default the configured one, that retries and is metered for this tenant."""
    return Retrying(Metered(provider or _shared(settings.SYMFONIC_MODEL), scope, run_id))


def check_budget(scope: Scope) -> None:
    """Refuse a turn that could not pay for the shortest call, before anything is written."""
    if settings.SYMFONIC_MODEL == OFFLINE or (budget := budget_of(scope)) is None:
        return
    provider, now = _shared(settings.SYMFONIC_MODEL), timezone.now()
    price = quote(
        provider.name,
        provider.model,
        input_tokens=tokens.PER_REQUEST,
        max_tokens=USEFUL_TOKENS,
        at=now,
    )
    ledger.refuse_unless_left(scope, price.least, standings(scope, budget, now))


class Metered:
    def __init__(self, provider: Provider, scope: Scope, run_id: UUID | None) -> None:
        self.provider = provider
        self.name = provider.name
        self.model = provider.model
        self.scope = scope
        self.run_id = run_id

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        deadline = time.monotonic() + request.timeout
        order = self._order(request)
        call = self._reserve(order, request)
        if call.max_tokens:
            left = deadline - time.monotonic()
            request = request.model_copy(update={"max_tokens": call.max_tokens, "timeout": left})
        usage, written, outcome, cut_short = None, 0, Outcome.FAILED, False
        try:
            with closing(self.provider.stream(request)) as pieces:
                for piece in pieces:
                    if isinstance(piece, UsageEvent):
                        usage = piece
                    elif isinstance(piece, Delta):
                        written += tokens.size_of(text_of(piece))
                    elif isinstance(piece, AssistantMessage):
                        cut_short = piece.stop_reason == "max_tokens"
                    yield piece
            outcome = Outcome.COMPLETED
        except GeneratorExit:
            outcome = Outcome.STOPPED
            raise
        finally:
            if request.stop.asked and outcome == Outcome.FAILED:
                outcome = Outcome.STOPPED
            if call.reserved_usd and outcome != Outcome.COMPLETED and time.monotonic() >= deadline:
                ledger.write_off(self.scope, call)
            else:
                self._settle(call, order, usage, written, outcome)
        if cut_short and request.output_schema and 0 < (call.max_tokens or 0) < order.max_tokens:
            # Half a structure is no answer, and the fault is not the model's.
            raise CutShort("What is left of this workspace's budget cut the reply short.")

    def _order(self, request: Request) -> ledger.Order:
        caps = [request.max_tokens, getattr(self.provider, "max_tokens", None)]
        return ledger.Order(
            provider=self.name,
            model=self.model,
            purpose=request.purpose,
            likely_input=tokens.likely_tokens(tokens.sent_bytes(request)),
            most_input=tokens.most_input_tokens(request),
            max_tokens=min(filter(None, caps), default=DEFAULT_CAP),
            timeout=request.timeout,
            run_id=self.run_id,
            share=Decimal("0.5" if request.purpose in BACKGROUND else 1),
        )

    def _reserve(self, order: ledger.Order, request: Request) -> ModelCall:
        patience = 0 if order.purpose in BACKGROUND else min(PATIENCE_SECONDS, order.timeout / 2)
        give_up = time.monotonic() + patience
        while True:
            try:
                return ledger.reserve(self.scope, order)
            except ledger.Reserved:
                if time.monotonic() >= give_up:
                    raise
                request.stop.wait(POLL_SECONDS)
                if request.stop.asked:
                    raise

    def _settle(
        self,
        call: ModelCall,
        order: ledger.Order,
        usage: UsageEvent | None,
        written: int,
        outcome: str,
    ) -> None:
        counted = usage is not None and outcome == Outcome.COMPLETED
        if usage and call.max_tokens:  # A server that does not count may send zeros.
            counted = counted and bool(usage.input_tokens and (usage.output_tokens or not written))
        refused = not written and outcome == Outcome.FAILED
        if estimated := not counted and not refused:
            # Providers count at the end, and still charge for a call that does not get there.
            sent, output = order.likely_input, tokens.likely_tokens(written)
            if call.max_tokens:  # Under a budget, a guess must not be too low.
                sent, output = order.most_input, min(written, call.max_tokens)
            usage = usage or UsageEvent()
            sent, output = usage.input_tokens or sent, max(usage.output_tokens, output)
            usage = usage.model_copy(update={"input_tokens": sent, "output_tokens": output})
        ledger.settle(self.scope, call, usage or UsageEvent(), outcome=outcome, estimated=estimated)


@cache
def _shared(model: str) -> Provider:
    return provider_for(model, embed=default_embedder().embed)
