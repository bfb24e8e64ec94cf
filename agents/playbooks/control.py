"""What a person does to performances: start one, and stop it."""

from collections.abc import Mapping
from uuid import UUID

from django.conf import settings
from django.utils.text import Truncator

from agents.gateway.provider import check_budget
from agents.models import Conversation, Performance, Playbook, Status
from agents.playbooks import EngineState, advance, create_engine
from agents.playbooks.library import playbooks_in_use, refusals, require_approved
from agents.playbooks.recordings import active_run, find_performance, performances_of, record
from agents.playbooks.runner import queue_next
from agents.runs.control import cancel_run
from agents.scores.pauses import ConfirmFit, GoGate
from agents.scores.values import TEXT_LIMIT
from memory.index.similarity import best_likeness
from memory.text.hygiene import scrub_text
from tenants.audit import audit, lock_tenant
from tenants.errors import Conflict, Invalid
from tenants.scope import Scope, scoped
from tenants.text import checked_text, storable

MOST_AT_ONCE = 10  # For one person.
NEAR = 0.3  # A playbook that is less like the problem than this is not proposed.
FITS = ConfirmFit(fits=True)


def start_performance(
    scope: Scope,
    *,
    playbook: Playbook | None = None,
    problem: str = "",
    context: Mapping[str, str] | None = None,
    go: bool = False,
) -> Performance:
    """In a conversation of its own. It waits at the go-gate, unless `go` passes that.

    With no playbook, the nearest to the problem is proposed, or else a plan is drafted.
    """
    if scope.person_id is None:
        raise Invalid("A performance needs a person.")
    is_named = playbook is not None
    if playbook:
        start = engine_for(playbook, problem, context or {})
    elif go or context:
        raise Invalid("Name a playbook to give it context or the go-ahead.")
    else:
        playbook, start = _proposal(scope, problem)
    if go:
        gate_of(start)
    with scoped(scope), refusals():
        check_budget(scope)
        lock_tenant(scope)
        if playbook:
            require_approved(playbook)
        if performances_of(scope).filter(status=Status.RUNNING).count() >= MOST_AT_ONCE:
            raise Conflict(
                f"{MOST_AT_ONCE} of your playbooks are under way or waiting. Stop one first.",
                code="too_many_performances",
            )
        name = playbook.pattern.name if playbook else ""
        subject = name if is_named else " ".join(start.problem.split())
        conversation = Conversation.objects.create(
            tenant_id=scope.tenant_id,
            person_id=scope.person_id,
            title=Truncator(f"Playbook: {subject}").chars(70)[:80],
        )
        performance = Performance.objects.create(
            tenant_id=scope.tenant_id,
            conversation=conversation,
            playbook=playbook,
            name=name,
            start=start.to_json(),
        )
        audit(scope, "performance.started", performance.pk, playbook=performance.playbook_id)
        state = record(performance, start, FITS) if is_named else start
        state = record(performance, state, GoGate(go=True)) if go else state
        queue_next(scope, performance, state)
    return performance


def cancel_performance(scope: Scope, *, performance_id: UUID) -> Performance:
    """What its beats have done stands. One that has ended stays as it is."""
    performance = find_performance(scope, performance_id)
    # A run may end, and queue the next, just before it is stopped.
    while run := active_run(performance):
        cancel_run(scope, run_id=run.pk)
    return find_performance(scope, performance_id)


def engine_for(playbook: Playbook, problem: str, context: Mapping[str, str]) -> EngineState:
    pattern = playbook.pattern
    if unknown := sorted(set(context) - set(pattern.required_context)):
        wanted = ", ".join(pattern.required_context) or "none"
        raise Invalid(f"“{storable(unknown[0][:40])}” is not context of this playbook: {wanted}.")
    if not problem.strip() and not pattern.uses_problem:
        problem = pattern.usual_problem
    values = {key: _taken_in(value, key) for key, value in context.items() if value.strip()}
    with refusals():
        return create_engine(
            _taken_in(problem, "problem"), pattern=pattern.name, patterns=[pattern], context=values
        )


def gate_of(start: EngineState) -> EngineState:
    """The state at the go-gate, for one who cannot be asked for context."""
    with refusals():
        state = advance(start, FITS)
    if state.pause and state.pause.missing:
        needed = ", ".join(state.pause.missing)
        raise Invalid(f"This playbook needs context: {needed}.", code="missing_context")
    return state


def _proposal(scope: Scope, problem: str) -> tuple[Playbook | None, EngineState]:
    problem = _taken_in(problem, "problem")
    with scoped(scope):
        playbooks = list(playbooks_in_use(scope))
    about = [f"{each.pattern.name}\n{each.pattern.description}".strip() for each in playbooks]
    likeness = dict(zip(playbooks, best_likeness(problem, about), strict=True))
    nearest = max(playbooks, key=likeness.__getitem__, default=None)
    with refusals():
        if nearest and likeness[nearest] >= NEAR:
            return nearest, engine_for(nearest, problem, {})
        if settings.SYMFONIC_MODEL == "offline":
            raise Invalid("No playbook is near that, and drafting one needs a language model.")
        return None, create_engine(problem)


def _taken_in(text: str, name: str) -> str:
    return scrub_text(checked_text(text, name=name, limit=TEXT_LIMIT))
