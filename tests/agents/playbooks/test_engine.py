import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import playbooks as pb

KEYS = ("period", "place")
KINDS = (
    "confirm-fit",
    "classify-complexity",
    "draft-pattern-round",
    "elicit-context",
    "go-gate",
    "perform-beat",
)
INSTRUMENTS = ("analyze", "decide", "question", "order", "integrate")
WORDS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="{"), max_size=12).map(
    lambda text: f"a{text}"
)
PAIRS = st.sampled_from(
    [(n, x) for n in range(1, 9) for x in INSTRUMENTS if pb.is_legal_beat(n, [x])]
)
examples = settings(max_examples=150, deadline=None, derandomize=True)


@st.composite
def patterns(draw, name="drafted"):
    keys = draw(st.lists(st.sampled_from(KEYS), unique=True))
    slots = "".join(f" {{{key}}}" for key in keys)
    beats = [
        {"step": f"s{n}", "level": level, "instrument": x, "directive": draw(WORDS) + slots}
        for n, (level, x) in enumerate(draw(st.lists(PAIRS, min_size=1, max_size=3)))
    ]
    return pb.Pattern.from_json({"name": name, "required_context": keys, "beats": beats})


def resolutions(kind, state):
    """JSON for a resolution of this kind, which would be right if the engine stood there."""
    index = state.pause and state.pause.index
    instrument = "analyze" if index is None else state.score.beats[index].voices[0].instrument
    mostly = st.sampled_from([True, True, True, False])
    share = st.floats(0, 1)
    voice = {"instrument": st.just(instrument), "output": WORDS, "confidence": share}
    verdict = {
        "outcome": st.sampled_from(["applied", "failed", "skipped"]),
        "confidence": share,
        "reason": WORDS,
        "should_terminate": mostly.map(lambda usual: not usual),
    }
    fields = {
        "confirm-fit": {"fits": st.booleans(), "instead": st.sampled_from([None, "a", "b"])},
        "classify-complexity": {"complexity": st.integers(1, 4)},
        "draft-pattern-round": {
            "draft": patterns().map(pb.Pattern.to_json),
            "accepted": st.booleans(),
            "feedback": WORDS,
        },
        "elicit-context": {"values": st.dictionaries(st.sampled_from(KEYS), WORDS, min_size=1)},
        "go-gate": {"go": mostly},
        "perform-beat": {
            "voices": st.lists(st.fixed_dictionaries(voice), min_size=1, max_size=1),
            "verdict": st.fixed_dictionaries(verdict),
        },
    }
    return st.fixed_dictionaries({"kind": st.just(kind), **fields[kind]})


@st.composite
def walks(draw):
    """The states of one way through the engine, and the resolutions between them."""
    known = [draw(patterns("a")), draw(patterns("b"))]
    proposed = draw(st.sampled_from(["a", "b", None]))
    states, taken = [pb.create_engine(draw(WORDS), pattern=proposed, patterns=known)], []
    while states[-1].pause and len(taken) < 25:
        taken.append(draw(resolutions(states[-1].pause.kind, states[-1])))
        states.append(pb.advance(states[-1], taken[-1]))
    return states, taken


@examples
@given(walks())
def test_advance_is_deterministic_and_changes_neither_argument(walk):
    states, taken = walk
    for state, resolution, following in zip(states, taken, states[1:], strict=False):
        before = json.dumps([state.to_json(), resolution])
        assert json.dumps(pb.advance(state, resolution).to_json()) == json.dumps(
            following.to_json()
        )
        assert json.dumps([state.to_json(), resolution]) == before
    assert pb.replay(states[0], taken) == states[-1]


@examples
@given(walks())
def test_the_state_survives_json_at_every_step(walk):
    states, taken = walk
    carried = states[0]
    for resolution, wanted in zip(taken, states[1:], strict=True):
        stored = json.loads(json.dumps(carried.to_json(), allow_nan=False))
        assert pb.EngineState.from_json(stored) == carried
        carried = pb.advance(stored, json.loads(json.dumps(resolution)))
        assert carried == wanted


@examples
@given(walks(), st.data())
def test_no_beat_runs_before_the_go_gate(walk, data):
    states, taken = walk
    for at, state in enumerate(states):
        if {"kind": "go-gate", "go": True} in taken[:at]:
            assert state.performance.score_id == states[-1].score.id
            continue
        assert state.performance is None
        assert state.kind != "done"
        with pytest.raises(pb.WrongResolutionError):
            pb.advance(state, data.draw(resolutions("perform-beat", state)))


