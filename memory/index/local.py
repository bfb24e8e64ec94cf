"""The model that runs on this machine."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from memory.index.protocol import EmbedderDown, Vectors

if TYPE_CHECKING:
    from fastembed import TextEmbedding

WEIGHTS = "onnx/model_quantized.onnx"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")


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
        # Quantisation scales by the batch, so a text's vector would depend on its company.
        vectors = np.array(list(model.embed(list(texts), batch_size=1)), dtype=np.float32)
        return vectors.reshape(len(texts), self.dimensions)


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
            model_file=WEIGHTS,
        )
    path = str(_files(folder))
    return TextEmbedding(name, cache_dir=str(folder), threads=1, specific_model_path=path)


def downloaded_files(folder: Path) -> Path | None:
    name = LocalEmbedder.name.replace("/", "--")
    for snapshot in sorted(folder.glob(f"models--{name}/snapshots/*")):
        if all((snapshot / file).exists() for file in (*FILES, WEIGHTS)):
            return snapshot
    return None


def _files(folder: Path) -> Path:
    from huggingface_hub import snapshot_download

    name, wanted = LocalEmbedder.name, [*FILES, WEIGHTS]
    if snapshot := downloaded_files(folder):
        return snapshot
    try:
        return Path(snapshot_download(name, cache_dir=folder, allow_patterns=wanted))
    except Exception as error:
        raise EmbedderDown(
            f"The embedding model {name} could not be downloaded ({type(error).__name__}). "
            f"Connect to the network once, or copy {folder} from a machine that has it."
        ) from error
