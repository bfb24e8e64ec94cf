from decimal import Decimal

from django.utils import timezone

from agents.gateway import provider
from agents.gateway.completer import ModelCompleter
from agents.kernel.messages import AssistantMessage
from agents.providers.scripted import ScriptedProvider
from agents.runs.control import start_run
from agents.worker import extraction, runner
from memory.consolidation.runner import consolidate
from memory.extraction.findings import Findings
from memory.models import Watermark
from tenants.budgets import periods_at, set_budget
from tenants.models import Job
from tenants.scope import scoped
from tests.support.jobs import perform_job


def test_extraction_waits_for_money_and_uses_up_no_attempt(scope, priced, settings, monkeypatch):
    model = ScriptedProvider("Noted.", '{"facts": []}')
    settings.SYMFONIC_MODEL = "scripted"
    monkeypatch.setattr(provider, "shared_provider", lambda name: model)
    run = start_run(scope, message="My sister Mia is vegan.", wake_worker=False)
    runner.perform_run(scope.tenant_id, run.pk)
    pending = Job.objects.filter(kind=extraction.JOB_KIND, target=run.pk)

    def extract():
        assert pending.update(due_at=timezone.now())
        perform_job("extraction", run.pk)

    set_budget(scope, daily_usd=Decimal(0))
    for _ in range(extraction.MAX_ATTEMPTS + 1):
        extract()
    set_budget(scope, daily_usd=None)
    extract()
    assert [request.purpose for request in model.requests] == ["turn", "extraction"]
    assert not pending.exists()


def test_an_extraction_that_was_cut_short_is_paid_for_once_a_day_and_not_for_ever(
    scope, priced, settings, monkeypatch
):
    half = AssistantMessage(text='{"facts', stop_reason="max_tokens")
    model = ScriptedProvider("Noted.", *[half] * extraction.MAX_ATTEMPTS)
    settings.SYMFONIC_MODEL = "scripted"
    monkeypatch.setattr(provider, "shared_provider", lambda name: model)
    run = start_run(scope, message="My sister Mia is vegan.", wake_worker=False)
    runner.perform_run(scope.tenant_id, run.pk)
    pending = Job.objects.filter(kind=extraction.JOB_KIND, target=run.pk)
    set_budget(scope, daily_usd=Decimal("0.08"))
    _, today = periods_at(timezone.now(), scope.tenant, None)
    for _ in range(extraction.MAX_ATTEMPTS):
        pending.update(due_at=timezone.now())
        perform_job("extraction", run.pk)
        assert pending.get().due_at >= today.end
    pending.update(due_at=timezone.now())
    perform_job("extraction", run.pk)
    assert len(model.requests) == 1 + extraction.MAX_ATTEMPTS
    assert not pending.exists()


def test_a_phase_with_no_money_is_skipped_and_keeps_its_place(scope, priced):
    def asking(context):
        context.taken["asking"] = 7
        context.completer.complete(
            instructions="", text="", shape=Findings, purpose="consolidation"
        )
        yield []

    set_budget(scope, daily_usd=Decimal(0))
    completer = ModelCompleter(provider.gateway(scope, ScriptedProvider()))
    report = consolidate(scope, completer=completer, phases=[asking])
    with scoped(scope):
        [phase] = report.phases.all()
        assert (phase.status, "budget" in phase.reason) == ("skipped", True)
        assert not Watermark.objects.exists()
