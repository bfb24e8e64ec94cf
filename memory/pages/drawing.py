"""A graph as the shapes of a picture. The template writes them as SVG, and escapes their text."""

import textwrap
import unicodedata
from collections import Counter
from dataclasses import dataclass
from math import hypot

from memory.models import Kind, Link
from memory.pages.display import Shown, plain
from memory.pages.graph_layout import Edge, place
from memory.store.graph import Graph
from memory.store.links import MENTIONS

LINE = 16  # The height of a line of text.
FEW = 12  # With more links than this, only those that say something of their own keep a label.
MOST_LABELS = 150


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
    nodes: list[tuple[Shown, Box]]
    arrows: list[Arrow]
    width: int
    height: int


def draw(graph: Graph) -> Drawing:
    nodes = [(it, _node_box(it)) for it in map(Shown, graph.nodes)]
    boxes = [box for _, box in nodes]
    index = {memory.pk: number for number, memory in enumerate(graph.nodes)}
    distinct = {(link.source_id, link.target_id, link.relation): link for link in graph.links}
    links = list(distinct.values())
    degree = Counter(end for link in links for end in (link.source_id, link.target_id))
    telling = [link for link in links if link.relation != MENTIONS or len(links) <= FEW]
    labelled = set(telling[:MOST_LABELS])
    labels = {link: _box([plain(link.relation)[:24]], 11, 8, 2) for link in links}
    edges: list[Edge] = []
    for link in links:
        one, other = index[link.source_id], index[link.target_id]
        length = hypot(125, 45 * max(degree[link.source_id], degree[link.target_id]) ** 0.5)
        if link in labelled:
            edges.append(Edge(one, other, length * 1.3, labels[link].size))
            boxes.append(labels[link])
        else:
            edges.append(Edge(one, other, length, None))
    for box, (x, y) in zip(boxes, place([box.size for _, box in nodes], edges), strict=True):
        box.x, box.y = round(x), round(y)
    arrows = []
    for link, label in labels.items():
        start, end = boxes[index[link.source_id]], boxes[index[link.target_id]]
        if link not in labelled:
            label.x, label.y = (start.x + end.x) // 2, (start.y + end.y) // 2
        arrows.append(Arrow(link, _path(start, label, end), label, link not in labelled))
    width = max(box.x + box.width // 2 for box in boxes) + 8
    return Drawing(nodes, arrows, width, max(box.y + box.height // 2 for box in boxes) + 8)


def _path(start: Box, label: Box, end: Box) -> str:
    """A curve that passes through its label."""
    across, down = (end.x - start.x) / 10, (end.y - start.y) / 10
    before = f"{label.x - across:.0f} {label.y - down:.0f}"
    after = f"{label.x + across:.0f} {label.y + down:.0f}"
    middle = f"{label.x} {label.y}"
    return f"M{start.edge_towards(label)}Q{before} {middle}Q{after} {end.edge_towards(label)}"


def _node_box(it: Shown) -> Box:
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
