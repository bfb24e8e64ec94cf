"""Performs jobs in the test's own thread. Unlike a worker, it lets a handler's error through."""

from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

from tenants.job_worker import claim_job, holding
from tenants.jobs import set_due
from tenants.models import Job


def perform_job(kind, target):
    """Whatever its due time. False if there is none, or another holds it."""
    if lease := claim_job(kind=kind, target=target):
        with holding(lease):
            import_string(settings.SYMFONIC_JOBS[kind].handler)(lease)
    return bool(lease)


def perform_due(kind, scope=None):
    """By default every tenant's, until none is due."""
    jobs = Job.objects.filter(kind=kind, **{"tenant": scope.tenant_id} if scope else {})
    while job := jobs.filter(due_at__lte=timezone.now()).order_by("due_at", "pk").first():
        perform_job(kind, job.target)
    if not connection.in_atomic_block:
        connection.close()


def perform_now(kind, scope):
    """The tenant's own job of this kind, to its end."""
    set_due(scope, kind=kind, target=scope.tenant_id)
    perform_due(kind, scope)


def fire_due_reminders():
    perform_due("reminder")
