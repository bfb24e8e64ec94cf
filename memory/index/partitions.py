"""Shortlists by sign bits, from this process's copy of each shelf that it has searched lately.

Postgres takes many times as long to scan them. A copy holds ids and bits alone, and is only a hint:
each search first reads the rows added since, and Postgres checks whatever it proposes.
"""

import threading
from collections.abc import Collection
from dataclasses import dataclass
from time import monotonic
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.index.embedding import Vectors
from tenants.db import array_text, fetch

LIFETIME_SECONDS = 600  # Then a copy is read afresh, without the rows deleted meanwhile.
MOST_BYTES = 256 * 2**20
FIRST_CUT = 8  # So many times the shortlist are kept by Hamming distance, for a closer look.
ID_BYTES, HEADER_BYTES = 16, 4


@dataclass(frozen=True)
class Shelf:
    ids: NDArray[np.uint8]  # A row for each memory.
    words: NDArray[np.uint64]  # A column for each memory: its bits, 64 at a time.
    last: int  # The id of its latest sketch.
    read_at: float

    def nearest(self, vector: Vectors, count: int) -> list[str]:
        """Memories' ids, in hexadecimal."""
        places = np.arange(len(self.ids))
        if len(places) > FIRST_CUT * count:
            distances = np.zeros(len(places), dtype=np.uint16)
            for theirs, ours in zip(self.words, _words(np.packbits(vector > 0)[None]), strict=True):
                distances += np.bitwise_count(theirs ^ ours)
            bound = np.searchsorted(np.bincount(distances).cumsum(), FIRST_CUT * count)
            places = np.flatnonzero(distances <= bound)
        if len(places) > count:
            packed = np.ascontiguousarray(self.words[:, places].T).view(np.uint8)
            signs = np.unpackbits(packed, axis=1, count=len(vector))
            places = places[np.argpartition(-np.einsum("ij,j->i", signs, vector), count)[:count]]
        return self._ids_at(places)

    def among(self, ids: Collection[UUID]) -> list[str]:
        """Those that it holds, going by their first half."""
        halves = np.frombuffer(b"".join(pk.bytes[:8] for pk in ids), np.uint64)
        return self._ids_at(np.flatnonzero(np.isin(self.ids.view(np.uint64)[:, 0], halves)))

    def _ids_at(self, places: NDArray[np.intp]) -> list[str]:
        text, width = self.ids[places].tobytes().hex(), 2 * ID_BYTES
        return list({text[at : at + width] for at in range(0, len(text), width)})


_copies: dict[int, Shelf] = {}  # The least recently used comes first.
_lock = threading.Lock()


def current_shelves(keys: Collection[int]) -> dict[int, Shelf]:
    """Those that are not empty. A tenant's writers take turns, so ids commit in their order."""
    now = monotonic()
    with _lock:
        known = {key: _copies[key] for key in keys if key in _copies}
    known = {key: shelf for key, shelf in known.items() if now - shelf.read_at < LIFETIME_SECONDS}
    rows = fetch(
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
    shelves, outdated = {}, []
    for key, first, last, count, data in rows:
        old = known.get(key)
        if old and first != old.last:  # That row was deleted, or rolled back.
            outdated.append(key)
        elif old and count == 1:
            shelves[key] = old
        elif count:
            shelves[key] = _extended(old, np.frombuffer(data, np.uint8).reshape(count, -1), last)
    _keep(shelves, dropping=keys)
    return shelves | current_shelves(outdated) if outdated else shelves


def _extended(old: Shelf | None, rows: NDArray[np.uint8], last: int) -> Shelf:
    ids, words = rows[:, :ID_BYTES].copy(), _words(rows[:, ID_BYTES + HEADER_BYTES :])
    if old is None:
        return Shelf(ids, words, last, monotonic())
    # The old copy's latest row comes again, and `nearest` gives an id once.
    return Shelf(np.vstack([old.ids, ids]), np.hstack([old.words, words]), last, old.read_at)


def _words(packed: NDArray[np.uint8]) -> NDArray[np.uint64]:
    padded = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))
    return np.ascontiguousarray(padded.view(np.uint64).T)


def drop_shelves(keys: Collection[int]) -> None:
    _keep({}, dropping=keys)


def _keep(shelves: dict[int, Shelf], dropping: Collection[int]) -> None:
    with _lock:
        for key in dropping:
            _copies.pop(key, None)
        _copies.update(shelves)
        size, now = sum(s.ids.nbytes + s.words.nbytes for s in _copies.values()), monotonic()
        for key, shelf in list(_copies.items()):
            if size > MOST_BYTES or now - shelf.read_at >= LIFETIME_SECONDS:
                size -= shelf.ids.nbytes + shelf.words.nbytes
                del _copies[key]
