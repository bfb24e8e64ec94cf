from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.contrib.auth.models import User

from agents.evaluation.control import save_case, start_evaluation
from agents.evaluation.runner import perform_evaluation
from agents.kernel import events as e
from agents.kernel.messages import Context
from agents.kernel.pauses import Pause
from agents.playbooks.control import cancel_performance, start_performance
from agents.playbooks.library import approve_playbook, save_playbook
from agents.prompts.blocks import save_block
from agents.runs import transitions
from agents.runs.ratings import rate_run
from memory.consolidation.runner import consolidate
from memory.models import Memory
from memory.skills import Skill
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.writes import write_memory
from tenants.scope import Scope, scoped
from tests.admin.operator import HOSTILE, Operator
from tests.agents.pages.members import Member, calling, reply


@pytest.fixture
def operator(owner):
    return Operator(owner.user, owner.tenant)


@pytest.fixture
def superuser(tenant):
    return Operator(User.objects.create_superuser(f"root-{tenant.slug}"), tenant)


@pytest.fixture
def shop(tenant, make_member):
    """One of everything, from a plain member who types markup."""
    member = Member(make_member(tenant))
    scope = member.scope
    episode = write_memory(scope, Episode(f"I said {HOSTILE}", speaker="user", thread="t")).memory
    fact = write_memory(scope, Fact(f"Milk is {HOSTILE}", sources=[episode.pk])).memory
    draft = Skill(
        HOSTILE, name=f"Restock {HOSTILE}", steps=["Count", HOSTILE], sources=[episode.pk]
    )
    skill = write_memory(scope, draft).memory
    events = [
        e.ContextEvent(context=(Context(kind="memory", text="", ref=str(fact.pk)),)),
        *calling("low_stock", shelf=HOSTILE),
        e.ToolResultEvent(tool_call_id="c", tool_name="low_stock", result=f"Found {HOSTILE}"),
        *reply(HOSTILE),
    ]
    run = member.past_run(HOSTILE, events, lambda run: transitions.fail(run, "broke", HOSTILE))
    with scoped(scope):
        Memory.objects.filter(pk=fact.pk).update(accesses=5)
    report = consolidate(Scope(tenant.id))
    block = save_block(Scope(tenant.id, role="admin"), name="tone", text=HOSTILE)
    admin = Scope(tenant.id, role="admin")
    beat = {"step": HOSTILE, "level": 3, "instrument": "analyze", "directive": HOSTILE}
    definition = {"name": HOSTILE, "description": HOSTILE, "beats": [beat]}
    playbook = approve_playbook(admin, playbook_id=save_playbook(admin, definition=definition).pk)
    with scoped(scope):
        performance = start_performance(scope, playbook=playbook, go=True)
        cancel_performance(scope, performance_id=performance.pk)
    rate_run(scope, run_id=run.pk, rating="down", comment=HOSTILE)
    case = {"name": HOSTILE, "turn": [{"say": HOSTILE, "has": HOSTILE}]}
    saved = save_case(admin, person_id=scope.person_id, definition=case)
    evaluation = start_evaluation(admin, suite="saved", instruction=HOSTILE, wake_worker=False)
    perform_evaluation(evaluation)
    with scoped(scope):
        result = evaluation.results.get()
        asked = {"tool_call_id": "c", "tool_name": "refund", "arguments": {"why": HOSTILE}}
        request = Pause(kind="approval", summary=HOSTILE, **asked).model_dump(mode="json")
        approval = run.approvals.create(
            id=uuid4(), tenant=tenant, request=request, expires_at=run.created_at
        )
    return SimpleNamespace(
        approval=approval,
        saved=saved,
        evaluation=evaluation,
        result=result,
        block=block,
        member=member,
        episode=episode,
        fact=fact,
        skill=skill,
        run=run,
        report=report,
        playbook=playbook,
        performance=performance,
    )
