"""`Checking`: streams a sentence only once evidence backs its figures, ids and claims."""

from collections.abc import Collection
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from decimal import Decimal
from typing import Literal, get_args

from django.utils.functional import cached_property

from agents.capabilities.checking.bindings import Keys
from agents.capabilities.checking.calculator import calculate, operands
from agents.capabilities.checking.evidence import Evidence, collect_evidence
from agents.capabilities.checking.fabrication import Finding, find_fabrications
from agents.capabilities.checking.placement import Figure, FigureCheck
from agents.capabilities.checking.sentences import FENCE, complete_parts, split_parts
from agents.kernel.events import MessageDiscardedEvent, TextDeltaEvent
from agents.kernel.history import latest_tool_results, turn_starts
from agents.kernel.messages import AssistantMessage, ToolCall
from agents.kernel.phases import Capability, Halt, Pieces, Revise, Skip, Turn

Mode = Literal["off", "observe", "revise", "refuse"]
_BLOCKING = {"revise", "refuse"}  # The modes that hold text back.
CHECKED, DETECTED = "figures_checked", "fabrication_detected"
LONG_PART, RESCAN_GROWTH = 1000, 1.1
_CONSTANTS = {0, 1, 2, 3, 4, 7, 12, 24, 30, 52, 60, 100, 365, 1000}  # Need no evidence.

_INSTRUCTIONS = (
    f"Your figures are checked, so do sums only with {calculate.name}. Say 'about' when you round."
)
_STOPPED = "Your reply was stopped before the person saw this:"
_ADVICE = (
    "Make any call that you need, or leave that part out. Put a draft of someone's words in a "
    "quotation. Do not mention this check."
)


