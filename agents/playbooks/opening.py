"""The opening run, which takes a performance up to its first beat, using ordinary run pauses.

It writes nothing but its log. The engine's resolutions are read from that, however often the run
was paused or its worker died.
"""

from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from agents.capabilities.asking import AskUser, ask_user
from agents.kernel.agent import Agent
from agents.kernel.errors import ProviderError
from agents.kernel.events import TextDeltaEvent
from agents.kernel.messages import AssistantMessage, Message, ToolCall
from agents.kernel.pauses import Change, Preview
from agents.kernel.phases import Capability, Turn
from agents.kernel.provider import Piece, Request
from agents.kernel.state import REFUSALS
from agents.kernel.tools import tool
from agents.playbooks import EngineState, Pattern, PlaybookError, advance
from agents.playbooks.drafts import draft_by_model
from agents.scores import pauses
from agents.scores.patterns import PROBLEM
from agents.scores.values import MAX_TEXT
from memory.completer import Completer, CompletionError

PROPOSE, GO = "propose_plan", "go_ahead"
MAX_QUESTIONS = 40
YES, NO, ACCEPT = "Yes", "No", "Use this plan"
COMPLEXITIES = ("1: simple", "2: moderate", "3: involved", "4: hard")
_YES_WORDS = {"yes", "y", "ok", "okay", ACCEPT.casefold()}
NEEDS_MODEL = "Drafting a new plan needs a language model. An admin can write one by hand."


@dataclass
class Opening:
    """The engine, as far as the person's replies have taken it.

    Attributes:
        draft: One that waits for the person to accept it.
        hint: Why their last answer could not be used.
        declined: They turned a question down, which ends the performance.
    """

    state: EngineState
    resolutions: list[pauses.Resolution] = field(default_factory=list)
    draft: Pattern | None = None
    hint: str = ""
    declined: bool = False

    @classmethod
    def read(cls, state: EngineState, messages: Iterable[Message]) -> "Opening":
        opening, calls = cls(state), dict[str, ToolCall]()
        for message in messages:
            if message.role == "assistant":
                calls |= {call.id: call for call in message.tool_calls}
            elif message.role == "tool" and not message.is_error:
                opening._apply_result(calls[message.tool_call_id], message.content)
            elif message.role == "tool" and message.content == REFUSALS["declined"]:
                opening._decline(message.tool_name)
        return opening

    def _apply_result(self, call: ToolCall, answer: str) -> None:
        self.hint = ""
        if call.name == PROPOSE:
            self._check_draft(call.arguments["pattern"])
            return
        try:
            self._resolve(pauses.GoGate(go=True) if call.name == GO else self._parse_answer(answer))
        except PlaybookError as error:
            self.hint = str(error)

    def _decline(self, tool_name: str) -> None:
        if tool_name == GO:
            self._resolve(pauses.GoGate(go=False))
        else:
            self.declined = True

    def _check_draft(self, definition: object) -> None:
        try:
            draft = Pattern.from_json(definition)
            advance(self.state, pauses.DraftRound(draft=draft, accepted=True))
        except PlaybookError as error:
            assert self.state.pause
            # What the person asked for still holds in the next round.
            feedback = f"{self.state.pause.feedback} The last draft was refused: {error}"
            self._resolve(pauses.DraftRound(feedback=feedback.strip()))
        else:
            self.draft = draft

    def _parse_answer(self, answer: str) -> pauses.Resolution:
        pause, word = self.state.pause, answer.strip().rstrip(".!").casefold()
        assert pause
        if len(answer) > MAX_TEXT:
            raise PlaybookError(f"Keep it to {MAX_TEXT:,} characters.")
        if pause.kind == "confirm-fit":
            if word not in (*_YES_WORDS, "no", "n"):
                raise PlaybookError("Answer yes or no.")
            return pauses.ConfirmFit(fits=word in _YES_WORDS)
        if pause.kind == "classify-complexity":
            for number, option in enumerate(COMPLEXITIES, 1):
                if word in (option, *option.split(": ")):
                    return pauses.ClassifyComplexity(complexity=number)
            raise PlaybookError("Answer with a number from 1 to 4.")
        if pause.kind == "draft-pattern-round":
            accepted = word in _YES_WORDS
            return pauses.DraftRound(
                draft=self.draft, accepted=accepted, feedback=answer * (not accepted)
            )
        return pauses.ElicitContext.from_json({"values": {pause.missing[0]: answer}})

    def _resolve(self, resolution: pauses.Resolution) -> None:
        self.state, self.draft = advance(self.state, resolution), None
        self.resolutions.append(resolution)


