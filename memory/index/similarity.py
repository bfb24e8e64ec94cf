"""A question's similarity to a text's closest sentence. A long text's own vector is vaguer."""

import re
from functools import lru_cache

from memory.index.embedding import Vectors, default_embedder

MAX_SENTENCES = 8
_BREAK = re.compile(r"(?<=[.?!:])\s+|\n")


def max_similarity(question: str, texts: list[str]) -> list[float]:
    asked = default_embedder().embed([question])[0]
    return [float((_sentence_vectors(text) @ asked).max()) for text in texts]


@lru_cache(maxsize=2048)
def _sentence_vectors(text: str) -> Vectors:
    return default_embedder().embed(_BREAK.split(text)[:MAX_SENTENCES])
