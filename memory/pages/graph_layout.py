"""Lays out the memory graph as SVG boxes and arrows: linked boxes close, and none overlapping."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.models import Kind, Link
from memory.pages.display import MemoryDisplay, humanize_code
from memory.store.graph import Graph
from memory.store.links import MENTIONS

Points = NDArray[np.float64]
Size = tuple[float, float]

GAP = 14
CELL = 24
SQUASH = np.array([1, 0.66])  # Boxes of text are wide, and so are screens.
FRAME = np.array([1.7, 1])

LINE = 16  # The height of a line of text.
FEW_LINKS = (
    12  # With more links than this, only those that say something of their own keep a label.
)
MAX_LABELS = 150


class Edge(NamedTuple):
    one: int
    other: int
    length: float  # How far apart the two boxes would like to be.
    label: Size | None


@dataclass
class Box:
    lines: list[str]
    width: int
    height: int
    x: int = 0
    y: int = 0

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def corner(self) -> tuple[int, int]:
        return -self.width // 2, -self.height // 2

    @property
    def baselines(self) -> list[tuple[str, int]]:
        first = 4 - LINE * (len(self.lines) - 1) // 2
        return [(line, first + LINE * number) for number, line in enumerate(self.lines)]

    def edge_towards(self, other: "Box") -> str:
        across, down = other.x - self.x, other.y - self.y
        beyond = max(abs(across) / (self.width / 2 + 3), abs(down) / (self.height / 2 + 3), 1)
        return f"{self.x + across / beyond:.0f} {self.y + down / beyond:.0f}"


@dataclass(frozen=True)
class Arrow:
    link: Link
    path: str
    label: Box
    quiet: bool  # It has no room of its own for a label, which shows when an end is pointed at.


@dataclass(frozen=True)
class Drawing:
    nodes: list[tuple[MemoryDisplay, Box]]
    arrows: list[Arrow]
    width: int
    height: int


def draw(graph: Graph) -> Drawing:
    nodes = [(it, _node_box(it)) for it in map(MemoryDisplay, graph.nodes)]
    boxes = [box for _, box in nodes]
    index = {memory.pk: number for number, memory in enumerate(graph.nodes)}
    distinct = {(link.source_id, link.target_id, link.relation): link for link in graph.links}
    links = list(distinct.values())
    degree = Counter(end for link in links for end in (link.source_id, link.target_id))
    telling = [link for link in links if link.relation != MENTIONS or len(links) <= FEW_LINKS]
    labelled = set(telling[:MAX_LABELS])
    labels = {link: _box([humanize_code(link.relation)[:24]], 11, 8, 2) for link in links}
    edges: list[Edge] = []
    for link in links:
        one, other = index[link.source_id], index[link.target_id]
        length = hypot(125, 45 * max(degree[link.source_id], degree[link.target_id]) ** 0.5)
        if link in labelled:
            edges.append(Edge(one, other, length * 1.3, labels[link].size))
            boxes.append(labels[link])
        else:
            edges.append(Edge(one, other, length, None))
    for box, (x, y) in zip(boxes, _layout([box.size for _, box in nodes], edges), strict=True):
        box.x, box.y = round(x), round(y)
    arrows = []
    for link, label in labels.items():
        start, end = boxes[index[link.source_id]], boxes[index[link.target_id]]
        if link not in labelled:
            label.x, label.y = (start.x + end.x) // 2, (start.y + end.y) // 2
        arrows.append(Arrow(link, _path(start, label, end), label, link not in labelled))
    width = max(box.x + box.width // 2 for box in boxes) + 8
    return Drawing(nodes, arrows, width, max(box.y + box.height // 2 for box in boxes) + 8)


def _layout(sizes: Sequence[Size], edges: Sequence[Edge]) -> Points:
    """The centres of the boxes, then of the edges' labels. No corner is below zero."""
    labelled = [edge for edge in edges if edge.label]
    ends = np.array([(edge.one, edge.other) for edge in labelled], dtype=int).reshape(-1, 2)
    boxes = np.array([*sizes, *(edge.label for edge in labelled)], dtype=np.float64) + GAP
    distances = _distances(len(sizes), edges)
    island_of = np.isfinite(distances).argmax(axis=1)
    island_of = np.append(island_of, island_of[ends[:, 0]])
    islands = [np.flatnonzero(island_of == each) for each in np.unique(island_of)]
    points = np.zeros_like(boxes)
    for island in islands:
        nodes = island[island < len(sizes)]
        points[nodes] = _rotate_to_fit(_stress_layout(distances[np.ix_(nodes, nodes)]))
    points[len(sizes) :] = points[ends].mean(axis=1)
    for island in islands:
        apart = _remove_overlaps(points[island], boxes[island])
        points[island] = apart - (apart - boxes[island] / 2).min(axis=0)
    _pack(points, boxes, sorted(islands, key=len, reverse=True), edges)
    return points


