"""Turns text into vectors, on this machine."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

if TYPE_CHECKING:
    from fastembed import TextEmbedding

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors can be compared only with those of the same name."""
        ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""
        ...


class LocalEmbedder:
    """all-MiniLM-L6-v2, quantised. Its 23 MB are downloaded on first use, and never again."""

    name = "Xenova/all-MiniLM-L6-v2"
    dimensions = 384

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        with self._lock:
            model = _load(self.folder)
        vectors = np.array(list(model.embed(list(texts), batch_size=1)), dtype=np.float32)
        return vectors.reshape(len(texts), self.dimensions)


@cache
def default_embedder() -> Embedder:
    return LocalEmbedder(settings.SYMFONIC_MODEL_CACHE)


@cache
def _load(folder: Path) -> "TextEmbedding":
    # Both libraries report usage unless this is set before they are imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = LocalEmbedder.name
    if all(model["model"] != name for model in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(
            name,
            pooling=PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=name),
            dim=LocalEmbedder.dimensions,
            model_file="onnx/model_quantized.onnx",
        )
    return TextEmbedding(name, cache_dir=str(folder), threads=1)
