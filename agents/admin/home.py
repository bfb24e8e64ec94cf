"""The admin's home page: drafts to review, failed runs, recent reports and spend."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpRequest
from django.utils import timezone

from agents.gateway.ledger import budget_warnings
from agents.models import ModelCall, Playbook, Run, Status
from memory.consolidation.reports import reports_of
from memory.models import ReviewStatus, SkillVersion, Trigger
from tenants.admin.access import operator_scope

MAX_LISTED = 5
_SPEND = {
    "calls": Count("pk"),
    "unpriced": Count("pk", filter=Q(cost_usd=None)),
    "known": Sum("cost_usd", default=0),
}


def home_context(request: HttpRequest) -> dict[str, Any]:
    scope, now = operator_scope(request), timezone.localtime()
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    drafts = SkillVersion.objects.filter(tenant=scope.tenant_id, status=ReviewStatus.DRAFT)
    playbooks = Playbook.objects.filter(tenant=scope.tenant_id, status=ReviewStatus.DRAFT)
    failed = Run.objects.filter(
        tenant=scope.tenant_id, status=Status.FAILED, created_at__gte=now - timedelta(days=7)
    )
    calls = ModelCall.objects.filter(tenant=scope.tenant_id)
    month = calls.filter(started_at__gte=midnight.replace(day=1))
    reports = reports_of(scope).order_by("-number")
    # A busy morning's naps must not push the night's run off the page.
    nightly = list(reports.filter(trigger=Trigger.NIGHTLY)[:1])
    others = reports.exclude(pk__in=[report.pk for report in nightly])
    return {
        "budget_warnings": budget_warnings(scope),
        "drafts": drafts.select_related("memory").order_by("memory__sequence")[:MAX_LISTED],
        "playbooks": playbooks.order_by("created_at")[:MAX_LISTED],
        "draft_count": drafts.count() + playbooks.count(),
        "reports": [*nightly, *others[: MAX_LISTED - len(nightly)]],
        "failed": failed.select_related("conversation").order_by("-created_at")[:MAX_LISTED],
        "failed_count": failed.count(),
        "spends": [
            ("Spent today", total_spend(calls.filter(started_at__gte=midnight))),
            ("Spent this month", total_spend(month)),
        ],
        "models": month.values("model", "purpose").annotate(**_SPEND).order_by("model", "purpose"),
    }


def total_spend(calls: QuerySet[ModelCall]) -> dict[str, Any]:
    """`known` leaves out the calls that are `unpriced`, so it is no total while there are any."""
    return calls.aggregate(**_SPEND)
