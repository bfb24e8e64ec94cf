import re
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from agents.capabilities.memory.filters import AnswerFilter

PARTS = [
    *("<MEMORY_EXTRACT>", "</MEMORY_EXTRACT>", "<GRAPH_OPERATIONS>", "</GRAPH_OPERATIONS>"),
    *("[semantic]", "[Episodic]", "[working]", "[procedural]", "[prospective]"),
    *("<MEMORY", "_EXTRACT>", "[sem", "antic]", "[", "]", "(", "<", " ", "\n", "word", "é"),
]
WHOLE = re.compile(
    r"\s*<(MEMORY_EXTRACT|GRAPH_OPERATIONS)>.*?(?:</\1>|\Z)"
    r"|[ \t]*\[(?:semantic|episodic|working|procedural|prospective)\](?!\()",
    re.DOTALL | re.IGNORECASE,
)


def filtered(*chunks):
    stream = AnswerFilter()
    return "".join(map(stream.feed, chunks)) + stream.close(), stream.blocks


@settings(max_examples=1000, deadline=None, database=None)
@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), st.data())
def test_marks_are_stripped_wherever_the_chunks_split(text, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    chunks = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    assert filtered(*chunks) == filtered(*text) == filtered(text)
    assert filtered(text)[0] == WHOLE.sub("", text)


def test_a_block_is_kept_aside_and_a_link_is_left_alone():
    text = "See [working](/a) [semantic].\n<MEMORY_EXTRACT>{}</MEMORY_EXTRACT>"
    assert filtered(text) == ("See [working](/a).", ["{}"])


def test_ordinary_text_is_not_held_back():
    assert AnswerFilter().feed("If a < b, then [1]") == "If a < b, then [1]"
