import json
import subprocess
import sys

import pytest
from pydantic import ValidationError

from agents import playbooks as pb


def pattern(**fields):
    beats = [
        {"step": "look", "level": 2, "instrument": "analyze", "directive": "Look at {target}."},
        {"step": "ask", "level": 6, "instrument": "question", "directive": "Why {problem}?"},
        {"step": "settle", "level": 8, "instrument": "decide", "directive": "Settle it."},
    ]
    usual = {"name": "inspect", "required_context": ["target"], "beats": beats}
    return pb.Pattern.from_json(usual | fields)


def score(problem="it leaks", target="the roof"):
    return pb.compile_score(pattern(), problem=problem, context={"target": target})


def executor(verdicts=(), output="Seen."):
    def play(cue):
        voices = [{**x.to_json(), "output": output, "confidence": 1} for x in cue.beat.voices]
        verdict = {"outcome": "applied", "confidence": 0.9} | dict(verdicts).get(cue.index, {})
        return {"voices": voices, "verdict": verdict}

    return play


def test_exactly_four_pairs_are_illegal_and_one_is_unusual():
    instruments = ["analyze", "decide", "question", "order", "integrate"]
    found = {(n, x): pb.pair_legality(n, x) for n in range(1, 9) for x in instruments}

    assert {pair: x for pair, x in found.items() if x != "legal"} == {
        (1, "question"): "illegal",
        (1, "integrate"): "illegal",
        (7, "order"): "illegal",
        (8, "order"): "illegal",
        (8, "decide"): "unusual",
    }


def test_a_beat_takes_the_legality_of_its_worst_voice():
    assert pb.beat_legality(8, ["analyze"]) == "legal"
    assert pb.beat_legality(8, ["analyze", pb.Voice(instrument="decide")]) == "unusual"
    assert pb.beat_legality(8, ["order", "decide"]) == "illegal"
    assert pb.is_legal_beat(8, ["decide"])
    assert not pb.is_legal_beat(1, ["analyze", "question"])
    assert not pb.is_legal_beat(3, [])


@pytest.mark.parametrize(("level", "instrument"), [(0, "order"), (9, "order"), (3, "sing")])
def test_an_unknown_level_or_instrument_has_no_legality(level, instrument):
    with pytest.raises(pb.ShapeError):
        pb.pair_legality(level, instrument)


def test_an_illegal_beat_is_refused_by_name():
    beat = {"step": "plan the year", "level": 7, "instrument": "order", "directive": "Plan."}

    with pytest.raises(pb.IllegalBeatError, match=r"“plan the year”.*order.*level 7"):
        pattern(beats=[beat])
    with pytest.raises(pb.IllegalBeatError, match="plan the year"):
        pb.parse_algorithm({"problem": "x", "beats": [beat]})


