"""Meters each attempt at a model: reserves its worst-case cost, and settles however it ends."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from decimal import Decimal
from uuid import UUID

from agents.gateway import estimates, ledger
from agents.kernel.deltas import text_of
from agents.kernel.events import Delta, ExtensionEvent, UsageEvent
from agents.kernel.messages import AssistantMessage
from agents.kernel.provider import Piece, Provider, Request
from agents.models import ModelCall
from agents.observability.callbacks import observers_of
from agents.observability.events import CallEnded, CallStarted
from agents.providers.fallback import Watchdog
from agents.providers.routing import role_of
from agents.providers.sampling import SamplingParams
from tenants.budgets import CutShort
from tenants.scope import Scope

Outcome = ModelCall.Outcome

DEFAULT_MAX_TOKENS = 4096  # If the provider sets none. Small servers refuse much more.
CUT_BY_BUDGET = "cut_by_budget"
BACKGROUND = ("extraction", "consolidation")  # They can wait, so leave room for turns.
MAX_WAIT_SECONDS, POLL_SECONDS = 10.0, 0.25  # For other calls to release reservations.


@dataclass
class _Attempt:
    """What has come of a call so far."""

    outcome: str = Outcome.FAILED
    usage: UsageEvent | None = None
    written: int = 0  # Bytes.
    reply: AssistantMessage | None = None
    error: Exception | None = None
    cost: Decimal | None = None

    def add(self, piece: Piece) -> Piece:
        if isinstance(piece, UsageEvent):
            self.usage = piece
        elif isinstance(piece, Delta):
            self.written += estimates.byte_size(text_of(piece))
        elif isinstance(piece, AssistantMessage):
            self.reply = piece
        return piece


class MeteredProvider:
    """Wraps a provider, and records each of its calls in the ledger."""

    def __init__(self, provider: Provider, scope: Scope, run_id: UUID | None) -> None:
        self.provider = provider
        self.name = provider.name
        self.model = provider.model
        self.tuning: SamplingParams = getattr(provider, "tuning", None) or SamplingParams()
        self.scope = scope
        self.run_id = run_id

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        deadline = time.monotonic() + request.timeout
        observers = observers_of(self.scope, run_id=self.run_id)
        planned = self._plan(request)
        call = self._reserve(planned, request)
        if call.max_tokens:
            left = deadline - time.monotonic()
            request = request.model_copy(update={"max_tokens": call.max_tokens, "timeout": left})
        who = self.name, self.model, role_of(request)
        tuning = replace(self.tuning, max_tokens=self._max_tokens(request))
        observers.tell(CallStarted(*who, tuning, request))
        is_capped = 0 < (call.max_tokens or 0) < planned.max_tokens
        attempt, began = _Attempt(), time.monotonic()
        try:
            with closing(self.provider.stream(request)) as pieces:
                for piece in pieces:
                    is_cut = (
                        isinstance(piece, AssistantMessage) and piece.stop_reason == "max_tokens"
                    )
                    if is_cut and is_capped and not request.output_schema:
                        yield ExtensionEvent(name=CUT_BY_BUDGET, payload={})
                    yield attempt.add(piece)
            attempt.outcome = Outcome.COMPLETED
        except GeneratorExit:
            attempt.outcome = Outcome.STOPPED
            raise
        except Exception as error:
            stopped = request.stop.asked and not _timed_out(request)
            attempt.outcome = Outcome.STOPPED if stopped else Outcome.FAILED
            attempt.error = error
            raise
        finally:
            seconds = time.monotonic() - began
            overdue = time.monotonic() >= deadline or _timed_out(request)
            try:
                self._charge(call, planned, attempt, overdue=overdue)
            finally:
                bill = attempt.usage or UsageEvent(), attempt.cost
                end = attempt.reply, attempt.error
                observers.tell(CallEnded(*who, str(attempt.outcome), seconds, *bill, *end))
        cut_short = attempt.reply and attempt.reply.stop_reason == "max_tokens"
        if cut_short and request.output_schema and is_capped:
            # Half a structure is no answer, and the fault is not the model's.
            raise CutShort("What is left of this workspace's budget cut the reply short.")

    def _max_tokens(self, request: Request) -> int | None:
        return min(filter(None, [request.max_tokens, self.tuning.max_tokens]), default=None)

    def _plan(self, request: Request) -> ledger.PlannedCall:
        size = estimates.request_bytes(request)
        return ledger.PlannedCall(
            provider=self.name,
            model=self.model,
            purpose=request.purpose,
            estimated_input=estimates.estimate_tokens(size),
            max_input=estimates.max_input_tokens(request, size),
            max_tokens=self._max_tokens(request) or DEFAULT_MAX_TOKENS,
            timeout=request.timeout,
            run_id=self.run_id,
            request=request,
            share=Decimal("0.5" if request.purpose in BACKGROUND else 1),
        )

    def _reserve(self, planned: ledger.PlannedCall, request: Request) -> ModelCall:
        wait = 0 if planned.purpose in BACKGROUND else min(MAX_WAIT_SECONDS, planned.timeout / 2)
        deadline = time.monotonic() + wait
        while True:
            try:
                return ledger.reserve(self.scope, planned)
            except ledger.BudgetReserved:
                if time.monotonic() >= deadline:
                    raise
                request.stop.wait(POLL_SECONDS)
                if request.stop.asked:
                    raise

    def _charge(
        self, call: ModelCall, planned: ledger.PlannedCall, attempt: _Attempt, *, overdue: bool
    ) -> None:
        usage, written, outcome = attempt.usage, attempt.written, attempt.outcome
        if call.reserved_usd and outcome != Outcome.COMPLETED and overdue:
            ledger.write_off(call)
            attempt.usage = UsageEvent(input_tokens=call.input_tokens)
            attempt.outcome, attempt.cost = Outcome.FAILED, call.reserved_usd
            return
        counted = usage is not None and outcome == Outcome.COMPLETED
        if usage and call.max_tokens:  # A server that does not count may send zeros.
            counted = counted and bool(usage.input_tokens and (usage.output_tokens or not written))
        refused = not written and outcome == Outcome.FAILED
        usage = usage or UsageEvent()
        if estimated := not counted and not refused:
            # Providers count at the end, and still charge for a call that does not get there.
            sent, output = planned.estimated_input, estimates.estimate_tokens(written)
            if call.max_tokens:  # Under a budget, a guess must not be too low.
                sent, output = planned.max_input, min(written, call.max_tokens)
            sent, output = usage.input_tokens or sent, max(usage.output_tokens, output)
            usage = usage.model_copy(update={"input_tokens": sent, "output_tokens": output})
        attempt.usage = usage
        attempt.cost = ledger.settle(call, usage, outcome=outcome, estimated=estimated)


def _timed_out(request: Request) -> bool:
    return isinstance(request.stop, Watchdog) and request.stop.ran_out
