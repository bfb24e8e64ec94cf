import json

import pytest

from agents.models import ModelCall
from agents.playbooks.drafts import draft_from_performance
from agents.playbooks.recordings import find_performance, recording_of
from tenants.errors import Invalid
from tenants.scope import scoped
from tests.agents.playbooks.stage import outcomes, plan

STRANGE = "Tune the harpsichord"


def drafted(*directives, **beat):
    draft = plan(*directives, name="tuning", description="")
    return json.dumps(draft | {"beats": [each | beat for each in draft["beats"]]})


def to_drafting(stage, complexity="1"):
    return stage.reply(stage.start(problem=STRANGE), complexity)


def test_the_nearest_playbook_is_proposed_and_its_context_asked_for(stage, model):
    fit = stage.start(problem="Why have our sales dropped?")
    assert (fit["waits_for"], fit["playbook"]) == ("confirm-fit", "why did sales change?")

    again = stage.reply(fit, "perhaps")
    assert again["pause"]["summary"].startswith("Answer yes or no.")
    asked = stage.reply(again, "Yes")
    assert (asked["waits_for"], asked["pause"]["summary"]) == (
        "elicit-context",
        "What is the period?",
    )
    asked = stage.reply(asked, "x" * 2001)
    assert "2,000 characters" in asked["pause"]["summary"]
    gate = stage.reply(asked, "last week")

    assert (gate["waits_for"], gate["context"]) == ("go-gate", {"period": "last week"})
    assert model.requests["turn"] == []


def test_a_plan_is_drafted_revised_and_performed_through_all_six_pauses(stage, model, scope):
    model.scripts["playbook"].extend([drafted("Listen."), drafted("Listen.", "Turn the pegs.")])
    size = stage.reply(stage.start(problem="Why have our sales dropped?"), "no")
    assert size["pause"]["options"] == ["1: simple", "2: moderate", "3: involved", "4: hard"]

    first = stage.reply(stage.reply(size, "9"), "2: moderate")
    assert [beat["directive"] for beat in first["beats"]] == ["Listen."]
    second = stage.reply(first, "Add the pegs")
    done = stage.reply(stage.reply(second, "Use this plan"), approved=True)

    case = json.loads(model.requests["playbook"][1].messages[0].text)
    assert (case["feedback"], case["most_beats"]) == ("Add the pegs", 5)
    assert "top_sellers" in case["tools"]
    assert (done["playbook"], done["version"], outcomes(done)) == ("tuning", None, ["applied"] * 2)
    performance = find_performance(scope, done["id"])
    assert [each["kind"] for each in recording_of(performance)["resolutions"]] == [
        "confirm-fit",
        "classify-complexity",
        *["draft-pattern-round"] * 2,
        "go-gate",
        *["perform-beat"] * 2,
    ]
    with scoped(scope):
        assert ModelCall.objects.filter(purpose="playbook").count() == 2
    assert draft_from_performance(scope, performance=performance).status == "draft"


def test_an_illegal_draft_costs_a_round_and_is_never_shown(stage, model):
    model.scripts["playbook"].extend(
        [drafted("Plan.", level=8, instrument="order"), drafted("Go.")]
    )

    shown = to_drafting(stage)

    assert shown["pause"]["summary"].startswith("Draft 2 of at most 6")
    assert "“Step 1” is illegal" in model.requests["playbook"][1].messages[0].text


def test_drafting_ends_after_six_rounds(stage, model):
    model.scripts["playbook"].extend([drafted("Listen.")] * 7)
    shown = to_drafting(stage)
    while shown["pause"]:
        shown = stage.reply(shown, "Another")

    assert (shown["status"], shown["reason"]) == ("cancelled", "No draft was accepted in 6 rounds.")
    assert len(model.requests["playbook"]) == 6


def test_a_reply_that_is_no_plan_fails_visibly(stage, model):
    shown = to_drafting(stage)

    assert shown["status"] == "failed"
    assert shown["reason"].startswith("No plan could be drafted.")


def test_declining_a_question_ends_it(stage, model):
    shown = stage.reply(stage.start("why did sales change?"), approved=False)

    assert (shown["status"], shown["score_id"]) == ("cancelled", None)


def test_with_no_model_nothing_is_drafted(stage):
    with pytest.raises(Invalid, match="needs a language model"):
        stage.start(problem=STRANGE)

    shown = stage.reply(stage.start(problem="What should I reorder?"), "no")
    assert shown["status"] == "failed"
    assert "needs a language model" in shown["reason"]
