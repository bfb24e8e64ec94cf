"""Selects the tools to offer on a turn, in seven steps: three heuristics, and then the rules."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from agents.capabilities.governance.decisions import (
    INTENT_CLASSIFIED,
    TOOLS_ROUTED,
    Mode,
    check_mode,
    log_decision,
)
from agents.capabilities.governance.intent import MAX_TEXT_LENGTH, classify
from agents.capabilities.governance.phrases import check_phrases, find_phrases
from agents.capabilities.governance.seams import Seams, log_seam_failure, seams_overriding
from agents.kernel.errors import ForcingError
from agents.kernel.history import latest_tool_results, latest_turn_start, without_native
from agents.kernel.messages import Message
from agents.kernel.phases import Capability, Turn
from agents.kernel.provider import Request, ToolSpec
from agents.kernel.tokens import BYTES_PER_TOKEN
from agents.kernel.tools import Tool

if TYPE_CHECKING:  # It needs Django's models, and a bare agent has none.
    from memory.index.embedding import Embedder, Vectors

logger = logging.getLogger(__name__)


@dataclass
class ToolChoice:
    """The tools that are left, and what each step did to get there."""

    tools: list[str]
    force: str | None = None
    steps: list[dict[str, Any]] = field(default_factory=list)

    def narrow(self, step: str, kept: Collection[str] | None, note: str = "") -> None:
        """Record a step that keeps only these tools. None is for a step that does not apply."""
        dropped = [] if kept is None else [name for name in self.tools if name not in kept]
        self.tools = [name for name in self.tools if name not in dropped]
        note = note or ("not set" if kept is None else "")
        self.steps.append({"step": step, "dropped": dropped, "note": note})


@dataclass(frozen=True, kw_only=True)
class Selection:
    """docs/python.md gives the order in which the options narrow the tools."""

    mode: Mode = "observe"
    always: Collection[str] = ("search_memory", "hydrate_context")
    by_intent: bool = True
    keywords: Mapping[str, Collection[str]] = field(default_factory=dict)
    embedder: "Embedder | None" = None
    most_relevant: int = 8
    allowed: Collection[str] | None = None
    roles: Mapping[str, Collection[str]] | None = None
    role: str = ""
    force: Callable[[Turn], str | None] | None = None
    policy: Callable[[Turn, Tool], bool] | None = None

    def __post_init__(self) -> None:
        check_mode(self.mode)
        lists = [("always", self.always), ("allowed", self.allowed or ())]
        for name, phrases in [*lists, *self.keywords.items(), *(self.roles or {}).items()]:
            check_phrases(name, phrases)
        if self.most_relevant < 1:
            raise ValueError("most_relevant must be at least 1.")

    def choose(self, turn: Turn, request: Request) -> ToolChoice:
        plan, specs = request.plan, {spec.name: spec for spec in request.tools}
        force = plan.force or (self.force(turn) if self.force else None)
        of_skills = {*plan.tools, *(name for pair in plan.preconditions for name in pair)}
        # A follow-up such as "And yesterday?" needs the last turn's tools, and names none.
        just_used = {each.tool_name for each in latest_tool_results(turn.messages[:-1])}
        needed = {*self.always, *of_skills, *just_used, *([force] if force else [])}
        choice = ToolChoice(list(specs))
        for step, guess in [
            ("intent", self._by_intent),
            ("keywords", self._by_keywords),
            ("relevance", self._by_relevance),
        ]:
            kept, note = guess(turn, [specs[name] for name in choice.tools if name not in needed])
            choice.narrow(step, None if kept is None else {*kept, *needed}, note)
        choice.narrow("allow-list", None if self.allowed is None else {*self.allowed, *self.always})
        choice.narrow("role", None if self.roles is None else self.roles.get(self.role, ()))
        choice.force = force if force in choice.tools else None
        outcome = "comes first" if choice.force else "is not available"
        choice.narrow("forced choice", None, f"{force} {outcome}" if force else "")
        policy = self.policy
        choice.narrow("policy", policy and [x for x in choice.tools if policy(turn, turn.tools[x])])
        return choice

    def _by_intent(self, turn: Turn, specs: Sequence[ToolSpec]) -> tuple[list[str] | None, str]:
        if not self.by_intent:
            return None, ""
        label = _intent_of(turn)
        return [x.name for x in specs if label != "knowledge" or not x.writes], label

    def _by_keywords(self, turn: Turn, specs: Sequence[ToolSpec]) -> tuple[list[str] | None, str]:
        if not self.keywords:
            return None, ""
        unasked = [
            name for name, words in self.keywords.items() if not find_phrases(words, turn.text)
        ]
        return [spec.name for spec in specs if spec.name not in unasked], ""

    def _by_relevance(self, turn: Turn, specs: Sequence[ToolSpec]) -> tuple[list[str] | None, str]:
        if self.embedder is None:
            return None, ""
        if len(specs) <= self.most_relevant or not turn.text.strip():
            return [spec.name for spec in specs], ""
        try:
            query = self.embedder.embed([turn.text[:MAX_TEXT_LENGTH]])[0]
            scores = {
                spec.name: float((_embed(self.embedder.embed, _tool_texts(spec)) @ query).max())
                for spec in specs
            }
        except Exception:
            logger.exception("The tools could not be ranked")
            return None, "the embedder failed"
        return sorted(scores, key=lambda name: -scores[name])[: self.most_relevant], ""


def _intent_of(turn: Turn) -> str:
    reported = turn.reported(INTENT_CLASSIFIED)
    return str(reported[-1]["label"]) if reported else classify(turn.text).label


def _tool_texts(spec: ToolSpec) -> tuple[str, ...]:
    return (f"{spec.name.replace('_', ' ')}: {spec.description}", *spec.examples)


@lru_cache(maxsize=512)
def _embed(embed: Callable[[Sequence[str]], "Vectors"], texts: tuple[str, ...]) -> "Vectors":
    return embed(texts)


class ToolRouter(Capability):
    """Narrows each request's tools, by the `Selection` and then by the route seams."""

    def __init__(self, selection: Selection | None, seams: Sequence[Seams]) -> None:
        self.selection = selection if selection and selection.mode != "off" else None
        self.routes = seams_overriding(seams, "route")
        self.enforces = selection is not None and selection.mode == "enforce"

    def pre_model(self, turn: Turn, request: Request) -> Request | None:
        if not self.selection and not self.routes:
            return None
        [routed] = turn.reported(TOOLS_ROUTED) or [self._route(turn, request)]
        if not self.enforces and not self.routes:
            return None
        tools = tuple(spec for spec in request.tools if spec.name not in routed["withheld"])
        force = request.plan.force or (None if turn.rounds else routed["force"])
        if force in routed["withheld"]:
            if request.plan.strict:
                raise ForcingError(f"A skill begins with {force}, which is not offered.")
            force = None
        return request.model_copy(
            update={
                "tools": tools,
                "plan": request.plan.model_copy(update={"force": force}),
                "messages": _without_earlier_thinking(request.messages),
            }
        )

    def _route(self, turn: Turn, request: Request) -> dict[str, Any]:
        names = [spec.name for spec in request.tools]
        choice = self._choose(turn, request)
        offered = choice.tools if self.enforces else names
        for seam in self.routes:
            offered = _apply_route_seam(seam, turn, offered)
        # An unlisted tool runs if it is called, so it would escape the rules.
        known = turn.tools if self.enforces or self.routes else names
        selected = [name for name in choice.tools if name in offered]
        omitted = [spec for spec in request.tools if spec.name not in selected]
        size = sum(len(spec.model_dump_json(exclude={"examples", "writes"})) for spec in omitted)
        routed = {
            "mode": self.selection.mode if self.selection else "off",
            "intent": _intent_of(turn),
            "total": len(names),
            "selected": selected,
            "withheld": [name for name in known if name not in offered],
            "force": choice.force if self.enforces and choice.force in offered else None,
            "saved_tokens": size // BYTES_PER_TOKEN,
            "steps": choice.steps,
        }
        turn.report(TOOLS_ROUTED, **routed)
        return routed

    def _choose(self, turn: Turn, request: Request) -> ToolChoice:
        try:
            if self.selection:
                return self.selection.choose(turn, request)
        except Exception:
            if self.enforces:
                raise
            logger.exception("The selection failed, and was only observing")
        return ToolChoice([spec.name for spec in request.tools])


def _apply_route_seam(seam: Seams, turn: Turn, offered: list[str]) -> list[str]:
    try:
        kept = seam.route(turn, tuple(offered))
        left = offered if kept is None else [name for name in offered if name in kept]
    except Exception:
        log_seam_failure(turn, "route", seam)
        return []
    if dropped := [name for name in offered if name not in left]:
        log_decision(turn, "route", "narrowed", by=type(seam).__name__, dropped=dropped)
    return left


def _without_earlier_thinking(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Thinking blocks are bound to the tools of their request, which may have been others."""
    start = latest_turn_start(messages)
    return (*map(without_native, messages[:start]), *messages[start:])
