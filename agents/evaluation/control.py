"""Starting and stopping an evaluation, and saving a case of the tenant's own."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.domains import get_domain
from agents.evaluation.sandbox import SAVED, TRIAL_BLOCK
from agents.gateway.connections import model_of
from agents.gateway.provider import check_budget
from agents.models import CaseResult, Evaluation, SavedCase, Status
from agents.prompts.blocks import draft_block
from agents.suites import Case, Suite, parse_case
from tenants.audit import audit, lock_tenant
from tenants.errors import Conflict, Forbidden, Invalid, NotFound
from tenants.jobs import lease_end, set_due
from tenants.models import Job, Role
from tenants.roles import is_operator
from tenants.scope import Scope, scoped

JOB_KIND = "evaluation"


def suite_names(scope: Scope) -> list[str]:
    with scoped(scope):
        has_saved = SavedCase.objects.filter(tenant=scope.tenant_id).exists()
    return [each.name for each in get_domain(scope.tenant.domain).suites] + [SAVED] * has_saved


def find_suite(scope: Scope, name: str) -> Suite | None:
    """The domain's suite of that name, or else its first, whose data other cases are run on."""
    suites = get_domain(scope.tenant.domain).suites
    return next((each for each in suites if each.name == name), next(iter(suites), None))


def evaluations_of(scope: Scope) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(tenant=scope.tenant_id)


def find_evaluation(scope: Scope, evaluation_id: UUID) -> Evaluation:
    with scoped(scope):
        if found := evaluations_of(scope).filter(pk=evaluation_id).first():
            return found
    raise NotFound("There is no such evaluation.")


def start_evaluation(
    scope: Scope,
    *,
    suite: str | Suite = "",
    model: str = "",
    instruction: str = "",
    held_out: bool | None = None,
    names: Sequence[str] = (),
    wake_worker: bool = True,
) -> Evaluation:
    """By default, the domain's first suite with the tenant's model.

    `held_out` and `names` narrow the cases. With `wake_worker=False` the caller performs it.
    """
    _require_operator(scope)
    own, (name, cases) = scope.tenant.model, _cases_of(scope, suite)
    if unknown := set(names) - {case.name for case, _ in cases}:
        raise Invalid(f"The suite {name} has no case named “{min(unknown)}”.")
    cases = [(x, pk) for x, pk in cases if held_out in (None, x.held_out)]
    if not (cases := [(x, pk) for x, pk in cases if not names or x.name in names]):
        raise Invalid(f"No case of the suite {name} is of that kind.")
    if instruction.strip():
        admin = Scope(scope.tenant_id, role=Role.ADMIN)
        instruction = draft_block(admin, name=TRIAL_BLOCK, text=instruction)[0].text
    with scoped(scope):
        lock_tenant(scope)
        if not model:
            check_budget(scope)
        _stop_abandoned(scope)
        evaluation = evaluations_of(scope).create(
            tenant_id=scope.tenant_id,
            suite=name[:50],
            model=model or model_of(scope),
            uses_own_key=_provider(model or own) == _provider(own) != "",
            instruction=instruction.strip(),
        )
        CaseResult.objects.bulk_create(
            CaseResult(
                tenant_id=scope.tenant_id,
                evaluation=evaluation,
                position=position,
                saved_case_id=saved_id,
                name=case.name,
                definition=case.as_json(),
            )
            for position, (case, saved_id) in enumerate(cases)
        )
        set_due(scope, kind=JOB_KIND, target=evaluation.pk, at=None if wake_worker else lease_end())
        audit(scope, "evaluation.started", evaluation.pk, cases=len(cases))
    return evaluation


def stop_evaluation(scope: Scope, *, evaluation_id: UUID) -> None:
    """The case that is under way ends first."""
    _require_operator(scope)
    with scoped(scope):
        lock_tenant(scope)
        running = evaluations_of(scope).filter(pk=evaluation_id, status=Status.RUNNING)
        if running.update(status=Status.CANCELLED):
            audit(scope, "evaluation.stopped", evaluation_id)


def save_case(scope: Scope, *, person_id: UUID, definition: object) -> SavedCase:
    """It holds that person's words, and is erased with them."""
    _require_operator(scope)
    case = parse_case(definition)
    with scoped(scope):
        lock_tenant(scope)
        if SavedCase.objects.filter(tenant=scope.tenant_id, name=case.name).exists():
            raise Conflict(f"There is a case named “{case.name}” already.")
        saved = SavedCase.objects.create(
            tenant_id=scope.tenant_id,
            person_id=person_id,
            name=case.name,
            definition=case.as_json(),
        )
        audit(scope, "evaluation.case_saved", saved.pk)
    return saved


def delete_case(scope: Scope, *, case_id: UUID) -> None:
    """With its results."""
    _require_operator(scope)
    with scoped(scope):
        lock_tenant(scope)
        if SavedCase.objects.filter(tenant=scope.tenant_id, pk=case_id).delete()[0]:
            audit(scope, "evaluation.case_deleted", case_id)


def _provider(model: str) -> str:
    return model.partition(":")[0]


def _require_operator(scope: Scope) -> None:
    if not is_operator(scope):
        raise Forbidden("Evaluations are for admins.")


def _cases_of(scope: Scope, suite: str | Suite) -> tuple[str, list[tuple[Case, UUID | None]]]:
    if isinstance(suite, Suite):
        return suite.name, [(case, None) for case in suite.cases()]
    known = suite_names(scope)
    if (name := suite or next(iter(known), "")) not in known:
        listed = f"Its suites: {', '.join(known)}." if known else "Give the path of a TOML file."
        raise Invalid(f"This tenant has no suite{f' named {name!r}' * bool(name)}. {listed}")
    if name != SAVED and (found := find_suite(scope, name)):
        return _cases_of(scope, found)
    with scoped(scope):
        saved = list(SavedCase.objects.filter(tenant=scope.tenant_id).order_by("created_at"))
    return name, [(parse_case(each.definition), each.pk) for each in saved]


def _stop_abandoned(scope: Scope) -> None:
    """There is one sandbox. An evaluation whose process has died does not keep it."""
    now = timezone.now()
    jobs = Job.objects.filter(tenant=scope.tenant_id, kind=JOB_KIND)
    abandoned = list(jobs.filter(due_at__lt=now).exclude(lease=None).select_for_update())
    if jobs.count() > len(abandoned):
        raise Conflict("An evaluation is under way. Wait for it, or stop it in the admin.")
    jobs.delete()
    evaluations_of(scope).filter(status=Status.RUNNING).update(status=Status.CANCELLED)
