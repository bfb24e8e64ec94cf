"""Finds what a question is about: the stretches of words that no example accounts for."""

from collections.abc import Callable
from dataclasses import dataclass

from agents.providers.offline import english
from agents.providers.offline.tokens import Token, Tokens, typed

NAME = "<name>"
_BRIDGES = {"and", "of", "for", "with", "in", "the", "n"}


@dataclass(frozen=True)
class Named:
    names: list[str]
    rest: list[Token]  # The sentence, with one `NAME` token in place of each.


def find_names(tokens: Tokens, is_name: Callable[[Token], bool]) -> Named:
    inside = [is_name(token) or _is_code(tokens, at) for at, token in enumerate(tokens)]
    for at in range(1, len(tokens)):
        if inside[at - 1] and not inside[at] and not tokens[at].after_pause:
            inside[at] = not tokens[at - 1].quoted and _continues(tokens, at, inside)
    for at in reversed(range(len(tokens) - 1)):
        if inside[at + 1] and not inside[at] and not tokens[at + 1].after_pause:
            inside[at] = not tokens[at + 1].quoted and _opens(tokens, at)
    spans: list[list[Token]] = []
    rest: list[Token] = []
    for at, token in enumerate(tokens):
        if not inside[at]:
            rest.append(token)
        elif at and inside[at - 1] and not token.after_pause:
            spans[-1].append(token)
        else:
            spans.append([token])
            rest.append(Token(NAME, ""))
    return Named([typed(span).removesuffix("'s") for span in spans], rest)


def _is_code(tokens: Tokens, at: int) -> bool:
    labelled = at > 0 and tokens[at - 1].word in ("sku", "code", "item", "product")
    return tokens[at].text.isdigit() and (labelled or len(tokens[at].text) >= 4)


def _continues(tokens: Tokens, at: int, inside: list[bool]) -> bool:
    token = tokens[at]
    if token.word in _BRIDGES:
        ahead = at + 1 + (at + 1 < len(tokens) and tokens[at + 1].whole is not None)
        binding = token.word in ("and", "of", "n") or token.capital
        return binding and ahead < len(tokens) and inside[ahead]
    return (
        token.text.isdigit() or token.word in english.NAME_CLOSERS or _shares_case(tokens, at, -1)
    )


def _opens(tokens: Tokens, at: int) -> bool:
    token = tokens[at]
    if token.text.isdigit():
        return tokens[at + 1].word == "pack" or (at > 0 and tokens[at - 1].capital)
    if token.word == "pack":
        return at > 0 and tokens[at - 1].text.isdigit()
    if token.word in ("low", "top", "still"):  # More often "top drinks" than "top hat".
        before = tokens[at - 1].word if at else ""
        return token.capital or (token.word == "still" and before not in ("we", "there", "i"))
    return token.word in english.NAME_OPENERS or _shares_case(tokens, at, 1)


def _shares_case(tokens: Tokens, at: int, side: int) -> bool:
    token, neighbour = tokens[at], tokens[at + side]
    return token.capital and token.word != "sku" and not neighbour.text.islower()
