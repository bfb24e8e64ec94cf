"""Orders a prompt's texts from the steadiest to the most volatile, and fits them to a budget."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from agents.kernel.messages import Context, Volatility
from agents.kernel.tokens import tokens_in

ORDER: tuple[Volatility, ...] = get_args(Volatility)
STEADY: tuple[Volatility, ...] = ("fixed", "rare")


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
