"""An in-process cache of vectors' sign bits, for approximate nearest-neighbour shortlists.

Postgres takes many times as long to scan them. The cache holds only ids and bits, and is a hint:
each search first reads the rows added since, and Postgres checks whatever the cache proposes.
"""

import threading
from collections.abc import Collection
from dataclasses import dataclass
from time import monotonic
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.index.embedding import Vectors
from tenants.prepared import array_text, execute

TTL_SECONDS = 600  # Then a partition is reloaded, without the rows deleted meanwhile.
MAX_CACHE_BYTES = 256 * 2**20
OVERSAMPLING = 8  # Hamming distance keeps this many times the shortlist, to be rescored.
ID_BYTES, HEADER_BYTES = 16, 4


@dataclass(frozen=True)
class IndexPartition:
    """The cached sketches of one owner, pool and embedding model."""

    ids: NDArray[np.uint8]  # A row for each memory.
    words: NDArray[np.uint64]  # A column for each memory: its bits, 64 at a time.
    last: int  # The id of its latest sketch.
    read_at: float

    def nearest(self, vector: Vectors, count: int) -> list[str]:
        """The ids of the nearest memories, in hexadecimal."""
        indices = np.arange(len(self.ids))
        if len(indices) > OVERSAMPLING * count:
            distances = np.zeros(len(indices), dtype=np.uint16)
            for theirs, ours in zip(self.words, _words(np.packbits(vector > 0)[None]), strict=True):
                distances += np.bitwise_count(theirs ^ ours)
            bound = np.searchsorted(np.bincount(distances).cumsum(), OVERSAMPLING * count)
            indices = np.flatnonzero(distances <= bound)
        if len(indices) > count:
            packed = np.ascontiguousarray(self.words[:, indices].T).view(np.uint8)
            signs = np.unpackbits(packed, axis=1, count=len(vector))
            indices = indices[np.argpartition(-np.einsum("ij,j->i", signs, vector), count)[:count]]
        return self._ids_at(indices)

    def intersect(self, ids: Collection[UUID]) -> list[str]:
        """Those of `ids` that are in this partition, compared by their first eight bytes."""
        halves = np.frombuffer(b"".join(pk.bytes[:8] for pk in ids), np.uint64)
        return self._ids_at(np.flatnonzero(np.isin(self.ids.view(np.uint64)[:, 0], halves)))

    def _ids_at(self, indices: NDArray[np.intp]) -> list[str]:
        text, width = self.ids[indices].tobytes().hex(), 2 * ID_BYTES
        return list({text[at : at + width] for at in range(0, len(text), width)})


_cache: dict[int, IndexPartition] = {}  # The least recently used comes first.
_lock = threading.Lock()


def load_partitions(keys: Collection[int]) -> dict[int, IndexPartition]:
    """The non-empty ones, refreshed. A tenant's writes are serialised, so ids commit in order."""
    now = monotonic()
    with _lock:
        known = {key: _cache[key] for key in keys if key in _cache}
    known = {key: cached for key, cached in known.items() if now - cached.read_at < TTL_SECONDS}
    rows = execute(
        """SELECT key, added.* FROM unnest(%(keys)s::int8[], %(lasts)s::int8[]) known(key, last)
        CROSS JOIN LATERAL (
            SELECT min(id), max(id), count(*),
                string_agg(uuid_send(memory_id) || varbit_send(bits), '')
            FROM (
                SELECT * FROM memory_sketch WHERE (shelf, id) >= (key, last) AND shelf <= key
                ORDER BY shelf, id
            ) sketches
        ) added""",
        keys=array_text(keys),
        lasts=array_text([known[key].last if key in known else 0 for key in keys]),
    )
    partitions, outdated = {}, []
    for key, first, last, count, data in rows:
        old = known.get(key)
        if old and first != old.last:  # That row was deleted, or rolled back.
            outdated.append(key)
        elif old and count == 1:
            partitions[key] = old
        elif count:
            partitions[key] = _append_rows(
                old, np.frombuffer(data, np.uint8).reshape(count, -1), last
            )
    _update_cache(partitions, dropping=keys)
    return partitions | load_partitions(outdated) if outdated else partitions


def _append_rows(old: IndexPartition | None, rows: NDArray[np.uint8], last: int) -> IndexPartition:
    ids, words = rows[:, :ID_BYTES].copy(), _words(rows[:, ID_BYTES + HEADER_BYTES :])
    if old is None:
        return IndexPartition(ids, words, last, monotonic())
    # The old copy's latest row comes again, and `nearest` gives an id once.
    return IndexPartition(
        np.vstack([old.ids, ids]), np.hstack([old.words, words]), last, old.read_at
    )


def _words(packed: NDArray[np.uint8]) -> NDArray[np.uint64]:
    padded = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))
    return np.ascontiguousarray(padded.view(np.uint64).T)


def evict_partitions(keys: Collection[int]) -> None:
    _update_cache({}, dropping=keys)


def _update_cache(partitions: dict[int, IndexPartition], dropping: Collection[int]) -> None:
    """Replace entries, then evict the expired and the least recently used."""
    with _lock:
        for key in dropping:
            _cache.pop(key, None)
        _cache.update(partitions)
        size, now = sum(s.ids.nbytes + s.words.nbytes for s in _cache.values()), monotonic()
        for key, cached in list(_cache.items()):
            if size > MAX_CACHE_BYTES or now - cached.read_at >= TTL_SECONDS:
                size -= cached.ids.nbytes + cached.words.nbytes
                del _cache[key]
