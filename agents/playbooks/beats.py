"""A beat as a run: the prompt that the model gets, and the verdict on the ended run."""

from typing import Annotated

from pydantic import Field

from agents.capabilities.checking.capability import DETECTED
from agents.kernel.events import ExtensionEvent, ResumeEvent
from agents.kernel.messages import Context
from agents.kernel.phases import Attach, Capability, Turn
from agents.kernel.results import Result, ToolUse
from agents.kernel.tools import tool
from agents.models import Run, Status
from agents.playbooks import PerformedVoice, Score, Verdict
from agents.scores.legality import Instrument
from agents.scores.pauses import PerformBeat
from agents.scores.performances import BeatOutcome
from agents.scores.values import Confidence

INSTRUMENT_PROMPTS: dict[Instrument, str] = {
    "analyze": "find how things stand and relate, and decide nothing",
    "decide": "make one clear choice, and give its reason",
    "question": "open up doubts and other explanations, and settle nothing",
    "order": "put actions in sequence, and carry out those that the step asks for",
    "integrate": "join what the earlier steps found into one account",
}
LEVELS = {
    1: "raw detail",
    2: "single records",
    3: "patterns",
    4: "connections",
    5: "the whole",
    6: "purpose",
    7: "strategy",
    8: "first principles",
}
LOW_CONFIDENCE = 0.5  # The confidence of a step that no tool backs, or that was done only in part.


@tool(effect="read")
def give_verdict(
    outcome: BeatOutcome,
    confidence: Confidence,
    reason: Annotated[str, Field(max_length=300)],
    end_early: bool = False,
) -> str:
    """Say how this step of the playbook went. Call it after your other tools, then answer.

    Args:
        outcome: Skipped if the step does not apply here.
        reason: One short sentence, with no figures.
        end_early: True if the later steps are needless or cannot be done.
    """
    # With no display, or that would pass for the step's result where an answer is withheld.
    return "The verdict is kept. Now give the step's answer, unless you have given it."


class BeatCapability(Capability):
    """For the run of one beat, whose message is the directive."""

    instructions = (
        "You are following a playbook, and each message is one of its steps. Do that step alone, "
        f"call {give_verdict.name}, and answer with what the step found or did. The next step "
        "follows at once, so nobody can reply to a question in your answer."
    )
    tools = (give_verdict,)

    def __init__(self, score: Score, index: int) -> None:
        self.score, self.index = score, index

    def for_child(self) -> None:
        """The verdict is its parent's to give."""

    def assemble_prompt(self, turn: Turn) -> Attach:
        beat, later = self.score.beats[self.index], self.score.beats[self.index + 1 :]
        manner = "; ".join(INSTRUMENT_PROMPTS[voice.instrument] for voice in beat.voices)
        step = (
            f"The step “{beat.step}” of “{self.score.pattern}”. Work at the level of "
            f"{LEVELS[beat.level]}: {manner}. "
            f"Later steps: {'; '.join(each.step for each in later) or 'none'}."
        )
        about = [f"{key}: {value}" for key, value in self.score.context.items()]
        problem = "\n".join([self.score.problem, *about])
        return Attach(
            [
                Context(kind="step", text=step, trusted=True, pinned=True),
                Context(kind="problem", text=problem, pinned=True),
            ]
        )


def beat_resolution(run: Run, result: Result, score: Score, *, offline: bool) -> PerformBeat:
    """The engine's resolution for a beat's ended run."""
    assert run.beat is not None
    verdict = _verdict(run, result, offline)
    voices = tuple(
        PerformedVoice(instrument=x.instrument, output=result.text, confidence=verdict.confidence)
        for x in score.beats[run.beat].voices
    )
    return PerformBeat(index=run.beat, voices=voices, verdict=verdict)


def _verdict(run: Run, result: Result, offline: bool) -> Verdict:
    """What the log proves outranks what the model says."""
    replies = {x.resolution.outcome for x in result.events if isinstance(x, ResumeEvent)}
    if run.status == Status.FAILED:
        return _failed(run.error_message)
    if run.status == Status.CANCELLED:
        return _failed("Nobody replied in time." if "expired" in replies else "It was stopped.")
    given = [x for x in result.tool_calls if x.name == give_verdict.name and not x.is_error]
    stated = give_verdict.signature.model.model_validate(given[-1].arguments) if given else None
    own = stated and stated.model_dump(by_alias=True)
    ends = bool(own and own.pop("end_early"))
    calls = [each for each in result.tool_calls if each.name != give_verdict.name]
    if "declined" in replies and "approved" not in replies:
        reason = "The person declined what it asked."
        return Verdict(outcome="skipped", confidence=1, reason=reason, should_terminate=ends)
    if result.stop_reason != "end_turn" or not result.text.strip():
        return _failed("The model gave no whole answer.")
    if "declined" in replies:
        return _partial(calls, "The person declined part of what it asked.", ends)
    if _was_withheld(result):
        return _partial(calls, "Part of its answer could not be confirmed, and was left out.", ends)
    return Verdict(**own, should_terminate=ends) if own else _verdict_from_calls(calls, offline)


def _was_withheld(result: Result) -> bool:
    reports = (each for each in result.events if isinstance(each, ExtensionEvent))
    return any(x.name == DETECTED and x.payload["decision"] == "withheld" for x in reports)


def _partial(calls: list[ToolUse], reason: str, ends: bool) -> Verdict:
    if all(each.is_error for each in calls):
        return Verdict(outcome="failed", confidence=0, reason=reason, should_terminate=ends)
    return Verdict(
        outcome="applied", confidence=LOW_CONFIDENCE, reason=reason, should_terminate=ends
    )


def _verdict_from_calls(calls: list[ToolUse], offline: bool) -> Verdict:
    worked = sum(not each.is_error for each in calls)
    if not calls and offline:
        return _failed("No language model is answering, and the step matched no tool.")
    if not calls:
        return Verdict(outcome="applied", confidence=LOW_CONFIDENCE, reason="It used no tool.")
    if not worked:
        return _failed("No tool gave a result.")
    reason = "Each tool gave its result." if worked == len(calls) else "Some tools gave no result."
    return Verdict(outcome="applied", confidence=round(worked / len(calls), 2), reason=reason)


def _failed(reason: str) -> Verdict:
    return Verdict(outcome="failed", confidence=0, reason=reason, should_terminate=True)
