"""Short forms for tests that talk to the running product."""

import json
from uuid import uuid4

from agents.models import ModelCall
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped
from tests.support.model_server import Reply
from tests.support.probe import Gate
from tests.support.waiting import wait_until


def chat(api, message="Hello", **fields):
    response = api.post("/chat", json={"message": message, **fields})
    assert response.status_code == 200, response.text
    return response.json()


def begin(api, message="Hello", **fields):
    """Start a run and hang up. Gives its id."""
    with api.stream("POST", "/stream/typed", json={"message": message, **fields}) as response:
        return response.headers["X-Run-Id"]


def settled(api, run_id):
    def over():
        run = api.get(f"/runs/{run_id}").json()
        return run["status"] not in ("queued", "running") and run

    return wait_until(over)


def frames(response):
    """The (id, event, data) of each frame of an SSE response."""
    fields = {}
    for line in response.iter_lines():
        if line and not line.startswith(":"):
            name, _, value = line.partition(": ")
            fields[name] = value
        elif fields:
            yield fields["id"], fields["event"], json.loads(fields["data"])
            fields = {}


def text_of(some_frames):
    return "".join(data["text"] for _, name, data in some_frames if name == "text_delta")


def held_in_tool(api, stack, name, **arguments):
    """A run whose worker is inside a probe tool, and the gate that holds it there."""
    gate = Gate(uuid4().hex)
    stack.model.script(Reply(calls=[(name, {"gate": gate.name, **arguments})]))
    run_id = begin(api)
    wait_until(lambda: gate.arrivals)
    return run_id, gate


def paused(api, stack, **fields):
    stack.model.script(Reply(calls=[("guarded_write", {"amount": 24})]))
    run = chat(api, "Write 24.", **fields)
    assert run["status"] == "paused"
    return run


def writes(tenant):
    with scoped(Scope(tenant.id)):
        return AuditEntry.objects.filter(action="probe.written").count()


def model_calls(tenant):
    with scoped(Scope(tenant.id)):
        return list(ModelCall.objects.exclude(purpose="extraction").order_by("pk"))


def calls_in_flight(tenant):
    return [call for call in model_calls(tenant) if call.outcome == "started"]