def _distances(count: int, edges: Sequence[Edge]) -> Points:
    distances = np.full((count, count), np.inf)
    np.fill_diagonal(distances, 0)
    for one, other, length, _ in edges:
        distances[one, other] = distances[other, one] = length
    for via in range(count):
        np.minimum(distances, distances[:, via, None] + distances[via], out=distances)
    return distances


def _stress_layout(distances: Points) -> Points:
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


def _rotate_to_fit(points: Points) -> Points:
    """At the angle that fits a screen best, which for a long chain is the diagonal."""
    angles = np.linspace(0, np.pi, 18, endpoint=False)
    turns = [points @ [[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]] * SQUASH for a in angles]
    best: Points = min(turns, key=lambda turned: (np.ptp(turned, axis=0) / FRAME).max())
    return best


def _remove_overlaps(points: Points, boxes: Points) -> Points:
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


def _pack(
    points: Points, boxes: Points, islands: list[NDArray[np.intp]], edges: Sequence[Edge]
) -> None:
    """Move each connected component to the free cells where it enlarges the picture least."""
    taken = np.zeros((0, 0), dtype=int)
    for island in islands:
        extent = (points[island] + boxes[island] / 2).max(axis=0)
        wide, high = (extent // CELL + 2).astype(int)
        room = np.pad(taken, ((0, wide), (0, high)))
        sums = np.pad(room.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
        under = sums[wide:, high:] - sums[:-wide, high:] - sums[wide:, :-high]
        free = np.argwhere(under + sums[:-wide, :-high] == 0)
        corner = free[((free + np.array([wide, high])) / FRAME).max(axis=1).argmin()]
        points[island] += corner * CELL
        right, bottom = np.maximum(taken.shape, corner + np.array([wide, high]))
        taken = room[:right, :bottom]
        joined = [[edge.one, edge.other] for edge in edges if edge.one in island]
        for span in [*joined, *([box] for box in island)]:
            left, top = ((points[span] - boxes[span] / 2).min(axis=0).clip(0) // CELL).astype(int)
            right, bottom = ((points[span] + boxes[span] / 2).max(axis=0) // CELL).astype(int)
            taken[left : right + 2, top : bottom + 2] = 1


def _path(start: Box, label: Box, end: Box) -> str:
    """A curve that passes through its label."""
    across, down = (end.x - start.x) / 10, (end.y - start.y) / 10
    before = f"{label.x - across:.0f} {label.y - down:.0f}"
    after = f"{label.x + across:.0f} {label.y + down:.0f}"
    middle = f"{label.x} {label.y}"
    return f"M{start.edge_towards(label)}Q{before} {middle}Q{after} {end.edge_towards(label)}"


def _node_box(it: MemoryDisplay) -> Box:
    lines = textwrap.wrap(it.text[:200], 24, max_lines=2, placeholder="…") or ["…"]
    return _box(lines, 14 if it.memory.kind == Kind.ENTITY else 12, 24, 14)


def _box(lines: list[str], font_size: int, pad_x: int, pad_y: int) -> Box:
    width = max(sum(map(_ems, line)) for line in lines) * font_size
    return Box(lines, round(width) + pad_x, LINE * len(lines) + pad_y)


def _ems(letter: str) -> float:
    """About how wide a letter is: the server cannot measure the reader's font."""
    if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw@%…":
        return 1
    return 0.33 if letter in " .,:;'’!iIjlft" else 0.72 if letter.isupper() else 0.6
