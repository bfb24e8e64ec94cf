import pytest

from agents.pages.markdown import markdown


@pytest.mark.parametrize(
    "typed",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "<b>bold</b>",
        "<!-- a note -->",
        "<orders@shop.example>",
        "<https://shop.example>",
        "[milk]: <ask-first>",
    ],
)
def test_what_is_in_angle_brackets_stays_visible(typed):
    assert markdown(typed).strip() == f"<p>{typed.replace('<', '&lt;').replace('>', '&gt;')}</p>"


def test_an_image_becomes_a_link():
    html = markdown("![a logo](https://shop.example/logo.png)")
    assert "<img" not in html
    assert 'href="https://shop.example/logo.png"' in html
    assert ">a logo</a>" in html


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "data:image/png;base64,AA", "ftp://a.example"]
)
def test_a_link_leads_only_to_the_web_or_to_mail(url):
    assert "href" not in markdown(f"[here]({url}) ![here]({url})")


def test_a_table_is_aligned_without_a_style_attribute():
    html = markdown("| SKU | Units | Note |\n|:--|--:|:-:|\n| DRY-002 | 24 | ok |")
    assert '<td class="word">DRY-002</td>' in html
    assert '<td class="number">24</td>' in html
    assert "style" not in html


def test_a_typed_line_break_is_kept():
    assert "one<br>\ntwo" in markdown("one\ntwo")


def test_a_table_is_drawn_unless_its_short_rows_would_swell_it():
    head = "|a" * 250 + "|\n" + "|-" * 250 + "|\n"
    assert markdown(head + ("|b" * 250 + "|\n") * 100).count("<td") == 25_000
    swelling = (head + "b\n" * 250 + "\n") * 20
    assert len(markdown(swelling)) < 2 * len(swelling)
