"""Mends slips of the finger, and leaves alone what could be another word: rice is not price."""

import re
from collections.abc import Iterable
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from agents.providers.offline.tokens import Token, Tokens

_KEYS = "qwertyuiop asdfghjkl zxcvbnm"


def stem(word: str) -> str:
    """Enough of a word to tell that "charted" and "charts" are one. It need not be a word."""
    base = re.sub(r"(?<=\w{3})(ing|ed|(?<!s)s)$", "", word)
    return re.sub(r"(?<=\w{3})e$", "", base)


class Speller:
    def __init__(self, known: Iterable[str], targets: Iterable[str]) -> None:
        """`known` words are left as they are. Others may become one of `targets`, earliest first."""
        self.targets = list(dict.fromkeys(targets))
        self.known = {*known, *self.targets}

    def mend(self, tokens: Tokens) -> list[Token]:
        return [replace(token, word=self._mended(token)) for token in tokens]

    def _mended(self, token: Token) -> str:
        word = token.word
        if word in self.known or token.quoted or not word.isalpha() or len(word) < 3:
            return word
        near = process.extract(word, self.targets, scorer=OSA.distance, score_cutoff=2, limit=None)
        # A change of tense is no slip: "removed" must never become "remove".
        if any(re.fullmatch(f"{target}(s|d|ed|ing)", word) for target, _, _ in near):
            return word
        return next((target for target, slips, _ in near if _is_slip(word, target, slips)), word)


def _is_slip(word: str, target: str, slips: int) -> bool:
    if slips == 1 and sorted(word) == sorted(target):
        return True
    if word[0] != target[0]:
        return False
    if slips == 2:
        return len(target) >= 8 and len(word) >= 7 and word[:2] == target[:2]
    if len(word) < len(target):
        return len(word) > 3 or word[-1] == target[-1]
    if len(word) > len(target):
        return len(target) >= 5 or re.sub(r"(.)\1", r"\1", word) == re.sub(r"(.)\1", r"\1", target)
    pair = next(a + b for a, b in zip(word, target, strict=True) if a != b)
    return len(word) >= 7 or (len(word) >= 5 and (pair in _KEYS or pair[::-1] in _KEYS))