@dataclass
class Checking(Capability):
    """The figure check and the fabrication check.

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
        self.instructions = _INSTRUCTIONS if self.figures in _BLOCKING else ""

    def for_child(self) -> "Checking":
        """A figure in a task is a model's, and would come back as a tool's result."""
        return replace(self, from_person=False)

    def release(self, turn: Turn, pieces: Pieces) -> Pieces:
        holds = {self.figures, self.fabrication} & _BLOCKING
        return _release_checked(ReplyCheck(self, turn), pieces) if holds else pieces

    def post_model(self, turn: Turn, reply: AssistantMessage) -> Revise | Halt | None:
        check, kept, stopped = ReplyCheck(self, turn), "", False
        figures: list[Figure] = []
        findings: list[Finding] = []
        for part in split_parts(reply.text):
            own, found = check.check_part(part, offset=len(kept))
            findings += found
            if not (stopped := stopped or any(map(check.blocks, found))):
                kept, figures = kept + part, figures + own
        blocking = [each for each in findings if check.blocks(each)]
        verdict = self._verdict(check, blocking, kept.rstrip()) if blocking else None
        if findings:
            turn.report(
                DETECTED,
                mode=max(map(check.mode, findings), key=get_args(Mode).index),
                decision={Revise: "revised", Halt: "withheld"}.get(type(verdict), "observed"),
                findings=[
                    {"kind": x.kind, "text": x.text, "confidence": x.confidence} for x in findings
                ],
            )
        if links := [_source_link(each) for each in figures if each.known and each.placed]:
            turn.report(CHECKED, figures=links)
        return verdict

    def pre_tool(self, turn: Turn, call: ToolCall) -> Skip | None:
        """Refuse unbacked operands, or `calculate` could turn any figure into a result."""
        check = ReplyCheck(self, turn)
        if call.name != calculate.name or check.figures not in _BLOCKING:
            return None
        numbers = set(operands(calculate.signature.bind(call, ())["expression"]))
        evidence = check.evidence
        given = {abs(each.value) for each in evidence.known}
        counted = {each.value for each in (*evidence.lengths, *evidence.spans)}
        # "Add 20%" is calculated with 0.2 or 1.2, and "take 20% off" with 0.8.
        rates = [each.value / 100 for each in evidence.known if each.category == "percent"]
        factors = {each for rate in rates for each in (rate, 1 + rate, 1 - rate)}
        if numbers & given and numbers <= given | counted | factors | _CONSTANTS:
            return None
        # It does not name the number, or this result would back it.
        return Skip("A number in it is in no result. Use figures exactly as they were given.")

    def _verdict(self, check: "ReplyCheck", blocking: list[Finding], keep: str) -> Revise | Halt:
        turn = check.turn
        if any(check.mode(each) == "refuse" for each in blocking):
            return Halt(self.refusal, keep)
        if sum(x["decision"] == "revised" for x in turn.reported(DETECTED)) < self.revisions:
            faults = " ".join(dict.fromkeys(f"“{each.text}” {each.why}." for each in blocking))
            then = "Go on from what they have seen, and do not repeat it." if keep else "Try again."
            return Revise(f"{_STOPPED} {faults} {then} {_ADVICE}", keep)
        shown = dict.fromkeys(x.display for x in latest_tool_results(turn.messages) if x.display)
        return Halt("\n\n".join([self.fallback, *shown]) if shown else self.refusal, keep)


@dataclass
class ReplyCheck:
    """The checks on one reply. Its parts are checked in order, and once each."""

    checking: Checking
    turn: Turn

    @cached_property
    def evidence(self) -> Evidence:
        checking = self.checking
        return collect_evidence(self.turn, checking.keys, from_person=checking.from_person)

    @cached_property
    def figure_check(self) -> FigureCheck:
        return FigureCheck(self.evidence, self.turn.text)

    @cached_property
    def figures(self) -> Mode:
        """The figure mode. A figure that may come from an attached file cannot be checked."""
        messages = self.turn.messages
        said = [messages[at] for at in turn_starts(messages)]
        has_files = [bool(each.attachments) for each in said if each.role == "user"]
        unreadable = any(has_files[-1:]) or (any(has_files) and not latest_tool_results(messages))
        mode = self.checking.figures
        return "observe" if unreadable and mode != "off" else mode

    def prepare(self) -> None:
        """Gather the evidence while the model writes its first sentence, and not after it."""
        self.evidence.between(Decimal(0), Decimal(0))

    def restart(self) -> None:
        """Forget what a discarded reply said."""
        self.__dict__.pop("figure_check", None)

    def mode(self, finding: Finding) -> Mode:
        return self.figures if finding.kind == "figure" else self.checking.fabrication

    def blocks(self, finding: Finding) -> bool:
        sure = finding.kind == "figure" or finding.confidence >= self.checking.min_confidence
        return sure and self.mode(finding) in _BLOCKING

    def check_part(self, part: str, offset: int = 0) -> tuple[list[Figure], list[Finding]]:
        figures, findings = list[Figure](), list[Finding]()
        for line in part.splitlines(keepends=True):
            own = self.figure_check.check_line(line) if self.figures != "off" else []
            figures += [replace(x, start=x.start + offset, end=x.end + offset) for x in own]
            offset += len(line)
            found = [Finding("figure", each.text, each.fault) for each in own if each.fault]
            if self.checking.fabrication != "off" and not part.startswith(FENCE):
                keys = self.checking.identifier_keys
                found += find_fabrications(line, self.turn, self.evidence, keys)
            # A result's own sentence, word for word, is the result.
            if found and not any(_is_quoted_from(line, each) for each in self.evidence.displays):
                findings += found
        return figures, findings


def _release_checked(check: ReplyCheck, pieces: Pieces) -> Pieces:
    """Stream checked sentences. After a false one the rest is still read, for its usage."""
    held, stopped, scanned = "", False, 0
    for piece in pieces:
        if isinstance(piece, MessageDiscardedEvent):
            held, stopped, scanned = "", False, 0
            check.restart()
        elif isinstance(piece, TextDeltaEvent | AssistantMessage) and not stopped:
            over = isinstance(piece, AssistantMessage)
            held += "" if over else piece.text
            check.prepare()
            # A long table is held whole, and must not be searched again for each of its words.
            if not over and scanned > LONG_PART and len(held) < scanned * RESCAN_GROWTH:
                continue
            for part in split_parts(held) if over else complete_parts(held):
                if stopped := any(map(check.blocks, check.check_part(part)[1])):
                    break
                held = held[len(part) :]
                yield TextDeltaEvent(text=part)
            scanned = len(held)
        if not isinstance(piece, TextDeltaEvent):
            yield piece


def _is_quoted_from(line: str, display: str) -> bool:
    return line.strip() in {x.strip() for part in split_parts(display) for x in part.splitlines()}


def _source_link(figure: Figure) -> dict[str, object]:
    assert figure.known
    source = asdict(figure.known.source) | {"path": figure.known.path}
    return {"text": figure.text, "start": figure.start, "end": figure.end, "source": source}
