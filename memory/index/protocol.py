"""What every embedder promises."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tenants.errors import Refusal

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors can be compared only with those of the same name."""
        ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""
        ...


class EmbedderDown(Refusal):
    """It would fail for any text just now."""

    status, code = 503, "embedder_down"


def checked_vectors(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    """Its answer at unit length. It raises for one that could not be stored or compared."""
    vectors = np.asarray(embedder.embed(texts), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or vectors.shape[1] > 16_000:
        raise ValueError(f"{embedder.name} gave the shape {vectors.shape} for {len(texts)} texts.")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError(f"{embedder.name} gave a vector that is zero or not finite.")
    return np.asarray(vectors / lengths, dtype=np.float32)
