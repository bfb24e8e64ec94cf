"""Learns from the examples' sample values what a name sounds like: "bagel", and not "sliding"."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from agents.providers.offline.vocabulary import Vocabulary

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]

_FEWEST = 20  # With fewer samples than this, every unknown word is taken for a name.
_SMOOTHING = 0.04


class Samples:
    def __init__(self, vocabulary: Vocabulary, embed: Embed) -> None:
        self.embed = embed
        self.slots = list(vocabulary.samples.values())
        self.vectors = embed(list(vocabulary.samples))
        self.line: tuple[Vectors, Vectors] | None = None
        if len(self.slots) >= _FEWEST and vocabulary.asking:
            # A linear discriminant, between the samples and the words around them.
            groups = self.vectors, embed(vocabulary.asking)
            middle = (groups[0].mean(axis=0) + groups[1].mean(axis=0)) / 2
            spread = sum((each - middle).T @ (each - middle) / len(each) for each in groups)
            spread = spread + _SMOOTHING * np.eye(len(middle))
            apart = groups[0].mean(axis=0) - groups[1].mean(axis=0)
            self.line = middle, np.linalg.solve(spread, apart).astype(np.float32)

    def likeness(self, text: str) -> float:
        """About 1 for a text like the samples, and -1 for one like the examples' other words."""
        if self.line is None:
            return 1
        middle, direction = self.line
        return float((self.embed([text])[0] - middle) @ direction)

    def surely_alike(self, text: str) -> bool:
        return self.line is not None and self.likeness(text) > 0.2

    def slot_of(self, text: str) -> str:
        """The slot of the nearest sample."""
        if not self.slots:
            return ""
        return self.slots[int((self.vectors @ self.embed([text])[0]).argmax())]
