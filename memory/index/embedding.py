"""Embedders: the local ONNX model, OpenAI-compatible services, and the choice between them."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from tenants.errors import Refusal
from tenants.scope import Scope

if TYPE_CHECKING:
    import openai
    from fastembed import TextEmbedding

Vectors = NDArray[np.float32]
# Entered before each hosted call with its texts, and may refuse it. It yields a callback for the
# number of tokens used.
Metering = Callable[[Sequence[str]], AbstractContextManager[Callable[[int], None]]]

LOCAL_WEIGHTS = "onnx/model_quantized.onnx"
LOCAL_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")

RECENT_TEXTS = 64

OPENAI = "https://api.openai.com/v1"
TEXTS_PER_REQUEST = 64
MAX_TEXT_BYTES = 8000  # A token is a byte at least, and OpenAI's models refuse more than 8,192.
TIMEOUT_SECONDS = 10  # For a hosted request, plus one second for each text.

_meter: Callable[[Scope, str], Metering] | None = None


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors can be compared only with those of the same name."""
        ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""
        ...


class EmbedderDown(Refusal):
    """The embedder is unavailable, whatever the text."""

    status, code = 503, "embedder_down"


def checked_vectors(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    """Embed and normalise. It raises for vectors that could not be stored or compared."""
    vectors = np.asarray(embedder.embed(texts), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or vectors.shape[1] > 16_000:
        raise ValueError(f"{embedder.name} gave the shape {vectors.shape} for {len(texts)} texts.")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError(f"{embedder.name} gave a vector that is zero or not finite.")
    return np.asarray(vectors / lengths, dtype=np.float32)


class LocalEmbedder:
    """all-MiniLM-L6-v2, quantised. Its 23 MB are downloaded on first use, and never again."""

    name = "Xenova/all-MiniLM-L6-v2"
    dimensions = 384

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        # A turn's message is embedded for recall, for skills and for its episode.
        self._embed_one = lru_cache(RECENT_TEXTS)(self._compute)

    def embed(self, texts: Sequence[str]) -> Vectors:
        # Quantisation scales by the batch, so a text's vector would depend on the others in it.
        vectors = np.array([self._embed_one(text) for text in texts], dtype=np.float32)
        return vectors.reshape(len(texts), self.dimensions)

    def _compute(self, text: str) -> Vectors:
        with self._lock:
            model = _load_local_model(self.folder)
        [vector] = model.embed([text])
        return np.asarray(vector, dtype=np.float32)


@cache
def _load_local_model(folder: Path) -> "TextEmbedding":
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
            model_file=LOCAL_WEIGHTS,
        )
    path = str(_download_files(folder))
    return TextEmbedding(name, cache_dir=str(folder), threads=1, specific_model_path=path)


def downloaded_files(folder: Path) -> Path | None:
    name = LocalEmbedder.name.replace("/", "--")
    for snapshot in sorted(folder.glob(f"models--{name}/snapshots/*")):
        if all((snapshot / file).exists() for file in (*LOCAL_FILES, LOCAL_WEIGHTS)):
            return snapshot
    return None


def _download_files(folder: Path) -> Path:
    from huggingface_hub import snapshot_download

    name, wanted = LocalEmbedder.name, [*LOCAL_FILES, LOCAL_WEIGHTS]
    if snapshot := downloaded_files(folder):
        return snapshot
    try:
        return Path(snapshot_download(name, cache_dir=folder, allow_patterns=wanted))
    except Exception as error:
        raise EmbedderDown(
            f"The embedding model {name} could not be downloaded ({type(error).__name__}). "
            f"Connect to the network once, or copy {folder} from a machine that has it."
        ) from error


class HostedEmbedder:
    """A model behind an OpenAI-compatible embeddings endpoint."""

    def __init__(
        self, model: str, *, base_url: str, api_key: str = "", metering: Metering | None = None
    ) -> None:
        self.name = f"openai:{model}"
        self.model = model
        self._client = _client(base_url, api_key)
        self._metering: Metering = metering or (lambda texts: nullcontext(lambda tokens: None))

    def embed(self, texts: Sequence[str]) -> Vectors:
        cut = [text.encode()[:MAX_TEXT_BYTES].decode(errors="ignore") for text in texts]
        batches = (
            cut[start : start + TEXTS_PER_REQUEST]
            for start in range(0, len(cut), TEXTS_PER_REQUEST)
        )
        vectors = np.array([row for batch in batches for row in self._call(batch)], np.float32)
        lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
        return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)

    def _call(self, texts: list[str]) -> list[list[float]]:
        import openai

        with self._metering(texts) as used:
            try:
                answer = self._client.embeddings.create(
                    model=self.model,
                    input=texts,
                    encoding_format="float",
                    timeout=TIMEOUT_SECONDS + len(texts),
                )
            except openai.APIConnectionError as error:
                raise EmbedderDown(f"{self.name} did not answer: {error}") from error
            except openai.APIStatusError as error:
                # The body is left out, as it may quote the key or a person's text.
                message = f"{self.name} answered with status {error.status_code}."
                if error.status_code in (400, 413, 422, 500):  # One text may be the cause.
                    raise ValueError(message) from None
                raise EmbedderDown(message) from None
            used(answer.usage.prompt_tokens if answer.usage else 0)
        # Gemini leaves out an index of 0.
        return [row.embedding for row in sorted(answer.data, key=lambda row: row.index or 0)]


@cache
def _client(base_url: str, api_key: str) -> "openai.OpenAI":
    import openai

    # With no key of its own, the SDK would send the chat model's to this address.
    return openai.OpenAI(
        base_url=base_url,
        api_key=api_key or "unused",
        max_retries=0,  # A hidden retry would escape the meter.
        # A redirect would take memories to an address that nobody configured.
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    )


@cache
def default_embedder() -> Embedder:
    """The local model, whichever is configured for memories."""
    return LocalEmbedder(settings.SYMFONIC_MODEL_CACHE)


def configured_embedder(scope: Scope) -> Embedder:
    """The embedder for this tenant's memories, as `SYMFONIC_EMBEDDER` names it."""
    choice = settings.SYMFONIC_EMBEDDER
    if choice == "local":
        return default_embedder()
    kind, _, model = choice.partition(":")
    address, key = settings.SYMFONIC_EMBEDDER_BASE_URL, settings.SYMFONIC_EMBEDDER_API_KEY
    if kind != "openai" or not model:
        raise EmbedderDown(f"SYMFONIC_EMBEDDER is {choice!r}. Use `local` or `openai:NAME`.")
    if not (address or key):
        raise EmbedderDown(
            f"{choice} needs SYMFONIC_EMBEDDER_API_KEY or SYMFONIC_EMBEDDER_BASE_URL."
        )
    metering = _meter(scope, model) if _meter else None
    return HostedEmbedder(model, base_url=address or OPENAI, api_key=key, metering=metering)


def meter_embeddings(meter: Callable[[Scope, str], Metering] | None) -> None:
    """Register `meter(scope, model)`, whose `Metering` wraps each hosted call of a tenant."""
    global _meter
    _meter = meter
