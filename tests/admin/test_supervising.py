"""What an operator reads and decides: traces, the review queue, reports, people and the log."""

import json
import re

import pytest
from django.utils.html import strip_tags

from agents.kernel import events as e
from agents.kernel.messages import Context
from agents.playbooks.library import approve_playbook, find_version, save_playbook
from memory.consolidation.runner import consolidate
from memory.skills import Skill, approve_skill, edit_skill, find_skill, toggle_skill
from memory.store.facts import Fact
from tenants.errors import Conflict, Invalid
from tenants.keys import key_scope
from tenants.members import change_role, remove_member
from tenants.scope import Scope
from tests.admin.operator import url
from tests.agents.pages.members import Member, reply
from tests.memory.api.conftest import Caller
from tests.memory.test_facts import write
from tests.privacy.scanning import erase, tables_holding
from tests.support.forms import form_with

UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}")


def playbook(directive):
    beat = {"step": "Count", "level": 2, "instrument": "analyze", "directive": directive}
    return {"name": "stocktake", "beats": [beat]}


def test_a_trace_still_names_a_skill_that_is_out_of_use(operator, owner, scope):
    skill = write(scope, Skill("Restock the shelf", name="Restock", shared=True))
    approve_skill(scope, memory_id=skill.pk)
    used = e.ContextEvent(context=(Context(kind="skill", text="", ref=str(skill.pk)),))
    run = Member(owner).past_run(events=[used, *reply("Done.")])
    toggle_skill(scope, memory_id=skill.pk, enabled=False)
    assert "Restock, version 1 (since disabled)" in operator.read("agents_run_change", run.pk)
    approve_skill(scope, memory_id=edit_skill(scope, memory_id=skill.pk, steps=["Count"]).pk)
    assert "Restock, version 1 (since retired)" in operator.read("agents_run_change", run.pk)
    assert ">Enable<" not in operator.read("memory_skillversion_change", skill.pk)
    with pytest.raises(Conflict):
        toggle_skill(scope, memory_id=skill.pk, enabled=True)


def test_a_misspelt_tool_is_refused_with_the_real_ones(scope, key):
    pair = ["low_stok", "update_stock"]
    refusal = Caller(key).post("/memories/procedural", 400, content="Restock", preconditions=[pair])
    assert re.search(r"Did you mean list_low_stock\?.*remember.*update_stock", json.dumps(refusal))
    draft = write(scope, Skill("Restock", preconditions=[pair]))
    for act in (approve_skill, edit_skill):
        with pytest.raises(Invalid, match="no tool low_stok"):
            act(scope, memory_id=draft.pk)


def test_approving_an_edit_takes_the_earlier_draft_out_of_the_queue(operator, scope):
    first = write(scope, Skill("Restock the shelf", shared=True))
    approve_skill(scope, memory_id=edit_skill(scope, memory_id=first.pk, steps=["Count"]).pk)
    *_, edit = (save_playbook(scope, definition=playbook(x)) for x in ("Count.", "Count twice."))
    approve_playbook(scope, playbook_id=edit.pk)
    assert find_skill(scope, first.pk).status == find_version(scope, "stocktake", 1).status
    assert 'Drafts waiting</dt><dd class="value">0<' in operator.read("index")


def test_a_new_playbook_cannot_take_anothers_name(operator, scope):
    save_playbook(scope, definition=playbook("Count."))
    form = form_with(operator.client, url("agents_playbook_new"), "name")
    beat = {"form-0-step": "Look", "form-0-directive": "Look."}
    assert "A playbook has this name" in form.send(operator.client, name="Stocktake", **beat).text
    assert find_version(scope, "stocktake").version == 1


def test_a_report_opens_with_what_matters_in_plain_words(operator, scope):
    for words in ("Hill Farm is often late", "We buy milk from Arla", "We buy our milk from Arla"):
        write(scope, Fact(words))
    report = consolidate(Scope(scope.tenant_id))
    page = operator.read("memory_report_change", report.pk)
    top = " ".join(strip_tags(page[page.index("<main") : page.index("<details")]).split())
    assert "This run flagged 1 sign of trouble and merged 1 duplicate. It also made" in top
    assert "Have a look at the signs of trouble and the merges." in top
    assert f"{operator.user.username}’s memory" in top
    assert "Flagged as troublewas No, now Yes" in top
    assert not re.search(r"ttl|[Tt]ag risk|[{}]|New name", top)
    assert "New name" in operator.read("memory_report_change", report.pk, bookkeeping="")
    write(scope, Fact("The van is broken"))
    later = consolidate(Scope(scope.tenant_id))
    refusal = strip_tags(operator.read("memory_report_undo", report.pk))
    assert (f"{later} came later" in refusal, UUID.search(refusal)) == (True, None)


def test_the_audit_log_names_who_acted_until_they_are_erased(operator, tenant, make_member):
    member = Member(make_member(tenant))
    write(member.scope, Fact("I like rain"))
    assert member.membership.user.username in operator.read("tenants_auditentry_changelist")
    erase(member.scope)
    page = operator.read("tenants_auditentry_changelist")
    assert (member.membership.user.username in page, "since erased" in page) == (False, True)
    assert "The log is whole" in operator.read("tenants_auditentry_verify")
    assert "rewritten" in operator.read("tenants_auditentry_verify", head=f"1:{'0' * 64}")


def test_an_owner_finds_exports_and_erases_one_person(operator, tenant, make_member):
    member, other = (Member(make_member(tenant)) for _ in range(2))
    write(member.scope, Fact("I keep quokkas"))
    found = operator.read("tenants_person_changelist", q=member.membership.user.username)
    assert [str(x.scope.person_id) in found for x in (member, other)] == [True, False]
    person = member.scope.person_id
    assert b"quokkas" in b"".join(operator.client.post(url("tenants_person_export", person)))
    assert "Nothing was erased" in operator.post("tenants_person_erase", person, confirmation="y")
    operator.post("tenants_person_erase", person, confirmation=f"DELETE-{tenant.slug}")
    assert not tables_holding(tenant, "quokka")


def test_a_key_for_a_colleague_acts_as_them_and_ends_with_them(operator, tenant, make_member):
    colleague = make_member(tenant, "admin")
    form = form_with(operator.client, "/settings/keys", "member")
    page = form.send(operator.client, name="Till", member=colleague.pk).text
    secret = re.search(r'value="(sym_[^"]+)"', page)[1]
    theirs = Member(colleague)
    assert key_scope(secret).person_id == theirs.scope.person_id
    assert f"Acts as {colleague.user.username}" in page
    form_with(theirs.client, "/settings/keys", "name").send(theirs.client, name="A", role="admin")
    change_role(membership=colleague, role="member")
    assert '<span class="badge">Admin' not in operator.client.get("/settings/keys").text
    remove_member(membership=colleague)
    assert key_scope(secret) is None
    assert "read everyone’s conversations" in operator.client.get("/settings/members").text
