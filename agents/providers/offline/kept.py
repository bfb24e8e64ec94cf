"""The vectors of tools' examples, kept on disk. Making them takes each new process seconds."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from agents.providers.offline.samples import Embed, Vectors


@contextmanager
def kept_vectors(embed: Embed, folder: Path | None) -> Iterator[Embed]:
    """An `embed` that keeps what it makes until the block ends. People's words come later."""
    if folder is None:
        yield embed
        return
    # Any other model gives another vector for the same words, and so has another file.
    model = hashlib.sha256(embed(["Which model is this?"]).tobytes()).hexdigest()[:16]
    file = folder / f"examples-{model}.npz"
    known, keeping = _read(file), True

    def look_up(texts: Sequence[str]) -> Vectors:
        if not (keeping and texts):
            return embed(texts)
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, embed(new), strict=True))
        return np.array([known[text] for text in texts])

    count = len(known)
    yield look_up
    keeping = False
    if len(known) > count:
        _write(file, known)


def _read(file: Path) -> dict[str, Vectors]:
    with suppress(OSError, ValueError, EOFError, BadZipFile), file.open("rb") as opened:
        saved = np.load(opened)
        return dict(zip(saved["texts"].tolist(), saved["vectors"], strict=True))
    return {}


def _write(file: Path, known: dict[str, Vectors]) -> None:
    """Whole or not at all. A folder that cannot be written costs only time."""
    with suppress(OSError), tempfile.TemporaryDirectory(dir=file.parent) as drafts:
        draft = Path(drafts, file.name)
        np.savez_compressed(draft, texts=np.array([*known]), vectors=np.array([*known.values()]))
        draft.replace(file)
