"""`Checking`: lets a sentence out only once its figures, ids and claims are backed."""

from collections.abc import Collection
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from decimal import Decimal
from typing import Literal, get_args

from django.utils.functional import cached_property

from agents.capabilities.checking.calculator import calculate, operands
from agents.capabilities.checking.evidence import Evidence, Keys, evidence_of
from agents.capabilities.checking.fabrication import Finding, fabrications_in
from agents.capabilities.checking.figures import Figure, figures_in
from agents.capabilities.checking.sentences import FENCE, finished, parts_of
from agents.kernel.events import MessageDiscardedEvent, TextDeltaEvent
from agents.kernel.history import latest_tool_results, turn_starts
from agents.kernel.messages import AssistantMessage, ToolCall
from agents.kernel.phases import Capability, Halt, Pieces, Revise, Skip, Turn

Mode = Literal["off", "observe", "revise", "refuse"]
_BLOCKING = {"revise", "refuse"}  # The modes that hold text back.
CHECKED, DETECTED = "figures_checked", "fabrication_detected"
CONSTANTS = {0, 1, 2, 3, 4, 7, 12, 24, 30, 52, 60, 100, 365, 1000}  # `calculate` may always use.

_RULE = (
    "Each figure in your answer is checked. Take it from a tool's result, the person's words or a "
    f"memory, and get any other from {calculate.name}. Say 'about' when you round."
)
_STOPPED = "Your reply was stopped before the person saw this:"
_ADVICE = (
    "Make any call that you need, or leave that part out. Put a draft of someone's words in a "
    "quotation. Do not mention this check."
)


@dataclass
class Checking(Capability):
    """
    Attributes:
        figures: What to do about an amount, count or percentage that nothing backs.
        fabrication: The same for an id, or a claim of action.
        identifier_keys: The domain's own keys in `key=value`.
        min_confidence: A finding below this is only reported.
        revisions: How often in a turn the model is sent back, before results are shown instead.
    """

    _: KW_ONLY
    figures: Mode = "revise"
    fabrication: Mode = "revise"
    keys: Keys = field(default_factory=Keys)
    identifier_keys: Collection[str] = ()
    min_confidence: float = 0.8
    revisions: int = 1
    refusal: str = "I could not confirm part of my answer, so I have left it out."
    fallback: str = "I could not confirm part of my answer, so here is the result itself."
    from_person: bool = field(default=True, repr=False)

    def __post_init__(self) -> None:
        for mode in (self.figures, self.fabrication):
            if mode not in get_args(Mode):
                raise ValueError(f"A mode is one of {get_args(Mode)}, not {mode!r}.")
        if isinstance(self.identifier_keys, str):
            raise ValueError("identifier_keys must be a list of keys, not one text.")
        self.tools = () if self.figures == "off" else (calculate,)
        self.instructions = _RULE if self.figures in _BLOCKING else ""

    def for_child(self) -> "Checking":
        """A figure in a task is a model's, and would come back as a tool's result."""
        return replace(self, from_person=False)

    def release(self, turn: Turn, pieces: Pieces) -> Pieces:
        holds = {self.figures, self.fabrication} & _BLOCKING
        return _released(Review(self, turn), pieces) if holds else pieces

    def post_model(self, turn: Turn, reply: AssistantMessage) -> Revise | Halt | None:
        review, kept, stopped = Review(self, turn), "", False
        figures: list[Figure] = []
        findings: list[Finding] = []
        for part in parts_of(reply.text):
            own, found = review.read(part, offset=len(kept))
            findings += found
            if not (stopped := stopped or any(map(review.stops, found))):
                kept, figures = kept + part, figures + own
        grave = [each for each in findings if review.stops(each)]
        verdict = self._verdict(review, grave, kept.rstrip()) if grave else None
        if findings:
            turn.report(
                DETECTED,
                mode=max(map(review.mode, findings), key=get_args(Mode).index),
                decision={Revise: "revised", Halt: "withheld"}.get(type(verdict), "observed"),
                findings=[
                    {"kind": x.kind, "text": x.text, "confidence": x.confidence} for x in findings
                ],
            )
        if links := [_link(each) for each in figures if each.known]:
            turn.report(CHECKED, figures=links)
        return verdict

    def pre_tool(self, turn: Turn, call: ToolCall) -> Skip | None:
        """Or else any figure could be made a result, by asking for its value."""
        review = Review(self, turn)
        if call.name != calculate.name or review.figures not in _BLOCKING:
            return None
        numbers = set(operands(calculate.signature.bind(call, ())["expression"]))
        evidence = review.evidence
        given = {abs(each.value) for each in evidence.known}
        counted = {each.value for each in (*evidence.lengths, *evidence.spans)}
        # "Add 20%" is reckoned with 0.2 or 1.2, and "take 20% off" with 0.8.
        rates = [each.value / 100 for each in evidence.known if each.sort == "percent"]
        factors = {each for rate in rates for each in (rate, 1 + rate, 1 - rate)}
        if numbers & given and numbers <= given | counted | factors | CONSTANTS:
            return None
        # It does not name the number, or this result would back it.
        return Skip("A number in it is in no result. Use figures exactly as they were given.")

    def _verdict(self, review: "Review", grave: list[Finding], keep: str) -> Revise | Halt:
        turn = review.turn
        if any(review.mode(each) == "refuse" for each in grave):
            return Halt(self.refusal, keep)
        if sum(x["decision"] == "revised" for x in turn.reported(DETECTED)) < self.revisions:
            faults = " ".join(dict.fromkeys(f"“{each.text}” {each.why}." for each in grave))
            then = "Go on from what they have seen, and do not repeat it." if keep else "Try again."
            return Revise(f"{_STOPPED} {faults} {then} {_ADVICE}", keep)
        shown = dict.fromkeys(x.display for x in latest_tool_results(turn.messages) if x.display)
        return Halt("\n\n".join([self.fallback, *shown]) if shown else self.refusal, keep)


