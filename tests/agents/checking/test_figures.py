import json

import pytest

from tests.agents.checking.turns import flagged


@pytest.mark.parametrize(
    "answer",
    [
        "Revenue was £12,437.20 from 318 orders, and 1,204 units.",
        "You took **£12,437**, or about £12,400. Call it £12.4k, roughly 12 thousand.",
        "Just over £12,000, nearly £12,500, from more than 300 orders at about £40 each.",
        "Der Umsatz vom 1. bis 14. März 2026 lag bei 12.437,20 €, also 8,4 % weniger.",
        "Vom 01.03. bis 14.03.2026 waren es rund 12,4 Tsd. € und am 7. März 1.405,60 €.",
        "Du 1er au 14 mars : 12\u202f437,20\u00a0€, soit 1 204 unités sur les 14 derniers jours.",
        "Del 1 al 14 de marzo de 2026 vendiste 1.204 unidades, unos 12 mil euros.",
        "CHF 12’437.20 and USD12437.2, from ３１８ orders.",
        "3月1日から14日までの売上は約1.2万円、注文は318件です。",
        "Revenue is down 8.4% (−8%) over these 14 days, or 2 weeks.",
        "From March 1–14, 2026 (2026-03-01 to 3/14), up to 9:30 or 5pm, in week 11 of Q1.",
        "The top 3:\n1. Cola 330 ml (COL-330): 86 units\n2. The 12-pack of eggs: £122.59",
        "| # | Product | Revenue |\n|---|---|---|\n| 1 | Cola 330ml | 257.14 |\n| 2 | Eggs | 123 |",
        "Green Tea sold 17 and the eggs 41. It ranks 3rd, or #3, of 3 products.",
        "Cola 330 ml made £257.14, and its rival £122.59.",
        "On Saturday 7 March you took £1,405.60, up from £911.05 the day before.",
        "In 2025 revenue was lower, but March 2026 orders were good (7.03.).",
        "- Fri 3/6: £911.05\n- Sat 3/7: £1,405.60\nOnly one day passed £1,400.",
        "That is a 39.11-dollar order, and an 8.4-percent fall.",
        "Days ran at £900–£1,500, at around £910 and £1,400, or between 70 and 80 units.",
        "It fell 8–9% in the last 14 days, as in the 14 before. One day was in the £900s.",
        "Am stärksten war der 2. Advent. Los días 6 y 7 vendiste cola de 330 mililitros.",
        "Ask me “Show my top 5 sellers” or “Add tea at £2.20”. The last 7 or 30 days?",
        "Here are 4 ideas, as in 2019 and May 1998. It was 8.4% lower than 2025.",
        "Sat 7 was best. On Mar 6 and 7, you sold 73 and 74 units.",
        "There are two things to note. Shall I show the top 10 for the last 90 days?",
        "See [the 318 orders](https://example.com/9999) on page 4.",
    ],
)
def test_a_backed_figure_passes_however_it_is_written(answer):
    assert flagged(answer) == []


@pytest.mark.parametrize(
    ("answer", "false"),
    [
        ("Revenue was £12,473.20.", "£12,473.20"),
        ("Revenue was £12,437.02.", "£12,437.02"),
        ("Revenue was £1,243.72.", "£1,243.72"),
        ("Revenue was £12,000.", "£12,000"),
        ("Revenue was about £12,600.", "£12,600"),
        ("Revenue was about £13k.", "£13k"),
        ("Revenue was over £12,500.", "£12,500"),
        ("Revenue was nearly £12,400.", "£12,400"),
        ("There were 320 orders.", "320"),
        ("There were 3 orders at £318.", "£318"),
        ("Revenue is down 9%.", "9%"),
        ("Revenue is up 8.4%.", "8.4%"),
        ("Orders fell 41%.", "41%"),
        ("You sold 330 units.", "330"),
        ("You sold 2014 units.", "2014"),
        ("You had seven orders.", "seven"),
        ("It went from 70 to 74.", "70"),
        ("Days ran at £900–£2,500.", "£2,500"),
        ("Stock is now 2000", "2000"),
        ("| Units | 1985 |", "1985"),
        ("That is an 8.4% increase.", "8.4%"),
        ("Those are 15 days.", "15"),
        ("Here are the top 6.", "6"),
        ("On Saturday 19 orders came in.", "19"),
        ("Der Umsatz lag bei 12.473,20 €.", "12.473,20 €"),
        ("Soit 1 240 unités.", "1 240"),
        ("注文は319件です。", "319"),
        ("The two together made £379.73.", "£379.73"),
    ],
)
def test_a_figure_that_nothing_backs_is_found(answer, false):
    assert flagged(answer) == [false]


@pytest.mark.parametrize(
    ("answer", "false"),
    [
        ("Green Tea sold 41 units.", "41"),
        ("| Cola 330 ml | 86 | £122.59 |", "£122.59"),
        ("Green Tea sold 17 units, of 41.", "41"),
        ("| Fri 6 Mar | 74 |", "74"),
        ("On 6 March you sold 74 units.", "74"),
    ],
)
def test_a_figure_from_another_row_than_the_one_named_is_found(answer, false):
    assert flagged(answer) == [false]


def test_the_persons_own_figures_are_backed():
    question = "Did we pass £9,500? Add twelve at 2.20."
    assert flagged("Yes, past £9,500. That is 12 at £2.20, or 12%.", question) == ["12%"]


@pytest.mark.parametrize(
    "content",
    ["The rate is 12.5% on £1,300.", json.dumps({"rate": 0.125, "base": 1300}), "[12.5, 1300]"],
)
def test_any_tools_result_is_evidence(content):
    assert flagged("It is 12.5% of £1,300, not £1,500.", results=[("read", content)]) == ["£1,500"]


@pytest.mark.parametrize(
    "content", ["1e999999", "[1e9999999999999999999]", "[" * 5000, '{"a": NaN}', "9" * 9000, '"x"']
)
def test_an_odd_result_backs_nothing_and_breaks_nothing(content):
    assert flagged("It is about 77.", results=[("read", content)]) == ["77"]