@dataclass(frozen=True)
class OpeningProvider:
    """A provider with no model, which makes the tool call that the engine's pause asks for."""

    start: EngineState
    completer: Completer | None
    tools: Mapping[str, str]  # What a drafted plan can use, with their descriptions.
    name = model = "playbook"

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        opening = Opening.read(self.start, request.messages)
        pause = opening.state.pause
        if opening.declined or pause is None or pause.kind == "perform-beat":
            text = "Starting." if opening.state.performance else "Nothing was done."
            yield TextDeltaEvent(text=text)
            yield AssistantMessage(text=text)
            return
        name, arguments = self._next_call(opening, pause)
        call = ToolCall(id=f"call_{uuid4().hex}", name=name, arguments=arguments)
        yield AssistantMessage(tool_calls=(call,), stop_reason="tool_use")

    def _next_call(self, opening: Opening, pause: pauses.Pause) -> tuple[str, dict[str, Any]]:
        def ask(question: str, *options: str) -> tuple[str, dict[str, Any]]:
            asked = f"{opening.hint[:200]} {question}".strip()
            return ask_user.name, {"question": asked, "options": list(options)}

        state = opening.state
        if pause.kind == "go-gate":
            return GO, {}
        if pause.kind == "elicit-context":
            return ask(f"What is the {pause.missing[0].replace('_', ' ')}?")
        if pause.kind == "confirm-fit" and state.pattern:
            return ask(f"Is “{state.pattern.name}” the right playbook for this?", YES, NO)
        if self.completer is None:
            raise ProviderError(NEEDS_MODEL)
        if pause.kind == "classify-complexity":
            return ask("A new plan will be drafted. How complex is the problem?", *COMPLEXITIES)
        if opening.draft:
            which = f"Draft {pause.round} of at most {pauses.MAX_ROUNDS}"
            return ask(f"{which}: use it, or say what to change.", ACCEPT)
        try:
            return PROPOSE, {"pattern": draft_by_model(self.completer, state, self.tools)}
        except CompletionError as error:
            raise ProviderError(f"No plan could be drafted. {error}") from error

    def agent(self) -> Agent:
        @tool(name=PROPOSE, effect="read")
        def propose(pattern: dict[str, Any]) -> str:
            return "The draft is in the log."

        @tool(name=GO, effect="read")
        def go() -> str:
            return "The go-ahead was given."

        return Agent(
            self, [propose, go], [AskUser(), _GoGate(self.start)], max_rounds=MAX_QUESTIONS
        )


@dataclass
class _GoGate(Capability):
    start: EngineState

    def pre_tool(self, turn: Turn, call: ToolCall) -> Preview | None:
        if call.name != GO:
            return None
        return go_gate_preview(Opening.read(self.start, turn.messages).state)


def go_gate_preview(state: EngineState) -> Preview:
    """The go-gate as an approval: the beats, then what else they are told."""
    score, pattern = state.score, state.pattern
    assert score
    assert pattern
    problem = {} if score.problem == pattern.usual_problem else {PROBLEM: score.problem}
    lines = [(f"{n}. {x.step}", x.directive) for n, x in enumerate(score.beats, 1)] + [
        (key.replace("_", " ").capitalize(), value)
        for key, value in {**problem, **score.context}.items()
        if key not in pattern.placeholders
    ]
    return Preview(
        summary=f"Perform “{score.pattern}”",
        changes=tuple(Change(label=label, before=None, after=text) for label, text in lines),
    )
