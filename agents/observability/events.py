"""Events that only registered callbacks receive: model calls and consolidation runs."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal
from uuid import UUID

from agents.kernel.events import UsageEvent
from agents.kernel.messages import AssistantMessage
from agents.kernel.provider import Request
from agents.providers.sampling import SamplingParams


@dataclass(frozen=True)
class Origin:
    """Whose work it is. For consolidation, `run_id` is the report's id."""

    tenant_id: UUID
    run_id: UUID | None = None
    conversation_id: UUID | None = None


@dataclass(frozen=True)
class CallStarted:
    """One attempt at a model is about to be made, with exactly this request and these settings."""

    provider: str
    model: str
    role: str
    tuning: SamplingParams
    request: Request = field(repr=False)
    type: Literal["call_started"] = "call_started"


@dataclass(frozen=True)
class CallEnded:
    """The attempt, as it was charged. A cost of None is not known."""

    provider: str
    model: str
    role: str
    outcome: str
    seconds: float
    usage: UsageEvent
    cost_usd: Decimal | None
    reply: AssistantMessage | None = field(default=None, repr=False)
    error: Exception | None = None
    type: Literal["call_ended"] = "call_ended"


@dataclass(frozen=True)
class ConsolidationStarted:
    type: Literal["consolidation_started"] = "consolidation_started"


@dataclass(frozen=True)
class ConsolidationEnded:
    """If it broke off, `error` says why and the counts are empty."""

    seconds: float
    status: str = "interrupted"
    dry_run: bool = False
    phases_run: tuple[str, ...] = ()
    changes: int = 0
    error: Exception | None = None
    type: Literal["consolidation_ended"] = "consolidation_ended"


def error_name(error: Exception) -> str:
    """A name that is safe to export: an error's message may quote a person."""
    code = getattr(type(error), "code", None)
    return code if isinstance(code, str) else type(error).__name__
