"""Finds a name that the words beside it give to one parameter, as "at Camden" does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from agents.providers.offline.english import ARTICLES
from agents.providers.offline.examples import Ability, Choice, Pattern, Slot
from agents.providers.offline.names import NAME
from agents.providers.offline.tokens import Token, Tokens, tokenize

# The word after one of these belongs to it: "look at cola" names no place.
_PHRASAL = {"look", "looking", "glance", "peek", "up", "out"}


@dataclass(frozen=True)
class Qualifier:
    """One wording of a reading tool's clause."""

    parameter: str
    words: tuple[str, ...]  # With `NAME` for the slot.


def qualifiers_of(abilities: Sequence[Ability]) -> list[Qualifier]:
    """The longest first."""
    found = {
        Qualifier(slots[0].name, tuple(NAME if x is slots[0] else str(x) for x in wording))
        for ability in abilities
        for example in ability.examples
        if example.clause and not ability.writes
        for wording in _wordings(example.pattern)
        if len(slots := [part for part in wording if isinstance(part, Slot)]) == 1
    }
    return sorted(found, key=lambda each: (-len(each.words), each.words, each.parameter))


def take_qualified(
    rest: Tokens, names: Sequence[str], qualifiers: Sequence[Qualifier]
) -> tuple[list[Token], list[str], dict[str, str]]:
    """The sentence and its names without those clauses, and each parameter's value."""
    rest, names, values = list(rest), list(names), dict[str, str]()
    for each in qualifiers:
        places = [at for at, token in enumerate(rest) if token.word not in ARTICLES]
        words = [rest[at].word for at in places]
        for start in range(len(words) if each.parameter not in values else 0):
            stop = start + len(each.words)
            if tuple(words[start:stop]) == each.words and not _PHRASAL & {*words[:start][-1:]}:
                values[each.parameter] = names.pop(words[:start].count(NAME))
                del rest[places[start] : places[stop - 1] + 1]
                break
    return rest, names, values


def _wordings(pattern: Pattern) -> Iterator[list[str | Slot]]:
    def options(part: str | Slot | Choice) -> list[list[str | Slot]]:
        if isinstance(part, Choice):
            return [wording for option in part.options for wording in _wordings(option)]
        if isinstance(part, Slot):
            return [[part]]
        return [[token.word for token in tokenize(part) if token.word not in ARTICLES]]

    for parts in product(*map(options, pattern)):
        yield [word for part in parts for word in part]
