"""A model behind an OpenAI-compatible endpoint."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from memory.index.protocol import EmbedderDown, Vectors

if TYPE_CHECKING:
    import openai

BATCH = 64
TEXT_BYTES = 8000  # A token is a byte at least, and OpenAI's models refuse more than 8,192.
TIMEOUT_SECONDS = 10  # And one more for each text.

# Entered before each call, with its texts, and may refuse it. What it yields is told the tokens.
Metering = Callable[[Sequence[str]], AbstractContextManager[Callable[[int], None]]]


class HostedEmbedder:
    def __init__(
        self, model: str, *, base_url: str, api_key: str = "", metering: Metering | None = None
    ) -> None:
        self.name = f"openai:{model}"
        self.model = model
        self._client = _client(base_url, api_key)
        self._metering: Metering = metering or (lambda texts: nullcontext(lambda tokens: None))

    def embed(self, texts: Sequence[str]) -> Vectors:
        cut = [text.encode()[:TEXT_BYTES].decode(errors="ignore") for text in texts]
        batches = (cut[start : start + BATCH] for start in range(0, len(cut), BATCH))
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
        return [row.embedding for row in sorted(answer.data, key=lambda row: row.index)]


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
