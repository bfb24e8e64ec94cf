"""What the benchmarks share."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from memory.index.embedding import default_embedder
from memory.recall import search
from memory.recall.scoring import score
from memory.store.writes import MAX_BATCH, write_memories
from tenants.provisioning import create_tenant
from tenants.scope import Scope


class Remembered:
    """The local model, which embeds each text once."""

    name = default_embedder().name

    def __init__(self, known=()):
        self.known = dict(known)

    def embed(self, texts):
        new = [text for text in texts if text not in self.known]
        self.known |= zip(new, default_embedder().embed(new), strict=True)
        return np.array([self.known[text] for text in texts])


def new_scope(slug):
    return Scope(create_tenant(slug=slug).id)


def write_all(scope, drafts, embedder=None):
    batches = (drafts[at : at + MAX_BATCH] for at in range(0, len(drafts), MAX_BATCH))
    written = (write_memories(scope, batch, embedder=embedder) for batch in batches)
    return [each.memory.pk for batch in written for each in batch]


@contextmanager
def watching_candidates():
    """Gives a list of what each recall inside the block went on to score."""
    seen = []

    def watched(gathered):
        seen.append(gathered)
        return score(gathered)

    with patch.object(search, "score", watched):
        yield seen


def verdict(claim, met):
    print(f"{'met   ' if met else 'MISSED'} {claim}", flush=True)
    return met


def within(name, figure, most):
    return verdict(f"{name}: {figure:.2f}, at most {most}", figure <= most)
