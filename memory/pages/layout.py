"""Places boxes on a plane: joined ones near each other, and none on top of another."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Edge = tuple[int, int, float]  # Two boxes, and how far apart they would like to be.

GAP = 14
SQUASH = np.array([1, 0.66])  # Boxes of text are wide, and so are screens.
FRAME = np.array([1.7, 1])


def place(sizes: Sequence[tuple[float, float]], edges: Sequence[Edge]) -> Points:
    """Each box's centre, with no corner below zero. The same input gives the same picture."""
    boxes = np.array(sizes, dtype=np.float64) + GAP
    distances = _distances(len(boxes), edges)
    first_reached = np.isfinite(distances).argmax(axis=1)
    groups = [np.flatnonzero(first_reached == first) for first in np.unique(first_reached)]
    points, extents = np.zeros_like(boxes), []
    for group in groups:
        spread = _turned(_spread(distances[np.ix_(group, group)]))
        apart = _separated(spread, boxes[group])
        points[group] = apart - (apart - boxes[group] / 2).min(axis=0)
        extents.append((points[group] + boxes[group] / 2).max(axis=0) + 2 * GAP)
    for group, corner in zip(groups, _shelved(np.array(extents)), strict=True):
        points[group] += corner
    return points


def _distances(count: int, edges: Sequence[Edge]) -> Points:
    distances = np.full((count, count), np.inf)
    np.fill_diagonal(distances, 0)
    for one, other, length in edges:
        distances[one, other] = distances[other, one] = length
    for via in range(count):
        np.minimum(distances, distances[:, via, None] + distances[via], out=distances)
    return distances


def _spread(distances: Points) -> Points:
    """Stress majorisation: distances on the plane come to match those along the edges."""
    count = len(distances)
    if count == 1:
        return np.zeros((1, 2))
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    points: Points = vectors[:, :-3:-1] * np.sqrt(np.abs(values[:-3:-1]))
    # Boxes with the same neighbours start on the same spot.
    points += np.random.default_rng(0).normal(0, 5, (count, 2))
    weights = 1 / (distances + np.eye(count)) ** 2 - np.eye(count)
    solve = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count)
    for _ in range(80):
        x, y = (axis[:, None] - axis for axis in points.T)
        pulls = weights * distances / np.sqrt(x * x + y * y + 1e-6)
        points = solve @ (pulls.sum(axis=1)[:, None] * points - pulls @ points)
    return points


def _turned(points: Points) -> Points:
    """At the angle that fits a screen best, which for a long chain is the diagonal."""
    angles = np.linspace(0, np.pi, 18, endpoint=False)
    turns = [points @ [[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]] * SQUASH for a in angles]
    best: Points = min(turns, key=lambda turned: (np.ptp(turned, axis=0) / FRAME).max())
    return best


def _separated(points: Points, boxes: Points) -> Points:
    """Push each overlapping pair apart the shorter way, and grow the picture where it is jammed."""
    one, other = np.triu_indices(len(points), 1)
    needed = (boxes[one] + boxes[other]) / 2
    while True:
        near = (np.abs(points[one] - points[other]) < needed + 120).all(axis=1)
        first, second, room = one[near], other[near], needed[near]
        if not (np.abs(points[first] - points[second]) < room - GAP / 2).all(axis=1).any():
            return points
        for _ in range(25):
            offset = points[first] - points[second]
            overlap = np.maximum(room - np.abs(offset), 0)
            shorter = np.eye(2)[overlap.argmin(axis=1)]
            push = np.copysign(overlap * shorter, offset) / 2
            np.add.at(points, first, push)
            np.subtract.at(points, second, push)
        points *= 1.02


def _shelved(extents: Points) -> Points:
    """The top left corner of each group, in rows, the tallest first."""
    width = max(extents[:, 0].max(), np.sqrt(extents.prod(axis=1).sum() * 2))
    corners, x, y, bottom = np.zeros_like(extents), 0.0, 0.0, 0.0
    for group in np.argsort(-extents[:, 1], kind="stable"):
        if x + extents[group, 0] > width:
            x, y = 0, bottom
        corners[group] = x, y
        x, bottom = x + extents[group, 0], max(bottom, y + extents[group, 1])
    return corners
