import pytest

from agents.playbooks.library import approve_playbook, find_version, save_playbook
from memory.skills import Skill, approve_skill
from memory.store.writes import write_memory
from tests.admin.operator import Operator
from tests.agents.playbooks.stage import plan, verdict


@pytest.fixture
def operator(owner):
    return Operator(owner.user, owner.tenant)


def form(*beats, initial=0, **fields):
    names = ("step", "level", "instrument", "directive")
    rows = {f"form-{n}-{k}": v for n, x in enumerate(beats) for k, v in zip(names, x, strict=True)}
    return {"form-TOTAL_FORMS": len(beats), "form-INITIAL_FORMS": initial, **rows, **fields}


def test_a_playbook_is_written_edited_and_approved(operator, scope):
    look, blank = ("Look", 2, "analyze", "Look at\r\n{shelf_name}."), ("", 3, "analyze", "")
    about = {"name": "Shelves", "required_context": "shelf name,"}
    operator.post("agents_playbook_new", **form(look, blank, **about))
    first = find_version(scope, "shelves")
    assert [beat.directive for beat in first.pattern.beats] == ["Look at\n{shelf_name}."]
    assert "Shelves" in operator.read("index")
    operator.post("agents_playbook_approve", first.pk)

    rule = ("Rule", 8, "decide", "Choose.")
    page = operator.post("agents_playbook_edit", first.pk, **form(blank, rule, initial=1, **about))

    assert "<ins>Rule (decide, level 8): Choose.</ins>" in page
    assert "<del>Look (analyze" in page
    assert "Unusual" in page
    assert [find_version(scope, "shelves", n).status for n in (1, 2)] == ["approved", "draft"]


def test_an_illegal_beat_is_named_and_what_was_typed_stays(operator):
    page = operator.post("agents_playbook_new", **form(("Plan", 7, "order", "Keep me."), name="x"))

    assert "The beat “Plan” is illegal" in page
    assert "Keep me.</textarea>" in page


def test_an_approved_skill_has_a_button_that_drafts_a_playbook(operator, scope):
    skill = write_memory(scope, Skill("Close up", name="Closing", steps=["Lock the door."])).memory
    assert "Make a playbook" not in operator.read("memory_skillversion_change", skill.pk)
    approve_skill(scope, memory_id=skill.pk)
    assert "Make a playbook" in operator.read("memory_skillversion_change", skill.pk)

    assert "Lock the door." in operator.post("agents_playbook_from_skill", skill.pk)
    assert find_version(scope, "closing").status == "draft"


def test_two_performances_stand_side_by_side_marked_where_they_diverge(operator, stage, model):
    playbook = stage.approved()
    first = stage.start(playbook, go=True)
    model.scripts["turn"].extend(["Noted.", verdict("failed", 0.5, end_early=True), "No way."])
    chosen = [stage.start(playbook, go=True)["id"], first["id"]]

    def compare(ids):
        fields = {"action": "compare_selected", "index": 0, "_selected_action": ids}
        return operator.post("agents_performance_changelist", **fields)

    page = compare(chosen)
    assert "They differ from step 2. Both followed the same plan." in page
    assert "Step 1 agrees" in page
    assert "Step 2 differs in: outcome, early end, output" in page
    assert "Step 3 differs in: played" in page
    assert "exactly two" in compare(chosen[:1])
    assert "It reached the same end" in operator.post("agents_performance_replay", first["id"])


def test_the_words_of_a_retired_version_are_saved_as_a_draft(stage, scope):
    first = stage.approved("Look.")
    stage.approved("Look again.")
    approve_playbook(scope, playbook_id=first.pk)

    saved = save_playbook(scope, definition=plan("Look again."))

    assert (saved.version, saved.status) == (3, "draft")