@dataclass
class Review:
    """The checks on one reply."""

    checking: Checking
    turn: Turn

    @cached_property
    def evidence(self) -> Evidence:
        return evidence_of(self.turn, self.checking.keys, from_person=self.checking.from_person)

    @cached_property
    def figures(self) -> Mode:
        """A figure that may have been read from an attached file cannot be checked."""
        messages = self.turn.messages
        said = [messages[at] for at in turn_starts(messages)]
        filed = [bool(each.attachments) for each in said if each.role == "user"]
        unreadable = any(filed[-1:]) or (any(filed) and not latest_tool_results(messages))
        mode = self.checking.figures
        return "observe" if unreadable and mode != "off" else mode

    def prepare(self) -> None:
        """Gather the evidence while the model writes its first sentence, and not after it."""
        self.evidence.between(Decimal(0), Decimal(0))

    def mode(self, finding: Finding) -> Mode:
        return self.figures if finding.kind == "figure" else self.checking.fabrication

    def stops(self, finding: Finding) -> bool:
        sure = finding.kind == "figure" or finding.confidence >= self.checking.min_confidence
        return sure and self.mode(finding) in _BLOCKING

    def read(self, part: str, offset: int = 0) -> tuple[list[Figure], list[Finding]]:
        figures, findings = list[Figure](), list[Finding]()
        for line in part.splitlines(keepends=True):
            own = figures_in(line, self.evidence) if self.figures != "off" else []
            figures += [replace(x, start=x.start + offset, end=x.end + offset) for x in own]
            offset += len(line)
            found = [_finding(each) for each in own if not each.known]
            if self.checking.fabrication != "off" and not part.startswith(FENCE):
                keys = self.checking.identifier_keys
                found += fabrications_in(line, self.turn, self.evidence, keys)
            # A result's own sentence, word for word, is the result.
            if found and not any(_quotes(line, each) for each in self.evidence.displays):
                findings += found
        return figures, findings


def _released(review: Review, pieces: Pieces) -> Pieces:
    """After a false sentence the stream is still read to its end, for what it cost."""
    held, stopped = "", False
    for piece in pieces:
        if isinstance(piece, MessageDiscardedEvent):
            held, stopped = "", False
        elif isinstance(piece, TextDeltaEvent | AssistantMessage) and not stopped:
            over = isinstance(piece, AssistantMessage)
            held += "" if over else piece.text
            review.prepare()
            for part in parts_of(held) if over else finished(held):
                if stopped := any(map(review.stops, review.read(part)[1])):
                    break
                held = held[len(part) :]
                yield TextDeltaEvent(text=part)
        if not isinstance(piece, TextDeltaEvent):
            yield piece


def _quotes(line: str, display: str) -> bool:
    return line.strip() in {x.strip() for part in parts_of(display) for x in part.splitlines()}


def _finding(figure: Figure) -> Finding:
    why = "belongs to another row of the result" if figure.misplaced else "is in no result"
    return Finding("figure", figure.text, why)


def _link(figure: Figure) -> dict[str, object]:
    assert figure.known
    source = asdict(figure.known.source) | {"path": figure.known.path}
    return {"text": figure.text, "start": figure.start, "end": figure.end, "source": source}
