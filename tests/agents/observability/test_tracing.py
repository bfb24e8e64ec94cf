import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode

from agents import ProviderError
from agents.observability.endpoint import BASE_VARIABLE, TRACES_VARIABLE, traces_endpoint
from agents.observability.tracing import Tracing
from agents.providers.scripted import call
from agents.worker.consolidation import consolidate_now
from tests.support.model_server import Reply
from tests.support.turns import chat
from tests.support.waiting import wait_until

URL = "http://127.0.0.1:4318"


@pytest.fixture
def spans(register):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    register(Tracing(provider))
    return lambda prefix="": [
        span for span in exporter.get_finished_spans() if span.name.startswith(prefix)
    ]


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_calls_and_tools_are_spans_of_their_agent_and_hold_no_words(talk, spans):
    run = talk.say("Write for Zanzibar.", call("guarded_write", amount=3), "Zanzibar is done.")
    talk.answer(run, approved=True)
    _, agent = spans("invoke_agent probe")
    _, answer, extraction = spans("chat scripted")
    [tool] = spans("execute_tool guarded_write")
    assert answer.parent.span_id == tool.parent.span_id == agent.context.span_id
    assert extraction.parent is None
    assert agent.attributes["gen_ai.conversation.id"] == str(run.conversation_id)
    assert answer.attributes["gen_ai.operation.name"] == "chat"
    assert answer.attributes["gen_ai.usage.input_tokens"] > 0
    assert answer.attributes["gen_ai.response.finish_reasons"] == ("end_turn",)
    assert not [span for span in spans() if "Zanzibar" in span.to_json()]


def test_only_the_attempt_that_failed_is_an_error(talk, spans):
    talk.say("Hello", ProviderError("Zanzibar is down.", retryable=True, retry_after=0), "Hi.")
    [failed] = [span for span in spans() if span.status.status_code == StatusCode.ERROR]
    assert (failed.name, failed.attributes["error.type"]) == ("chat scripted", "provider_error")
    assert "Zanzibar" not in failed.to_json()


def test_consolidation_is_a_workflow(scope, spans):
    report = consolidate_now(scope, quick=True)
    [span] = spans("invoke_workflow consolidation")
    assert span.attributes["symfonic.run.id"] == str(report.pk)


@pytest.mark.parametrize(
    ("environ", "endpoint"),
    [
        ({}, ""),
        ({BASE_VARIABLE: " ", "OTEL_TRACES_EXPORTER": "otlp"}, ""),
        ({BASE_VARIABLE: f"{URL}/", TRACES_VARIABLE: ""}, f"{URL}/v1/traces"),
        ({BASE_VARIABLE: URL, TRACES_VARIABLE: f"{URL}/spans"}, f"{URL}/spans"),
        ({BASE_VARIABLE: URL, "OTEL_SDK_DISABLED": "True"}, ""),
        ({BASE_VARIABLE: URL, "OTEL_TRACES_EXPORTER": "none"}, ""),
    ],
)
def test_spans_go_only_to_an_address_that_was_given(environ, endpoint):
    assert traces_endpoint(environ) == endpoint


@pytest.mark.parametrize(
    "environ",
    [
        {BASE_VARIABLE: "localhost:4318"},
        {BASE_VARIABLE: URL, "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"},
    ],
)
def test_an_address_that_cannot_be_used_is_refused(environ):
    with pytest.raises(
        ValueError, match=f"{BASE_VARIABLE} must be an address that takes OTLP over HTTP"
    ):
        traces_endpoint(environ)


@pytest.mark.system
def test_a_worker_exports_spans_and_writes_episodes(stack, api, collector, tmp_path):
    def exported():
        batches = [ExportTraceServiceRequest.FromString(body) for _, body in collector.posts]
        scopes = [x for batch in batches for y in batch.resource_spans for x in y.scope_spans]
        names = {span.name for each in scopes for span in each.spans}
        return {"invoke_agent probe", "chat loopback"} <= names

    lines = tmp_path / "episodes.jsonl"
    stack.model.script(Reply("Zanzibar is far."))
    with stack.worker_with(
        OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{collector.server_port}",
        OTEL_BSP_SCHEDULE_DELAY="50",
        SYMFONIC_TELEMETRY=str(lines),
    ):
        run = chat(api, "Where is Zanzibar?")
        wait_until(exported)
    assert {path for path, _ in collector.posts} == {"/v1/traces"}
    assert not [body for _, body in collector.posts if b"Zanzibar" in body]
    [episode] = map(json.loads, lines.read_text().splitlines())
    assert (episode["run_id"], episode["status"]) == (run["id"], "completed")
    assert (episode["models"], episode["cost_usd"]) == (["loopback"], "0.0004")
