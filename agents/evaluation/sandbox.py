"""A tenant's sandbox: its model, prompt blocks, skills and playbooks, over throw-away data."""

from uuid import uuid4

from django.conf import settings
from django.db import transaction

from agents.gateway.connections import connect_model, connection_of
from agents.models import Evaluation, Status
from agents.playbooks.library import approve_playbook, approved_playbooks, save_playbook
from agents.prompts.blocks import latest_versions, save_block
from agents.suites import Suite
from memory.skills import Skill, approve_skill, skills_in_use
from memory.store.writes import write_memory
from tenants.audit import lock_tenant
from tenants.errors import Conflict
from tenants.models import Role, Tenant
from tenants.privacy.erasure import Erasure, erase_sandbox
from tenants.scope import Scope, scoped

TRIAL_BLOCK = "on-trial"
SAVED = "saved"  # The suite of the tenant's own cases.
_SKILL_FIELDS = ("name", "steps", "tools", "first_tool", "preconditions")


def sandbox_of(scope: Scope) -> Scope:
    with scoped(scope):
        lock_tenant(scope)
        fresh = {"slug": f"sandbox-{uuid4().hex}", **_details(scope)}
        sandbox, _ = Tenant.objects.get_or_create(fresh, sandbox_of_id=scope.tenant_id)
    return Scope(sandbox.pk, role=Role.ADMIN)


def reset_sandbox(scope: Scope, evaluation: Evaluation, suite: Suite | None) -> Scope:
    """Empty it, and give it the tenant's settings and the suite's data. No memory is copied."""
    sandbox = sandbox_of(scope)
    erase_sandbox(sandbox)
    own = connection_of(scope) if evaluation.uses_own_key else None
    if evaluation.uses_own_key and not (own and evaluation.model.startswith(f"{own.provider}:")):
        raise Conflict("The tenant's model was changed or disconnected meanwhile.")
    connect_model(sandbox, own)
    with scoped(sandbox):
        # With no model of its own, it has the server's roles and fallback too.
        is_default = not own and evaluation.model == settings.SYMFONIC_MODEL
        model = "" if is_default else evaluation.model
        Tenant.objects.filter(pk=sandbox.tenant_id).update(model=model, **_details(scope))
    sandbox = Scope(sandbox.tenant_id, role=Role.ADMIN)
    _copy_instructions(scope, sandbox)
    if evaluation.instruction:
        save_block(sandbox, name=TRIAL_BLOCK, text=evaluation.instruction)
    if suite:
        suite.setup(sandbox)
    return sandbox


def clear_sandbox(scope: Scope) -> None:
    sandbox = sandbox_of(scope)
    erase_sandbox(sandbox)
    if sandbox.tenant.model:
        connect_model(sandbox, None)


def clear_on_erasure(erasure: Erasure) -> None:
    """The sandbox may hold a person's saved case. Erasing a tenant ends its evaluation."""
    scope = erasure.scope
    playing = Evaluation.objects.filter(tenant=scope.tenant_id, status=Status.RUNNING, suite=SAVED)
    if erasure.person and not playing.update(status=Status.CANCELLED):
        return
    if Tenant.objects.filter(sandbox_of=scope.tenant_id).exists():
        transaction.on_commit(lambda: clear_sandbox(scope))


def _details(scope: Scope) -> dict[str, str]:
    return {x: getattr(scope.tenant, x) for x in ("name", "domain", "timezone", "currency")}


def _copy_instructions(scope: Scope, sandbox: Scope) -> None:
    with scoped(scope):
        blocks = list(latest_versions(scope).exclude(text=""))
        skills = [each.skill for each in skills_in_use(Scope(scope.tenant_id))]
        patterns = [each.pattern for each in approved_playbooks(scope)]
    for block in blocks:
        save_block(sandbox, name=block.name, text=block.text)
    for skill in skills:
        fields = {name: getattr(skill, name) for name in _SKILL_FIELDS}
        copy = write_memory(sandbox, Skill(skill.description, shared=True, **fields))
        approve_skill(sandbox, memory_id=copy.memory.pk)
    with scoped(sandbox):
        built_in = [each.pattern for each in approved_playbooks(sandbox)]
    for pattern in (each for each in patterns if each not in built_in):
        saved = save_playbook(sandbox, definition=pattern.to_json())
        approve_playbook(sandbox, playbook_id=saved.pk)
