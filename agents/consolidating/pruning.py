"""Deep Sleep's pruning alone, on request."""

from uuid import UUID

from agents.domains import domain_named
from agents.observability.consolidation import observed
from memory.consolidation.phases.importance import prune_orphans
from memory.consolidation.runner import Setup, run_now
from memory.models import Report
from tenants.scope import Scope


def prune_memory(scope: Scope, *, dry_run: bool = False, **thresholds: float) -> Report:
    """In this thread, as it calls no model. `thresholds` override the domain's for the phase."""
    name = prune_orphans.__name__
    options = {**domain_named(scope.tenant.domain).phase_options.get(name, {}), **thresholds}

    def setup(report_id: UUID) -> Setup:
        return Setup(phases=[prune_orphans], options={name: options})

    with observed(scope, setup) as watched:
        return run_now(scope, quick=False, dry_run=dry_run, setup=watched)
