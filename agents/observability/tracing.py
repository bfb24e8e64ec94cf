"""OpenTelemetry spans, named as in the GenAI conventions. They hold no prompt, reply or result."""

from contextvars import ContextVar
from typing import Any

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context

from agents.kernel.events import ActivationEvent, ChildEvent, CompactionEvent, ExtensionEvent
from agents.kernel.observers import Ended, Started
from agents.observability.events import (
    CallEnded,
    CallStarted,
    ConsolidationEnded,
    ConsolidationStarted,
    Origin,
    error_name,
)

Attributes = dict[str, Any]
# Where the conventions' name for a provider is not the price list's.
_PROVIDER_NAMES = {
    "aws": "aws.bedrock",
    "azure": "azure.ai.openai",
    "google": "gcp.gemini",
    "mistral": "mistral_ai",
    "x-ai": "x_ai",
}


def create_tracer_provider(endpoint: str) -> TracerProvider:
    """Set up by the `OTEL_*` variables. It is not made global: libraries' spans may hold text."""
    resource = Resource.create({"service.name": "symfonic"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint)))
    return provider


class Tracing:
    """A callback. Work ends innermost first, so each thread's open spans are a stack."""

    def __init__(self, provider: TracerProvider) -> None:
        self._tracer = provider.get_tracer("symfonic")
        self._open: ContextVar[tuple[Span, ...]] = ContextVar("spans", default=())

    def __call__(self, news: object, origin: Origin) -> None:
        match news:
            case Started(kind="model") | Ended(kind="model"):
                pass  # Each of its attempts is a span.
            case Started(kind="agent"):
                self._start("invoke_agent", news.name, origin, {"gen_ai.agent.name": news.name})
            case Started(kind="tool"):
                tool = {"gen_ai.tool.name": news.name, "gen_ai.tool.type": "function"}
                self._start("execute_tool", news.name, origin, tool)
            case Started():
                self._start_span(f"phase {news.name}", origin, {})
            case CallStarted():
                self._start("chat", news.model, origin, _call_attributes(news), SpanKind.CLIENT)
            case ConsolidationStarted():
                name = {"gen_ai.workflow.name": "consolidation"}
                self._start("invoke_workflow", "consolidation", origin, name)
            case Ended():
                self._end_span(news.error, {})
            case CallEnded():
                self._end_span(news.error, _result_attributes(news))
            case ConsolidationEnded():
                counts = {"symfonic.status": news.status, "symfonic.changes": news.changes}
                self._end_span(news.error, counts)
            case ChildEvent():
                self(news.event, origin)
            case ExtensionEvent():  # Its payload may quote the answer.
                self._add_event(news.name, {})
            case CompactionEvent():
                self._add_event(news.type, {"symfonic.kept_turns": news.kept_turns})
            case ActivationEvent():
                self._add_event(
                    "recalled", {"symfonic.layer": news.layer, "symfonic.score": news.score}
                )

    def _start(
        self,
        operation: str,
        subject: str,
        origin: Origin,
        attributes: Attributes,
        kind: SpanKind = SpanKind.INTERNAL,
    ) -> None:
        named = {"gen_ai.operation.name": operation, **attributes}
        self._start_span(f"{operation} {subject}", origin, named, kind)

    def _start_span(
        self, name: str, origin: Origin, attributes: Attributes, kind: SpanKind = SpanKind.INTERNAL
    ) -> None:
        ids = {
            "symfonic.tenant.id": origin.tenant_id,
            "symfonic.run.id": origin.run_id,
            "gen_ai.conversation.id": origin.conversation_id,
        }
        attributes = attributes | {key: str(value) for key, value in ids.items() if value}
        spans = self._open.get()
        parent = set_span_in_context(spans[-1]) if spans else None
        self._open.set((*spans, self._tracer.start_span(name, parent, kind, attributes)))

    def _end_span(self, error: Exception | None, attributes: Attributes) -> None:
        *outer, span = self._open.get()
        self._open.set(tuple(outer))
        span.set_attributes(attributes)
        if error:
            span.set_attribute("error.type", error_name(error))
            span.set_status(StatusCode.ERROR)
        span.end()

    def _add_event(self, name: str, attributes: Attributes) -> None:
        if spans := self._open.get():
            spans[-1].add_event(name, attributes)


def _call_attributes(call: CallStarted) -> Attributes:
    return {
        "gen_ai.provider.name": _PROVIDER_NAMES.get(call.provider, call.provider),
        "gen_ai.request.model": call.model,
        "gen_ai.request.stream": True,
        "gen_ai.output.type": "json" if call.request.output_schema else "text",
        **{f"gen_ai.request.{name}": value for name, value in call.tuning.given.items()},
        "symfonic.role": call.role,
    }


def _result_attributes(call: CallEnded) -> Attributes:
    attributes: Attributes = {
        "gen_ai.usage.input_tokens": call.usage.input_tokens,
        "gen_ai.usage.output_tokens": call.usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": call.usage.cache_read_tokens,
        "gen_ai.usage.cache_creation.input_tokens": call.usage.cache_write_tokens,
    }
    if call.reply:
        attributes["gen_ai.response.finish_reasons"] = [call.reply.stop_reason]
    if call.cost_usd is not None:
        attributes["symfonic.cost_usd"] = float(call.cost_usd)
    return attributes
