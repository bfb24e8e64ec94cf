"""Which tools failed in a run. Memory knows no runs, so reflection is given this."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from agents.kernel.events import ToolResultEvent
from agents.models import RunEvent, RunPause
from tenants.scope import Scope, scoped


def failed_tools(scope: Scope, runs: Collection[UUID]) -> dict[UUID, list[str]]:
    """Not in a run that paused, where an error may be the person's own refusal."""
    results = RunEvent.objects.filter(run__in=runs, type="tool_result")
    results = results.exclude(run__in=RunPause.objects.filter(run__in=runs).values("run"))
    failed: dict[UUID, list[str]] = defaultdict(list)
    with scoped(scope):
        for run_id, data in results.order_by("sequence").values_list("run", "data").iterator(100):
            result = ToolResultEvent.model_validate_json(data)
            if result.is_error and result.tool_name not in failed[run_id]:
                failed[run_id].append(result.tool_name)
    return dict(failed)
