"""A bulk write's speed, beside the embedder's own."""

from statistics import median
from time import perf_counter

from memory.index.embedding import default_embedder
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.writes import write_memories
from tests.benchmarks import corpus
from tests.benchmarks.measuring import new_scope, verdict

ROUNDS, SIZE = 5, 1000
DRAFTS = {
    "episodes": lambda text, n: Episode(text, speaker="user", thread=f"talk-{n // 20}"),
    "facts": lambda text, n: Fact(text),
}


def run():
    met = []
    for kind, draft in DRAFTS.items():
        scope, alone, whole = new_scope(f"bulk-{kind}"), [], []
        for seed in range(ROUNDS):  # In turns, so that other load slows both alike.
            texts = corpus.texts(corpus.STATEMENTS, SIZE, seed=100 + seed)
            began = perf_counter()
            default_embedder().embed(texts)
            embedded = perf_counter()
            write_memories(scope, [draft(text, n) for n, text in enumerate(texts)])
            alone.append(embedded - began)
            whole.append(perf_counter() - embedded)
        ratio = median(a / w for a, w in zip(alone, whole, strict=True))
        speeds = f"{SIZE / median(whole):.0f} a second, the embedder {SIZE / median(alone):.0f}"
        met.append(verdict(f"{kind}: {speeds}; ratio {ratio:.2f}, at least 0.5", ratio >= 0.5))
    return all(met)
