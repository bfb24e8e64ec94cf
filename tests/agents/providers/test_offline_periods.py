from datetime import date
from decimal import Decimal

import pytest

from agents.providers.offline.periods import UnclearError, read_periods
from agents.providers.offline.sentences import tokenize

WEDNESDAY = date(2026, 6, 17)


def periods(text, today=WEDNESDAY):
    found, _ = read_periods(tokenize(text), today, lambda token: token.word == "cream")
    return [f"{period.start} {period.end}" for period in found]


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("today", "2026-06-17 2026-06-17"),
        ("the day before yesterday", "2026-06-15 2026-06-15"),
        ("three days ago", "2026-06-14 2026-06-14"),
        ("this week", "2026-06-15 2026-06-17"),
        ("last week", "2026-06-08 2026-06-14"),
        ("over the last week", "2026-06-11 2026-06-17"),
        ("the week before last", "2026-06-01 2026-06-07"),
        ("last month's", "2026-05-01 2026-05-31"),
        ("the past month", "2026-05-19 2026-06-17"),
        ("last 3 months", "2026-03-18 2026-06-17"),
        ("the past fortnight", "2026-06-04 2026-06-17"),
        ("last quarter", "2026-01-01 2026-03-31"),
        ("Q3", "2025-07-01 2025-09-30"),
        ("YTD", "2026-01-01 2026-06-17"),
        ("on Wednesday", "2026-06-17 2026-06-17"),
        ("last Wednesday", "2026-06-10 2026-06-10"),
        ("Monday last week", "2026-06-08 2026-06-08"),
        ("at the weekend", "2026-06-13 2026-06-14"),
        ("in June", "2026-06-01 2026-06-17"),
        ("last June", "2025-06-01 2025-06-30"),
        ("in July", "2025-07-01 2025-07-31"),
        ("Feb 2024", "2024-02-01 2024-02-29"),
        ("in 2025", "2025-01-01 2025-12-31"),
        ("June 5th, 2025", "2025-06-05 2025-06-05"),
        ("the 20th", "2026-05-20 2026-05-20"),
        ("25/05/2026", "2026-05-25 2026-05-25"),
        ("05/25/26", "2026-05-25 2026-05-25"),
        ("2026-05-01 to 2026-05-10", "2026-05-01 2026-05-10"),
        ("between 1 and 15 March", "2026-03-01 2026-03-15"),
        ("March 1-15, 2024", "2024-03-01 2024-03-15"),
        ("Nov to Feb", "2025-11-01 2026-02-28"),
        ("March to May 2024", "2024-03-01 2024-05-31"),
        ("10 June to 30 June", "2026-06-10 2026-06-17"),
        ("1 to 30 June", "2026-06-01 2026-06-17"),
        ("since the start of the month", "2026-06-01 2026-06-17"),
        ("the last week of May", "2026-05-25 2026-05-31"),
        ("sun cream in may", "2026-05-01 2026-05-31"),
    ],
)
def test_a_period_is_read(text, days):
    assert periods(text) == [days]


def test_last_week_and_month_reach_back_over_new_year():
    assert periods("last week", date(2027, 1, 4)) == ["2026-12-28 2027-01-03"]
    assert periods("last month", date(2027, 1, 31)) == ["2026-12-01 2026-12-31"]


@pytest.mark.parametrize("text", ["may I see it", "SKU 2019", "2024 cream", "day by day"])
def test_a_word_that_only_looks_like_a_date_is_none(text):
    assert periods(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "on 03/04/2026",
        "on 31 February",
        "last 0 days",
        "last 99999999999 days",
        "the last few days",
        "next week",
        "tomorrow",
        "in March 2031",
        "over Easter",
        "Black Friday",
        "on Fridays",
        "early May",
        "before May",
        "the first half of May",
        "this time last year",
        "from 5 May",
        "week 23",
        "2026-05-10 to 2026-05-01",
        "of all time",
    ],
)
def test_a_period_that_cannot_be_read_surely_is_asked_about(text):
    with pytest.raises(UnclearError):
        periods(text)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("twenty-four", "24"),
        ("a hundred and five", "105"),
        ("two dozen", "24"),
        ("half a dozen", "6"),
        ("3 cases of 12", "36"),
        ("1,200", "1200"),
        ("-3", "-3"),
        ("£1.20", "1.20"),
        ("85p", "0.85"),
        ("two pounds fifty", "2.50"),
    ],
)
def test_a_number_is_read(text, number):
    assert [token.number for token in tokenize(text)] == [Decimal(number)]


@pytest.mark.parametrize("text", ["330ml", "1.5L", "DRK-001", "10%", "1,50"])
def test_a_size_a_code_or_an_unclear_amount_is_no_number(text):
    assert [token.number for token in tokenize(text)] == [None]
