"""Structured output for memory's background work, through the gateway."""

from uuid import UUID

from pydantic import ValidationError

from agents.gateway.connections import is_offline
from agents.gateway.provider import gateway
from agents.kernel.errors import ProviderError, TurnError
from agents.kernel.messages import AssistantMessage, UserMessage
from agents.kernel.output import parse_output
from agents.kernel.provider import Provider, Request
from agents.kernel.signatures import faults
from memory.completer import Completer, CompletionError, ModelUnavailable, Shape
from tenants.scope import Scope


def completer_for(scope: Scope, *, run_id: UUID | None = None) -> Completer | None:
    """None when no language model is configured."""
    if is_offline(scope):
        return None
    return ModelCompleter(gateway(scope, run_id=run_id))


class ModelCompleter:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider

    def complete(self, *, instructions: str, text: str, shape: type[Shape], purpose: str) -> Shape:
        request = Request(
            system=instructions,
            messages=(UserMessage(text=text),),
            output_schema=shape.model_json_schema(),
            purpose=purpose,
            timeout=120,
        )
        try:
            *_, reply = self.provider.stream(request)
            assert isinstance(reply, AssistantMessage)
            if reply.stop_reason != "end_turn":
                raise CompletionError(f"The model stopped with {reply.stop_reason}.")
            return parse_output(reply.text, shape.model_validate_json)
        except TurnError as error:
            is_outage = isinstance(error, ProviderError) and error.retryable
            raise (ModelUnavailable if is_outage else CompletionError)(str(error)) from error
        except ValidationError as error:
            raise CompletionError(
                f"The reply has the wrong shape: {faults(error)[:300]}"
            ) from error
