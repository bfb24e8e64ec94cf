"""Mends slips of the finger, and leaves alone what could be another word: rice is not price."""

import re
from collections.abc import Iterable
from itertools import chain

from rapidfuzz import process
from rapidfuzz.distance import OSA

_KEYS = "qwertyuiop asdfghjkl zxcvbnm"


def stem(word: str) -> str:
    """Enough of a word to tell that "charted" and "charts" are one. It need not be a word."""
    base = re.sub(r"(?<=\w{3})(ing|ed|(?<!s)s)$", "", word)
    return re.sub(r"(?<=\w{3})e$", "", base)


class Speller:
    def __init__(self, known: Iterable[str], targets: Iterable[str]) -> None:
        """A slip may become one of `targets`, earliest first. Only a plain one may be `known`."""
        self.targets = list(dict.fromkeys(targets))
        self.known = {*known, *self.targets}
        self._others = sorted(word for word in self.known if len(word) > 3)

    def mended(self, word: str) -> str:
        if word in self.known or not word.isalpha() or len(word) < 3:
            return word
        near = process.extract(word, self.targets, scorer=OSA.distance, score_cutoff=2, limit=None)
        # A change of tense is no slip: "removed" must never become "remove".
        if any(re.fullmatch(f"{target}(s|d|ed|ing)", word) for target, _, _ in near):
            return word
        likely = (target for target, slips, _ in near if _is_slip(word, target, slips))
        plain = (other for other in self._others if _is_plain_slip(word, other))
        return next(chain(likely, plain), word)


def _is_plain_slip(word: str, target: str) -> bool:
    """Two letters swapped, or one doubled."""
    if OSA.distance(word, target, score_cutoff=1) != 1:
        return False
    undoubled = re.sub(r"(.)\1+", r"\1", word) == re.sub(r"(.)\1+", r"\1", target)
    return sorted(word) == sorted(target) or (undoubled and len(word) > len(target))


def _is_slip(word: str, target: str, slips: int) -> bool:
    if _is_plain_slip(word, target):
        return True
    if word[0] != target[0]:
        return False
    if slips == 2:
        return len(target) >= 8 and len(word) >= 7 and word[:2] == target[:2]
    if len(word) < len(target):
        return len(word) > 3 or word[-1] == target[-1]
    if len(word) > len(target):
        return len(target) >= 5
    pair = next(a + b for a, b in zip(word, target, strict=True) if a != b)
    return len(word) >= 7 or (len(word) >= 5 and (pair in _KEYS or pair[::-1] in _KEYS))
