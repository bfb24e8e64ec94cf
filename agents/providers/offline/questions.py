"""Takes a question apart into its periods, its names and the words that are left."""

from dataclasses import dataclass, field
from datetime import date

from agents.providers.offline.english import ARTICLES, NAME_CLOSERS
from agents.providers.offline.names import masked, name_spans, take_qualified
from agents.providers.offline.periods import UnclearError, read_compared, without_times
from agents.providers.offline.router import Router
from agents.providers.offline.sentences import Token, Tokens, typed
from memory.text.dates.periods import Period

# How like the samples a name must be, by how many of its neighbours are a slot's in some example.
_LEAST_LIKENESS = (-0.12, -0.28, -0.45)
_AFTER_A_VERB = {"up", "out", "me", "us", "together", *ARTICLES}


@dataclass(frozen=True)
class Question:
    rest: list[Token]
    names: list[str]
    periods: list[Period]
    doubt: str | None = None  # Why its period could not be read.
    unknown: tuple[str, ...] = ()  # Words that no example has, and that sound like no name.
    guessed: bool = False  # Such words were taken for a name all the same.
    qualified: dict[str, str] = field(default_factory=dict)  # Names that a clause has placed.

    @property
    def words(self) -> list[str]:
        return [token.word for token in self.rest]


def take_apart(tokens: Tokens, today: date | None, router: Router, *, eager: bool) -> Question:
    """If `eager`, every unknown word is part of a name, however unlike one it is."""
    is_name = router.vocabulary.is_name
    periods: list[Period] = []
    doubt = None
    try:
        periods, rest = read_compared(tokens, today or date.max, is_name)
        if periods and not today:
            raise UnclearError("I was not told today's date, so I cannot work out a period.")
    except UnclearError as error:
        rest, doubt = without_times(tokens), str(error)
    found = name_spans(rest, lambda t: is_name(t) or (eager and t.word in NAME_CLOSERS))
    spans = [_trimmed(rest, span, router) for span in found]
    texts = {span: typed(rest[span.start : span.stop]).removesuffix("'s") for span in spans}
    unknown = tuple(texts[span] for span in spans if not _is_likely(rest, span, router))
    # A clause vouches for its name, however unlike the samples it is.
    *_, placed = take_qualified(masked(rest, spans), list(texts.values()), router.qualifiers)
    unknown = tuple(text for text in unknown if text not in placed.values())
    spans = [span for span in spans if eager or texts[span] not in unknown]
    named = [texts[span] for span in spans]
    left, names, placed = take_qualified(masked(rest, spans), named, router.qualifiers)
    return Question(left, names, periods, doubt, unknown, eager and bool(unknown), placed)


def _is_plain(token: Token) -> bool:
    return token.word.isalpha() and not (token.capital or token.quoted)


def _trimmed(tokens: Tokens, span: range, router: Router) -> range:
    """Without a verb at its end, as in "is iced coffee catching on"."""
    last = tokens[span[-1]]
    verb = _is_plain(last) and last.word.endswith(("ing", "ed", "ly"))
    if len(span) > 1 and verb and router.samples.likeness(last.word) < _LEAST_LIKENESS[0]:
        return span[:-1]
    return span


def _is_likely(tokens: Tokens, span: range, router: Router) -> bool:
    name = tokens[span.start : span.stop]
    if not all(map(_is_plain, name)):
        return True
    before = [token.word for token in tokens[: span.start] if token.word not in ARTICLES][-1:]
    after = [token.word for token in tokens[span.stop : span.stop + 1]]
    if not before and len(name) == 1 and after and after[0] in _AFTER_A_VERB:
        return False
    neighbours = router.neighbours_of_a_slot("".join(before), "".join(after))
    return router.samples.likeness(typed(name).lower()) > _LEAST_LIKENESS[neighbours]
