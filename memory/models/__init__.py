from memory.models.graph import Link, Source
from memory.models.index import Embedding
from memory.models.memory import Hidden, Kind, Layer, Memory, Origin

__all__ = [
    "Embedding",
    "Hidden",
    "Kind",
    "Layer",
    "Link",
    "Memory",
    "Origin",
    "Source",
]
