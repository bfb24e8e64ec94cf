"""Starting and cancelling performances."""

from collections.abc import Mapping
from uuid import UUID

from django.utils.text import Truncator

from agents.gateway.connections import is_offline
from agents.gateway.provider import check_budget
from agents.models import Conversation, Performance, Playbook, Status
from agents.playbooks import EngineState, advance, create_engine
from agents.playbooks.library import approved_playbooks, as_invalid, require_approved
from agents.playbooks.recordings import active_run, find_performance, performances_of, record_step
from agents.playbooks.runner import queue_next_run
from agents.runs.control import cancel_run
from agents.scores.pauses import ConfirmFit, GoGate
from agents.scores.values import MAX_TEXT
from memory.index.similarity import max_similarity
from memory.text.hygiene import scrub_text
from tenants.audit import audit, lock_tenant
from tenants.errors import Conflict, Forbidden, Invalid
from tenants.scope import Scope, scoped
from tenants.text import clean_text, storable

MAX_RUNNING = 10  # For one person.
MIN_SIMILARITY = 0.3  # To the problem, for a playbook to be proposed.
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
    if scope.is_customer:
        raise Forbidden("Playbooks are for staff.")
    is_named = playbook is not None
    if playbook:
        start = initial_state(playbook, problem, context or {})
    elif go or context:
        raise Invalid("Name a playbook to give it context or the go-ahead.")
    else:
        playbook, start = _propose_playbook(scope, problem)
    if go:
        advance_to_gate(start)
    with scoped(scope), as_invalid():
        check_budget(scope)
        lock_tenant(scope)
        if playbook:
            require_approved(playbook)
        if performances_of(scope).filter(status=Status.RUNNING).count() >= MAX_RUNNING:
            raise Conflict(
                f"{MAX_RUNNING} of your playbooks are under way or waiting. Stop one first.",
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
        state = record_step(performance, start, FITS) if is_named else start
        state = record_step(performance, state, GoGate(go=True)) if go else state
        queue_next_run(scope, performance, state)
    return performance


def cancel_performance(scope: Scope, *, performance_id: UUID) -> Performance:
    """Its beats' effects are not undone. One that has ended stays as it is."""
    performance = find_performance(scope, performance_id)
    # A run may end, and queue the next, just before it is stopped.
    while run := active_run(performance):
        cancel_run(scope, run_id=run.pk)
    return find_performance(scope, performance_id)


def initial_state(playbook: Playbook, problem: str, context: Mapping[str, str]) -> EngineState:
    pattern = playbook.pattern
    if unknown := sorted(set(context) - set(pattern.required_context)):
        wanted = ", ".join(pattern.required_context) or "none"
        raise Invalid(f"“{storable(unknown[0][:40])}” is not context of this playbook: {wanted}.")
    if not problem.strip() and not pattern.uses_problem:
        problem = pattern.usual_problem
    values = {
        key: _validate_and_redact(value, key) for key, value in context.items() if value.strip()
    }
    with as_invalid():
        return create_engine(
            _validate_and_redact(problem, "problem"),
            pattern=pattern.name,
            patterns=[pattern],
            context=values,
        )


def advance_to_gate(start: EngineState) -> EngineState:
    """The state at the go-gate, for a caller that cannot ask for missing context."""
    with as_invalid():
        state = advance(start, FITS)
    if state.pause and state.pause.missing:
        needed = ", ".join(state.pause.missing)
        raise Invalid(f"This playbook needs context: {needed}.", code="missing_context")
    return state


def _propose_playbook(scope: Scope, problem: str) -> tuple[Playbook | None, EngineState]:
    problem = _validate_and_redact(problem, "problem")
    with scoped(scope):
        playbooks = list(approved_playbooks(scope))
    about = [f"{each.pattern.name}\n{each.pattern.description}".strip() for each in playbooks]
    likeness = dict(zip(playbooks, max_similarity(problem, about), strict=True))
    nearest = max(playbooks, key=likeness.__getitem__, default=None)
    with as_invalid():
        if nearest and likeness[nearest] >= MIN_SIMILARITY:
            return nearest, initial_state(nearest, problem, {})
        if is_offline(scope):
            raise Invalid("No playbook is near that, and drafting one needs a language model.")
        return None, create_engine(problem)


def _validate_and_redact(text: str, name: str) -> str:
    return scrub_text(clean_text(text, name=name, limit=MAX_TEXT))
