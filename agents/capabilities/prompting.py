"""One compiler for a prompt's sources. docs/python.md explains it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

from agents.kernel.events import ActivationEvent
from agents.kernel.messages import Context, Volatility
from agents.kernel.phases import Arrange, Capability, Turn
from agents.kernel.provider import Request
from agents.kernel.tokens import tokens_in

ORDER: tuple[Volatility, ...] = get_args(Volatility)
STEADY: tuple[Volatility, ...] = ("fixed", "rare")

Source = Context | str | Callable[[Turn], Context | str | None]
COMPILED = "prompt_compiled"

__all__ = ["Prompting", "Source"]


@dataclass(frozen=True)
class Compiled:
    kept: tuple[Context, ...]
    dropped: tuple[Context, ...]

    @property
    def tokens(self) -> int:
        return sum(map(size_of, self.kept))

    def region(self, volatility: Volatility) -> str:
        """One part of the system prompt. Only trusted text goes with no delimiter."""
        texts = (x for x in self.kept if x.volatility == volatility)
        return "\n\n".join(each.text if each.trusted else each.marked() for each in texts)


def as_context(source: Context | str) -> Context:
    """Text that says nothing of itself is untrusted, and may change with each turn."""
    return Context(kind="text", text=source) if isinstance(source, str) else source


def size_of(context: Context) -> int:
    return tokens_in(context.marked())


def compile_prompt(sources: Iterable[Context | str], budget: int | None = None) -> Compiled:
    """Over the budget, the most volatile text goes first, and of that the lowest priority."""
    texts = [each for each in map(as_context, sources) if each.text.strip()]
    texts.sort(key=lambda each: ORDER.index(each.volatility))
    over = 0 if budget is None else sum(map(size_of, texts)) - budget
    loose = [at for at, each in enumerate(texts) if not each.pinned]
    loose.sort(key=lambda at: (-ORDER.index(texts[at].volatility), texts[at].priority, -at))
    dropped = []
    for at in loose:
        if over <= 0:
            break
        dropped.append(at)
        over -= size_of(texts[at])
    kept = tuple(each for at, each in enumerate(texts) if at not in dropped)
    return Compiled(kept, tuple(texts[at] for at in dropped))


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
        self._system = compile_prompt(filter(None, map(_if_steady, self.sources)), budget)
        self.instructions = "\n\n".join(filter(None, map(self._system.region, STEADY)))

    def for_child(self) -> "Prompting":
        """The others speak of a conversation that a child is not in."""
        return Prompting(self._system.kept, budget=self.budget)

    def assemble_prompt(self, turn: Turn) -> Arrange:
        room = None if self.budget is None else self.budget - self._system.tokens
        compiled = compile_prompt([*turn.attached.context, *self._riding(turn)], room)
        if dropped := (*compiled.dropped, *self._system.dropped):
            turn.report(
                COMPILED,
                budget=self.budget,
                tokens=self._system.tokens + compiled.tokens,
                dropped=[
                    {"kind": x.kind, "volatility": x.volatility, "tokens": size_of(x)}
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
        """An edit of the rare region then leaves the cache of the fixed one warm."""
        rare = self._system.region("rare")
        if not rare or (start := request.system.rfind(rare)) <= 0:
            return None
        return request.model_copy(update={"cache_marks": (start,)})

    def _riding(self, turn: Turn) -> list[Context]:
        """A text that outlasts a turn is sent once, and again only when it is no longer shown."""
        made = [x(turn) if callable(x) else x for x in self.sources if not _if_steady(x)]
        shown = {(x.kind, x.text) for m in turn.messages if m.role == "user" for x in m.context}
        texts = [as_context(each) for each in made if each]
        return [x for x in texts if x.volatility == "turn" or (x.kind, x.text) not in shown]


def _if_steady(source: Source) -> Context | None:
    return source if isinstance(source, Context) and source.volatility in STEADY else None
