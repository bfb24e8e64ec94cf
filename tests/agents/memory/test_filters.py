from agents.capabilities.memory.filters import AnswerFilter


def filtered(*chunks):
    stream = AnswerFilter()
    return "".join(map(stream.feed, chunks)) + stream.close(), stream.blocks


def test_a_block_is_kept_aside_and_a_link_is_left_alone():
    text = "See [working](/a) [semantic].\n<MEMORY_EXTRACT>{}</MEMORY_EXTRACT>"
    assert filtered(text) == ("See [working](/a).", ["{}"])


def test_ordinary_text_is_not_held_back():
    assert AnswerFilter().feed("If a < b, then [1]") == "If a < b, then [1]"
