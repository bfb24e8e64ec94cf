"""A turn that its worker could not pay for is a 402, as one that was refused at once is."""

import time

from rest_framework.response import Response

from agents.api.schemas.runs import BudgetSpent
from agents.models import WORKING, ModelCall, Run
from agents.runs import summary
from agents.runs.conversations import find_run
from tenants.budgets import CODES, OverBudget, budget_of
from tenants.schemas import Fault
from tenants.scope import Scope, scoped

PATIENCE_SECONDS, POLL_SECONDS = 30, 0.05


def refusal_of(run: Run) -> Response | None:
    """With the run, whose tools may have done something before the money ran out."""
    if run.error_code not in CODES:
        return None
    error = Fault(code=run.error_code, message=run.error_message)
    return Response(BudgetSpent(error=error, run=summary.Run.of(run)), OverBudget.status)


def once_funded(scope: Scope, run: Run) -> Run:
    """A stream's status cannot be taken back, so under a budget it waits for the first call."""
    if budget_of(scope) is None:
        return run
    calls = ModelCall.objects.filter(tenant=scope.tenant_id, run_id=run.pk, purpose="turn")
    give_up = time.monotonic() + PATIENCE_SECONDS
    while run.status in WORKING and time.monotonic() < give_up:
        time.sleep(POLL_SECONDS)
        with scoped(scope):
            run = find_run(scope, run.pk)
            if calls.exists():
                break
    return run
