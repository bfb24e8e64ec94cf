"""Finds the names in a question: the runs of words that no example accounts for.

A qualifier, such as "at Camden", gives its name to one particular parameter.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from agents.providers.offline import english
from agents.providers.offline.examples import Choice, ParsedTool, Pattern, Slot
from agents.providers.offline.sentences import Token, Tokens, as_words, tokenize

NAME = "<name>"

# The word after one of these belongs to it: "look at cola" names no place.
_PHRASAL_VERBS = {"look", "looking", "glance", "peek", "up", "out"}


def find_name_spans(tokens: Tokens, is_name: Callable[[Token], bool]) -> list[range]:
    """The words that `is_name` accepts, with the ordinary words that belong to them."""
    inside = [
        is_name(token) or _is_code(tokens, at) or _is_container(tokens, at)
        for at, token in enumerate(tokens)
    ]
    for at in range(1, len(tokens)):
        if inside[at - 1] and not inside[at] and not tokens[at].after_pause:
            inside[at] = not tokens[at - 1].quoted and _continues_name(tokens, at, inside)
    for at in reversed(range(len(tokens) - 1)):
        if inside[at + 1] and not inside[at] and not tokens[at + 1].after_pause:
            inside[at] = not tokens[at + 1].quoted and _starts_name(tokens, at)
    spans: list[range] = []
    for at in (at for at in range(len(tokens)) if inside[at]):
        joins = spans and spans[-1].stop == at and not tokens[at].after_pause
        spans.append(range(spans.pop().start if joins else at, at + 1))
    return spans


def mask_names(tokens: Tokens, spans: Sequence[range]) -> list[Token]:
    """The sentence with one `NAME` in place of each name, and of any "cans of" before it."""
    rest = list(tokens)
    for span in reversed(spans):
        lead = [token.word for token in tokens[max(span.start - 2, 0) : span.start]]
        measured = lead[1:] == ["of"] and lead[0] in english.MEASURES | english.BULK_UNITS
        labelled = lead[-1:] == ["sku"]
        rest[span.start - 2 * measured - labelled : span.stop] = [Token(NAME, "")]
    return rest


def _is_code(tokens: Tokens, at: int) -> bool:
    labelled = at > 0 and tokens[at - 1].word in ("sku", "code", "item", "product")
    return tokens[at].text.isdigit() and (labelled or len(tokens[at].text) >= 4)


def _is_container(tokens: Tokens, at: int) -> bool:
    """One that is the thing itself: "bin bags", and not "bags of rice" or "24 bags"."""
    measures = (at > 0 and tokens[at - 1].whole) or as_words(tokens[at + 1 : at + 2]) == "of"
    return tokens[at].word in english.CONTAINERS and not measures


def _continues_name(tokens: Tokens, at: int, inside: list[bool]) -> bool:
    token = tokens[at]
    if token.word in ("and", "of", "up") or (token.word in english.STOP_WORDS and token.capital):
        ahead = at + 1 + (at + 1 < len(tokens) and tokens[at + 1].whole is not None)
        return ahead < len(tokens) and inside[ahead]
    return token.text.isdigit() or token.word in english.NAME_SUFFIXES or _same_case(tokens, at, -1)


def _starts_name(tokens: Tokens, at: int) -> bool:
    token, before = tokens[at], tokens[at - 1] if at else Token("", "")
    if token.text.isdigit():
        return tokens[at + 1].word == "pack" or before.capital
    if token.word == "pack":
        return before.text.isdigit()
    if token.word in ("low", "top"):  # More often "top drinks" than "top hat".
        return token.capital or tokens[at + 1].word in ("fat", "sugar", "salt", "alcohol")
    if token.word == "still":
        return before.word not in ("we", "there", "i")
    return token.word in english.NAME_PREFIXES or _same_case(tokens, at, 1)


def _same_case(tokens: Tokens, at: int, side: int) -> bool:
    token, neighbour = tokens[at], tokens[at + side]
    return token.capital and token.word != "sku" and not neighbour.text.islower()


@dataclass(frozen=True)
class Qualifier:
    """One wording of a reading tool's clause."""

    parameter: str
    words: tuple[str, ...]  # With `NAME` for the slot.


def find_qualifiers(tools: Sequence[ParsedTool]) -> list[Qualifier]:
    """The longest first."""
    found = {
        Qualifier(slots[0].name, tuple(NAME if x is slots[0] else str(x) for x in wording))
        for tool in tools
        for example in tool.examples
        if example.clause and not tool.writes
        for wording in _all_wordings(example.pattern)
        if len(slots := [part for part in wording if isinstance(part, Slot)]) == 1
    }
    return sorted(found, key=lambda each: (-len(each.words), each.words, each.parameter))


def extract_qualified(
    rest: Tokens, names: Sequence[str], qualifiers: Sequence[Qualifier]
) -> tuple[list[Token], list[str], dict[str, str]]:
    """The sentence and its names without those clauses, and each parameter's value."""
    rest, names, values = list(rest), list(names), dict[str, str]()
    for each in qualifiers:
        places = [at for at, token in enumerate(rest) if token.word not in english.ARTICLES]
        words = [rest[at].word for at in places]
        for start in range(len(words) if each.parameter not in values else 0):
            stop = start + len(each.words)
            if tuple(words[start:stop]) == each.words and not _PHRASAL_VERBS & {
                *words[:start][-1:]
            }:
                values[each.parameter] = names.pop(words[:start].count(NAME))
                del rest[places[start] : places[stop - 1] + 1]
                break
    return rest, names, values


def _all_wordings(pattern: Pattern) -> Iterator[list[str | Slot]]:
    def options(part: str | Slot | Choice) -> list[list[str | Slot]]:
        if isinstance(part, Choice):
            return [wording for option in part.options for wording in _all_wordings(option)]
        if isinstance(part, Slot):
            return [[part]]
        return [[token.word for token in tokenize(part) if token.word not in english.ARTICLES]]

    for parts in product(*map(options, pattern)):
        yield [word for part in parts for word in part]
