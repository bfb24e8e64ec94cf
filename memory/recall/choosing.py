"""Picks the results from the scored rows."""

from collections.abc import Sequence

import numpy as np

from memory.index.keys import FILLER
from memory.models import Layer
from memory.recall.scoring import Row, Scored


def choose(
    rows: Sequence[Row],
    scored: Scored,
    *,
    limit: int,
    relevant_only: bool,
    max_episodes: int | None,
) -> list[int]:
    """Their places, best first. Repeats, and fillers beyond a third, get only spare room."""
    first: list[int] = []
    spare: list[int] = []
    seen, fillers = set(), 0
    for place in np.argsort(-scored.scores, kind="stable").tolist():
        row = rows[place]
        if relevant_only and not scored.relevant[place]:
            continue
        if row.digest in seen or (row.pool == FILLER and fillers >= max(1, limit // 3)):
            spare.append(place)
            continue
        seen.add(row.digest)
        fillers += row.pool == FILLER
        first.append(place)
    room = limit if max_episodes is None else max_episodes
    chosen = []
    for place in first + spare:
        is_episode = rows[place].pool in (FILLER, Layer.EPISODIC)
        if room or not is_episode:
            chosen.append(place)
            room -= is_episode
    return sorted(chosen[:limit], key=lambda place: -scored.scores[place])


def tokens_in(text: str) -> int:
    """An estimate for any model: four bytes a token, and some for a quote's date and frame."""
    return len(text.encode()) // 4 + 8