@examples
@given(walks(), st.data())
def test_a_resolution_of_the_wrong_kind_is_a_named_error(walk, data):
    state = data.draw(st.sampled_from(walk[0]))
    awaited = state.pause and state.pause.kind
    kind = data.draw(st.sampled_from([each for each in KINDS if each != awaited]))

    with pytest.raises(pb.WrongResolutionError, match=f"{awaited}.*{kind}" if awaited else "waits"):
        pb.advance(state, data.draw(resolutions(kind, state)))


def plan(beats=2, **fields):
    steps = [
        {"step": f"s{n}", "level": 3, "instrument": "analyze", "directive": "Look."}
        for n in range(beats)
    ]
    return pb.Pattern.from_json({"name": "plan", "beats": steps} | fields)


def drafting(complexity=1):
    return pb.advance(
        pb.create_engine("x"), {"kind": "classify-complexity", "complexity": complexity}
    )


def beat(**fields):
    voices = [{"instrument": "analyze", "output": "Seen.", "confidence": 1}]
    verdict = {"outcome": "applied", "confidence": 1}
    return {"kind": "perform-beat", "voices": voices, "verdict": verdict, **fields}


def test_the_longest_way_passes_all_six_pauses_in_order():
    state, passed = pb.create_engine("x", pattern="plan", patterns=[plan()]), []
    draft = plan(1, required_context=list(KEYS)).to_json()
    for resolution in [
        {"kind": "confirm-fit", "fits": False},
        {"kind": "classify-complexity", "complexity": 2},
        {"kind": "draft-pattern-round", "draft": draft, "accepted": True},
        {"kind": "elicit-context", "values": {"place": "here"}},
        {"kind": "elicit-context", "values": {"period": "May"}},
        {"kind": "go-gate", "go": True},
        beat(),
    ]:
        passed.append((state.pause.kind, state.pause.missing))
        state = pb.advance(state, resolution)

    assert list(dict(passed)) == list(KINDS)
    assert [missing for _, missing in passed if missing] == [KEYS, ("period",)]
    assert (state.kind, state.performance.outcome) == ("done", "success")


def test_drafting_stops_after_six_rounds():
    state, rounds = drafting(), []
    while state.pause:
        rounds.append((state.pause.round, state.pause.feedback))
        state = pb.advance(state, {"kind": "draft-pattern-round", "feedback": "Shorter."})

    assert rounds == [(1, ""), *((n, "Shorter.") for n in range(2, 7))]
    assert (state.kind, state.reason) == ("stopped", "No draft was accepted in 6 rounds.")


@pytest.mark.parametrize("complexity", [0, 5, 2.5, "2"])
def test_complexity_is_from_one_to_four(complexity):
    with pytest.raises(pb.ShapeError, match="complexity"):
        drafting(complexity)


def test_complexity_limits_the_beats_of_a_draft():
    long = {"kind": "draft-pattern-round", "draft": plan(4).to_json(), "accepted": True}

    assert pb.advance(drafting(2), long).pause.kind == "go-gate"
    with pytest.raises(pb.ShapeError, match="at most 3 beats"):
        pb.advance(drafting(1), long)
    with pytest.raises(pb.ShapeError, match="no draft"):
        pb.advance(drafting(1), long | {"draft": None})


def test_an_unknown_pattern_cannot_be_proposed():
    with pytest.raises(pb.ShapeError, match=r"“other”\. There are: plan"):
        pb.create_engine("x", pattern="other", patterns=[plan()])


def test_only_true_opens_the_gate_and_a_result_sent_twice_is_refused():
    start = pb.create_engine("x", pattern="plan", patterns=[plan()])
    gate = pb.advance(start, {"kind": "confirm-fit", "fits": True})

    assert pb.advance(gate, {"kind": "go-gate", "go": False}).kind == "stopped"
    with pytest.raises(pb.ShapeError):
        pb.advance(gate, {"kind": "go-gate", "go": "yes"})
    with pytest.raises(pb.WrongResolutionError, match="beat 1, not 0"):
        pb.replay(gate, [{"kind": "go-gate", "go": True}, beat(index=0), beat(index=0)])
