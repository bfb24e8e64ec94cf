"""`Prompting`: compiles text sources into the prompt, within a token budget."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

from agents.kernel.events import ActivationEvent
from agents.kernel.messages import Context, Volatility
from agents.kernel.phases import Arrange, Capability, Turn
from agents.kernel.provider import Request
from agents.kernel.tokens import count_text_tokens

_ORDER: tuple[Volatility, ...] = get_args(Volatility)
_STABLE: tuple[Volatility, ...] = ("fixed", "rare")  # These go in the system prompt.

Source = Context | str | Callable[[Turn], Context | str | None]
PROMPT_COMPILED = "prompt_compiled"

__all__ = ["Prompting", "Source"]


@dataclass(frozen=True)
class CompiledPrompt:
    kept: tuple[Context, ...]
    dropped: tuple[Context, ...]

    @property
    def tokens(self) -> int:
        return sum(map(count_context_tokens, self.kept))

    def region(self, volatility: Volatility) -> str:
        """One part of the system prompt. Only trusted text goes with no delimiter."""
        texts = (x for x in self.kept if x.volatility == volatility)
        return "\n\n".join(each.text if each.trusted else each.as_element() for each in texts)


def as_context(source: Context | str) -> Context:
    """Plain text is untrusted, and may change with each turn."""
    return Context(kind="text", text=source) if isinstance(source, str) else source


def count_context_tokens(context: Context) -> int:
    return count_text_tokens(context.as_element())


def compile_prompt(sources: Iterable[Context | str], budget: int | None = None) -> CompiledPrompt:
    """Over the budget, the most volatile text goes first, and of that the lowest priority."""
    texts = [each for each in map(as_context, sources) if each.text.strip()]
    texts.sort(key=lambda each: _ORDER.index(each.volatility))
    over = 0 if budget is None else sum(map(count_context_tokens, texts)) - budget
    spare = [at for at, each in enumerate(texts) if not each.pinned]
    spare.sort(key=lambda at: (-_ORDER.index(texts[at].volatility), texts[at].priority, -at))
    dropped = []
    for at in spare:
        if over <= 0:
            break
        dropped.append(at)
        over -= count_context_tokens(texts[at])
    kept = tuple(each for at, each in enumerate(texts) if at not in dropped)
    return CompiledPrompt(kept, tuple(texts[at] for at in dropped))


class Prompting(Capability):
    """Put it after the capabilities that attach context, whose texts it compiles with its own.

    Args:
        budget: Tokens for all these texts, on one turn. None is no limit.
    """

    def __init__(self, sources: Sequence[Source] = (), *, budget: int | None = None) -> None:
        if isinstance(sources, str):
            raise ValueError("sources must be a list, not one text.")
        self.sources = [each if callable(each) else as_context(each) for each in sources]
        self.budget = budget
        # Compiled once and alone, so that no turn's context can change the system prompt.
        self._system = compile_prompt(filter(None, map(_system_context, self.sources)), budget)
        self.instructions = "\n\n".join(filter(None, map(self._system.region, _STABLE)))

    def for_child(self) -> "Prompting":
        """Only the system prompt: the other sources are about a conversation that it is not in."""
        return Prompting(self._system.kept, budget=self.budget)

    def assemble_prompt(self, turn: Turn) -> Arrange:
        room = None if self.budget is None else self.budget - self._system.tokens
        compiled = compile_prompt([*turn.attached.context, *self._message_context(turn)], room)
        if dropped := (*compiled.dropped, *self._system.dropped):
            turn.report(
                PROMPT_COMPILED,
                budget=self.budget,
                tokens=self._system.tokens + compiled.tokens,
                dropped=[
                    {"kind": x.kind, "volatility": x.volatility, "tokens": count_context_tokens(x)}
                    for x in dropped
                ],
            )
        unseen = {each.ref for each in compiled.dropped}
        events = [
            event
            for event in turn.attached.events
            if not (isinstance(event, ActivationEvent) and event.node_id in unseen)
        ]
        return Arrange(compiled.kept, events)

    def pre_model(self, turn: Turn, request: Request) -> Request | None:
        """Add a cache breakpoint, so that editing a `rare` text leaves the `fixed` ones cached."""
        rare = self._system.region("rare")
        if not rare or (start := request.system.rfind(rare)) <= 0:
            return None
        return request.model_copy(update={"cache_marks": (start,)})

    def _message_context(self, turn: Turn) -> list[Context]:
        """Context for this message. Text that outlasts a turn is resent only if compacted away."""
        made = [x(turn) if callable(x) else x for x in self.sources if not _system_context(x)]
        shown = {(x.kind, x.text) for m in turn.messages if m.role == "user" for x in m.context}
        texts = [as_context(each) for each in made if each]
        return [x for x in texts if x.volatility == "turn" or (x.kind, x.text) not in shown]


def _system_context(source: Source) -> Context | None:
    return source if isinstance(source, Context) and source.volatility in _STABLE else None
