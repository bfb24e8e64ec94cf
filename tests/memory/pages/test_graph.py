import re
from itertools import combinations

import pytest

from memory.models import Link, Memory
from memory.pages.graph_layout import draw
from memory.store.facts import Fact
from memory.store.graph import Graph
from tests.memory.pages.reader import words


def drawn(page):
    return set(re.findall(r'<a class="node.*?<title>(.*?)</title>', page.text, flags=re.S))


def test_the_picture_and_its_list_hold_what_the_reader_may_see(me, teammate, outsider):
    fact = me.tell(Fact("Muller brings milk", shared=True), "Muller", "SUPPLIES", "Milk")
    teammate.tell(Fact("I avoid nuts"), "Me", "AVOIDS", "Nuts")
    page = me.client.get("/memory/graph")
    assert drawn(page) == {"Muller brings milk", "Muller", "Milk"}
    assert ">supplies</text>" in page.text
    assert "Muller Centre Supplies Milk" in words(page)
    assert "Muller supplies Milk" in words(me.page(fact))
    assert len(drawn(teammate.client.get("/memory/graph"))) == 6
    assert drawn(teammate.page(fact, "/graph")) == drawn(page)
    assert "Nothing is linked yet" in outsider.client.get("/memory/graph").text


SHAPES = {
    "star": lambda n: 0,
    "chain": lambda n: n - 1,
    "tree": lambda n: n // 4,
    "islands": lambda n: n - 1 if n % 2 else None,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [2, 5, 150])
def test_no_node_or_label_covers_another_or_leaves_the_picture(shape, count):
    nodes = [Memory(kind="fact", content=f"Thing {n} " * (1 + n % 7)) for n in range(count)]
    links = [
        Link(source=nodes[n], target=nodes[parent], relation="SUPPLIES")
        for n in range(1, count)
        if (parent := SHAPES[shape](n)) is not None
    ]
    drawing = draw(Graph(tuple(nodes), tuple(links)))
    boxes = [box for _, box in drawing.nodes] + [arrow.label for arrow in drawing.arrows]
    assert len(boxes) == count + len(links)
    for box in boxes:
        assert box.width / 2 <= box.x <= drawing.width - box.width / 2
        assert box.height / 2 <= box.y <= drawing.height - box.height / 2
    for a, b in combinations(boxes, 2):
        assert abs(a.x - b.x) * 2 > a.width + b.width or abs(a.y - b.y) * 2 > a.height + b.height
