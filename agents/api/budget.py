"""Gives a 402 for a turn that runs out of budget in its worker, as for one refused up front."""

import time

from pydantic import Field
from rest_framework.response import Response

from agents.models import WORKING, ModelCall, Run
from agents.runs import summary
from agents.runs.conversations import find_run
from tenants.budgets import CODES, OverBudget, budget_of
from tenants.schemas import Error, Fault
from tenants.scope import Scope, scoped

TIMEOUT_SECONDS, POLL_SECONDS = 30, 0.05


class BudgetSpent(Error):
    run: summary.Run | None = Field(None, description="Given if the money ran out after it began.")


def over_budget_response(run: Run) -> Response | None:
    """It includes the run, whose tools may have done something before the money ran out."""
    if run.error_code not in CODES:
        return None
    error = Fault(code=run.error_code, message=run.error_message)
    return Response(BudgetSpent(error=error, run=summary.Run.of(run)), OverBudget.status)


def wait_until_funded(scope: Scope, run: Run) -> Run:
    """Under a budget, wait for the first model call: a stream's status cannot be changed later."""
    if budget_of(scope) is None:
        return run
    calls = ModelCall.objects.filter(tenant=scope.tenant_id, run_id=run.pk, purpose="turn")
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while run.status in WORKING and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        with scoped(scope):
            run = find_run(scope, run.pk)
            if calls.exists():
                break
    return run