BEAT = {"step": "look", "level": 2, "instrument": "analyze", "directive": "Look."}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"beats": []}, "beats: .* at least 1"),
        ({"beats": [BEAT | {"step": f"s{n}"} for n in range(21)]}, "at most 20"),
        ({"beats": [BEAT, BEAT]}, "Two beats are named “look”"),
        ({"beats": [BEAT | {"level": 9}]}, "beats.0.level"),
        ({"beats": [BEAT | {"level": True}]}, "beats.0.level"),
        ({"beats": [BEAT | {"directive": " "}]}, "beats.0.directive"),
        ({"beats": [BEAT | {"directive": "Look at {tagret}"}]}, "uses {tagret}"),
        ({"required_context": ["target", "target"]}, "Two keys"),
        ({"required_context": ["target", "problem"]}, "always given"),
        ({"required_context": ["target", "two words"]}, "required_context.1"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_faulty_pattern_is_refused_with_its_cause(fields, cause):
    with pytest.raises(pb.ShapeError, match=cause):
        pattern(**fields)


def test_a_score_has_its_context_in_its_directives_as_plain_text():
    compiled = score(target=r"{problem} \1")

    assert [beat.directive for beat in compiled.beats] == [
        r"Look at {problem} \1.",
        "Why it leaks?",
        "Settle it.",
    ]
    assert [beat.legality for beat in compiled.beats] == ["legal", "legal", "unusual"]


@pytest.mark.parametrize("context", [None, {"target": "  "}, {"other": "x"}])
def test_a_score_needs_its_context(context):
    with pytest.raises(pb.MissingContextError, match="needs: target"):
        pb.compile_score(pattern(), problem="it leaks", context=context)


def test_the_same_input_gives_the_same_id_and_any_other_gives_another():
    one, other = ({"target": "a", "note": "b"}, {"note": "b", "target": "a"})
    ids = [pb.compile_score(pattern(), problem="x", context=each).id for each in (one, other)]

    assert ids[0] == ids[1]
    assert len({score().id, score(problem="it drips").id, score(target="the wall").id}) == 3


def test_a_score_cannot_be_changed():
    compiled = score()

    with pytest.raises(ValidationError):
        compiled.beats[0].directive = "Do nothing."
    with pytest.raises(TypeError):
        compiled.context["target"] = "the wall"


def test_a_score_that_was_altered_is_no_longer_sound():
    plain = json.loads(json.dumps(score().to_json()))
    assert pb.validate_score_shape(plain) == pb.validate_score_shape(score()) == []

    assert pb.validate_score_shape(plain | {"problem": "it drips"}) == [
        "Its id is not that of its content.",
        "Its fingerprint is not that of its content.",
    ]
    assert "beats" in pb.validate_score_shape(plain | {"beats": []})[0]
    plain["beats"][1]["level"] = 1
    assert "“ask” is illegal" in pb.validate_score_shape(plain)[0]


def test_a_fingerprint_ignores_case_and_spacing_only():
    assert pb.fingerprint_problem(" Cafe\u0301  SALES\n") == pb.fingerprint_problem("café sales")
    assert pb.fingerprint_problem("café sales") != pb.fingerprint_problem("café sale")


def test_a_beat_may_have_several_voices_and_each_must_be_heard():
    voices = [{"instrument": "analyze"}, {"instrument": "question"}]
    beat = {"step": "weigh", "level": 4, "voices": voices, "directive": "Weigh it."}
    duet = pb.parse_algorithm({"problem": "x", "beats": [beat]})

    assert pb.perform_score(duet, executor()).beats[0].output == "Seen.\n\nSeen."
    with pytest.raises(pb.ShapeError, match="analyze, question"):
        pb.perform_score(duet, lambda cue: executor()(cue) | {"voices": []})


def test_a_scaffold_has_a_place_for_each_beat_and_no_verdict():
    empty = pb.scaffold_performance(score())

    assert (empty.score_id, empty.outcome, empty.played) == (score().id, "in-progress", ())
    assert [beat.step for beat in empty.beats] == ["look", "ask", "settle"]


@pytest.mark.parametrize(
    ("verdicts", "outcome", "played"),
    [
        ({}, "success", 3),
        ({1: {"outcome": "skipped"}}, "success", 3),
        ({0: {"should_terminate": True}}, "success", 1),
        ({0: {"outcome": "failed"}}, "partial", 3),
        ({2: {"outcome": "failed"}}, "failed", 3),
        ({1: {"outcome": "failed", "should_terminate": True}}, "failed", 2),
    ],
)
def test_verdicts_decide_how_far_a_score_is_played_and_its_outcome(verdicts, outcome, played):
    heard = []

    def play(cue):
        heard.append(len(cue.earlier))
        return executor(verdicts)(cue)

    performance = pb.perform_score(score(), play)

    assert (performance.outcome, len(performance.played)) == (outcome, played)
    assert heard == list(range(played))


@pytest.mark.parametrize("confidence", [-0.1, 1.1, float("nan")])
def test_a_confidence_is_from_zero_to_one(confidence):
    with pytest.raises(pb.ShapeError, match="confidence"):
        pb.perform_score(score(), executor({0: {"confidence": confidence}}))


def test_divergence_names_each_beat_that_differs_and_how():
    saved = pb.perform_score(score(), executor())
    alike = executor({0: {"confidence": 0.85, "reason": "Other words."}}, output=" Seen. ")
    ending = {"outcome": "failed", "confidence": 0.8, "should_terminate": True}

    assert not pb.detect_divergence(saved, pb.perform_score(score(), alike)).diverged
    found = pb.detect_divergence(saved, pb.perform_score(score(), executor({1: ending})))
    assert (found.diverged, found.first, found.same_score) == (True, 1, True)
    assert not found.same_outcome
    assert [x.aspects for x in found.beats] == [("outcome", "early end", "confidence"), ("played",)]


def test_performances_of_different_scores_diverge():
    saved = pb.perform_score(score(), executor())
    short = pb.parse_algorithm({"problem": "x", "beats": [BEAT]})

    found = pb.detect_divergence(saved, pb.perform_score(short, executor(output="Other.")))

    assert not found.same_score
    assert [each.aspects for each in found.beats] == [("output",), ("step",), ("step",)]


def test_the_core_loads_without_django():
    code = "import sys, agents.playbooks; print('django' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
