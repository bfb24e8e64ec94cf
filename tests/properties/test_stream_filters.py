"""What a person sees does not depend on where a model's stream splits."""

import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from agents import Agent
from agents.capabilities.checking import Checking
from agents.capabilities.checking.sentences import complete_parts, split_parts
from agents.capabilities.memory.filters import AnswerFilter, FilteredProvider
from agents.kernel.events import TextDeltaEvent
from agents.providers.scripted import ScriptedProvider, call
from tests.agents.checking.turns import summary
from tests.properties.seeded import seeded

MARKS = [
    *("<MEMORY_EXTRACT>", "</MEMORY_EXTRACT>", "<GRAPH_OPERATIONS>", "</GRAPH_OPERATIONS>"),
    *("[semantic]", "[Episodic]", "[working]", "[procedural]", "[prospective]"),
    *("<MEMORY", "_EXTRACT>", "[sem", "antic]", "[", "]", "(", "<", " ", "\n", "word", "é"),
]
WHOLE = re.compile(
    r"\s*<(MEMORY_EXTRACT|GRAPH_OPERATIONS)>.*?(?:</\1>|\Z)"
    r"|[ \t]*\[(?:semantic|episodic|working|procedural|prospective)\](?!\()",
    re.DOTALL | re.IGNORECASE,
)
ENDINGS = [
    *("Yes", ". ", "! ", "\n", "| a |", "|", "3", "3. ", "Mai", "£", " ", "**", "。", ",", "%"),
    *("k", "vs", "e.g", "```", "`", "{"),
]
BACKED = [
    "Good day.",
    "Revenue was £12,437.20.",
    "That is about £12.4k, from **318** orders!",
    "Am 7. März waren es 1.405,60 €.",
    "Is 8.4% much?",
]
INVENTED = [
    "Revenue was £12,437.99.",
    "Revenue was £12,437,999.",
    "There were **31899** orders!",
    "Es waren 1.405,99 €.",
    "\n| Product | Units |\n|---|---|\n| Cola | 86 |\n| Eggs | 4199 |\n",
]


class Chunked(ScriptedProvider):
    """Streams each text in pieces that end at these places."""

    def __init__(self, cuts, *replies):
        super().__init__(*replies)
        self.cuts = cuts

    def stream(self, request):
        *_, message = super().stream(request)
        yield from (TextDeltaEvent(text=x) for x in cut(message.text, self.cuts) if x)
        yield message


def cut(text, cuts):
    return [text[start:end] for start, end in pairwise([0, *sorted(cuts), None])]


def made_of(pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def filtered(chunks):
    stream = AnswerFilter()
    return "".join(map(stream.feed, chunks)) + stream.close(), stream.blocks


def streamed(chunks):
    held, parts = "", []
    for chunk in chunks:
        parts += (new := complete_parts(held := held + chunk))
        held = held[sum(map(len, new)) :]
    return [*parts, *split_parts(held)]


cuts = st.lists(st.integers(0, 150)) | st.just(range(400))


@seeded(500)
@given(made_of(MARKS, 14), cuts)
def test_marks_are_stripped_wherever_the_chunks_split(text, cuts):
    assert filtered(cut(text, cuts)) == filtered([text])
    assert filtered([text])[0] == WHOLE.sub("", text)


@seeded(500)
@given(made_of(ENDINGS, 25), cuts)
def test_a_stream_is_cut_into_the_sentences_of_its_whole_text(text, cuts):
    assert streamed(cut(text, cuts)) == split_parts(text)
    assert "".join(split_parts(text)) == text


@seeded(60)
@given(
    st.lists(st.sampled_from(BACKED), max_size=3),
    st.sampled_from(["", *INVENTED]),
    st.sampled_from([" ", "\n", "\n\n", " [semantic] "]),
    st.sampled_from(["", "<MEMORY_EXTRACT>hidden", "<graph_operations>hidden</graph_operations>"]),
    cuts,
)
def test_all_before_an_invented_figure_is_shown_and_nothing_after(backed, false, gap, block, cuts):
    sentences = [*backed, *filter(None, [false]), "That is all."]
    provider = FilteredProvider(Chunked(cuts, call("summary"), gap.join(sentences) + block))
    agent = Agent(provider, [summary], [Checking(figures="refuse", refusal="Left out.")])
    shown = "".join(agent.stream_text("How are sales?"))
    assert shown.split() == " ".join([*backed, "Left out." if false else "That is all."]).split()
