"""The held-out cases of both suites with a self-hosted model, whose name is not checked."""

import json
import os
import subprocess
import sys
from unittest.mock import patch

from django.conf import settings

from agents.capabilities import text_calls
from agents.evaluation.control import start_evaluation
from agents.evaluation.player import new_person
from agents.evaluation.reports import Report
from agents.evaluation.runner import perform_evaluation
from agents.kernel.messages import Context
from agents.kernel.provider import ToolSpec
from agents.providers.compatible import CompatibleProvider
from tenants.provisioning import create_tenant
from tenants.scope import Scope
from tests.benchmarks.measuring import verdict
from tests.support.stack import process_environment

MODEL = "compatible:local"
MAX_REPLY = 120  # Tokens, with another checkout's prompts, whose replies may ramble for minutes.
# It must run in the first release too.
PROGRAM = """
import json, sys, uuid
import django
django.setup()
from agents import Turn, UserMessage
from agents.capabilities.prompting import Prompting
from agents import domains
from tenants.models import Role

scope = domains.Scope(*map(uuid.UUID, sys.argv[1:]), Role.ADMIN)
ids = {"conversation_id": uuid.uuid4(), "run_id": uuid.uuid4()}
get_domain = getattr(domains, "get_domain", None) or domains.domain_named
agent = get_domain(scope.tenant.domain).agent(scope, **ids)
[prompting] = [x for x in agent.capabilities if isinstance(x, Prompting)]
notes = prompting.assemble_prompt(Turn("Why?", (UserMessage(text="Why?"),), 0)).context
tools = getattr(agent, "listed", None) or [tool.spec for tool in agent.tools.values()]
print(json.dumps([agent.system, *([x.model_dump() for x in some] for some in (tools, notes))]))
"""


def run(address, against=None):
    os.environ["OPENAI_BASE_URL"] = address
    settings.SYMFONIC_MODEL, settings.SYMFONIC_TURN_SECONDS = MODEL, 900
    settings.SYMFONIC_TOOL_HINTS = "off" if against else "self-hosted"
    if against:
        text_calls.MAX_CORRECTIONS = 0  # Those are part of this version's prompts.
    met = []
    for domain in ("store", "assistant"):
        details = {"name": "Corner Shop", "timezone": "Europe/London", "currency": "GBP"}
        scope = Scope(create_tenant(slug=domain, domain=domain, **details).pk)
        stream = with_prompts_of(against, scope) if against else CompatibleProvider.stream
        evaluation = start_evaluation(scope, held_out=True, wake_worker=False)
        with patch.object(CompatibleProvider, "stream", stream):
            perform_evaluation(evaluation, show)
        report = Report.of(evaluation)
        claim = f"{evaluation.suite}: {report.passed} of {len(report.results)} pass, at least 80%"
        met.append(verdict(claim, report.passed >= 0.8 * len(report.results)))
    return all(met)


def show(result):
    about = f"{result.name}, {result.seconds:.0f} s, {result.input_tokens} tokens in"
    print(f"{about}: {' '.join(result.failures) or 'passed'}\n    {result.answer!r}", flush=True)


def with_prompts_of(folder, scope):
    """Each turn gets that checkout's system prompt, tool list and note for a first message."""
    ids = map(str, (scope.tenant_id, new_person(scope, "tester").person_id))
    options = {"cwd": folder, "env": process_environment(SYMFONIC_MODEL=MODEL), "check": True}
    dumped = subprocess.run(
        [sys.executable, "-c", PROGRAM, *ids], stdout=subprocess.PIPE, **options
    )
    system, tools, notes = json.loads(dumped.stdout)
    tools, notes = tuple(ToolSpec(**x) for x in tools), [Context(**x) for x in notes]
    stream = CompatibleProvider.stream

    def with_theirs(provider, request):
        if request.purpose == "turn":
            first, *rest = request.messages
            first = first.model_copy(update={"context": (*first.context, *notes)})
            theirs = {"system": system, "tools": tools, "messages": (first, *rest)}
            request = request.model_copy(
                update=theirs | {"cache_marks": (), "max_tokens": MAX_REPLY}
            )
        return stream(provider, request)

    return with_theirs
