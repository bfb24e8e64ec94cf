from datetime import UTC, date, datetime

import pytest

from memory.text.dates.future import parse_moment
from memory.text.dates.mentions import named_dates, told_dates
from memory.text.dates.past import match_period

WEDNESDAY = date(2023, 5, 24)


def written(spans):
    return " ".join(f"{first}/{last}" if first != last else str(first) for first, last in spans)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("I went to Paris yesterday", "2023-05-23"),
        ("The day before yesterday, and TOMORROW", "2023-05-22 2023-05-25"),
        ("last  Wednesday, next Friday", "2023-05-17 2023-05-26"),
        ("last weekend", "2023-05-20/2023-05-21"),
        ("last month", "2023-04-01/2023-04-30"),
        ("next year", "2024-01-01/2024-12-31"),
        ("three days ago", "2023-05-21"),
        ("in 2 weeks", "2023-06-04/2023-06-10"),
        ("The todays of yesteryear", ""),
    ],
)
def test_a_relative_date_counts_from_the_day_it_was_said(text, days):
    assert written(told_dates(text, WEDNESDAY)) == days


def test_a_date_beyond_the_calendar_is_no_date():
    assert told_dates("999 years ago", date(900, 1, 1)) == []


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("What came on 2023-02-03?", "2023-02-03"),
        ("on 3rd of Feb, 2021 or March 4 2022", "2021-02-03 2022-03-04"),
        ("in february 2020", "2020-02-01/2020-02-29"),
        ("What did I say yesterday?", "2023-05-23"),
        ("May I march with Jan?", ""),
        ("order INV-2021 of 2023-02-30 or 0000-01-01", ""),
    ],
)
def test_a_question_names_calendar_and_relative_dates(text, days):
    assert written(named_dates(text, WEDNESDAY)[0]) == days


def test_a_date_with_no_year_may_be_in_any_recent_one():
    spans, rest = named_dates("Who came in April?", WEDNESDAY)
    assert written(spans[:2]) == "2023-04-01/2023-04-30 2022-04-01/2022-04-30"
    assert "April" not in rest


@pytest.mark.parametrize(
    ("text", "told", "past", "future"), [("this monday", 22, 22, 29), ("this friday", 26, 19, 26)]
)
def test_each_reader_settles_an_open_phrase_in_its_own_direction(text, told, past, future):
    _, period_on = match_period(text)
    moment = parse_moment(f"{text} at noon", datetime(2023, 5, 24, 9, tzinfo=UTC))

    assert written(told_dates(text, WEDNESDAY)) == f"2023-05-{told}"
    assert written([period_on(WEDNESDAY).span]) == f"2023-05-{past}"
    assert moment.at.isoformat() == f"2023-05-{future}T12:00:00"
