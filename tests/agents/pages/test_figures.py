import pytest

from agents.pages.figures import Figure, link_figures


def link(text, figure="£5"):
    start = text.index(figure)
    return link_figures(text, [Figure(start, start + len(figure), "#call", 'From "a" <tool>')])


@pytest.mark.parametrize(
    "text", ["**£5**", "| a |\n|---|\n| £5 |", "`£5`", "\ue0009\ue001x\ue002 £5"]
)
def test_a_figure_becomes_one_link_wherever_it_stands(text):
    html = link(text)
    assert (
        html.count('<a class="figure" href="#call" title="From &quot;a&quot; &lt;tool&gt;">£5</a>')
        == 1
    )
    assert (html.count("<a"), "\ue000" in html) == (1, False)


def test_a_figure_inside_a_link_stays_text_and_an_answer_forges_no_source():
    html = link("[£5](https://example.com) &#xe000;0&#xe001;£9&#xe002;")
    assert ('class="figure"' in html, ">£5</a> £9" in html) == (False, True)
