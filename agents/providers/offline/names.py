"""Finds the names in a question: the runs of words that no example or phrase accounts for."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from agents.providers.offline import english
from agents.providers.offline.sentences import Token, Tokens, as_words

NAME = "<name>"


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
        is_apart = tokens[at].after_pause or tokens[at].quoted or tokens[at - 1].quoted
        joins = spans and spans[-1].stop == at and not is_apart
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


def split_names(tokens: Tokens, spans: Sequence[range]) -> list[range]:
    """ "Cola and water" is two names, and "Salt and Vinegar Crisps" one."""
    parts = []
    for span in spans:
        words = [tokens[at] for at in span if tokens[at].word != "and"]
        is_title = len(words) > 2 and not any(x.text.islower() for x in words)
        cuts = [at for at in span if tokens[at].word == "and" and not is_title]
        parts += [range(a + 1, b) for a, b in pairwise([span.start - 1, *cuts, span.stop])]
    return parts
