"""The offline provider's periods, against a calendar that is counted day by day."""

from contextlib import suppress
from datetime import date, timedelta

from hypothesis import example, given
from hypothesis import strategies as st

from agents.providers.offline.periods import UnclearError, read_periods
from agents.providers.offline.sentences import tokenize
from tests.properties.seeded import seeded

WITH_YEAR = [
    *("{0:%Y-%m-%d}", "{0.day} {0:%B %Y}", "{0:%b} {0.day}, {0.year}", "{0:%A %d %b %Y}"),
    *("the {1} of {0:%B %Y}", "{0:%B} {1} {0.year}"),
]
WITHOUT_YEAR = ["{0.day} {0:%B}", "{0:%b} {0.day}", "the {1} of {0:%B}"]
RANGES = ["from {} to {}", "between {} and {}", "{} until {}", "{} - {}"]
UNITS = {
    "week": lambda day: day.isocalendar()[:2],
    "month": lambda day: (day.year, day.month),
    "quarter": lambda day: (day.year, (day.month + 2) // 3),
    "year": lambda day: day.year,
}
WORDS = """last this past next since from to between and the of in on ago before first week weeks
    day days month year quarter fortnight weekend today yesterday now monday sat may march feb q1
    0 1 3 29 31 31st 400 2024 1900 9999 99999999999 2024-02-29 0001-01-01 9999-12-31 13/13 31/12
    - ending starting onwards ² ٣ 1.5"""

todays = st.dates(date(2021, 1, 1), date(2040, 12, 31)) | st.sampled_from(
    [date(2028, 2, 29), date(2028, 3, 1), date(2029, 1, 1), date(2029, 2, 28), date(2026, 12, 31)]
)
ages = st.integers(0, 1000).map(timedelta)


def periods(text, today):
    found, _ = read_periods(tokenize(f"What did I sell {text}?"), today, lambda token: False)
    return [(period.start, period.end) for period in found]


def written(day, form):
    ending = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return form.format(day, f"{day.day}{ending}")


def days_back(today):
    return (today - timedelta(age) for age in range(1500))


@seeded(200)
@given(todays, ages, ages, st.sampled_from(WITH_YEAR), st.sampled_from(RANGES))
@example(date(2026, 6, 17), timedelta(9), timedelta(0), WITH_YEAR[1], RANGES[0])
def test_dates_with_their_years_are_read_as_written(today, age, length, form, joined):
    first, last = today - age - length, today - age
    one, other = written(first, form), written(last, form)
    assert periods(f"on {one}", today) == [(first, first)]
    assert periods(f"since {one}", today) == [(first, today)]
    assert periods(joined.format(one, other), today) == [(first, last)]


@seeded(200)
@given(todays, st.dates(date(2024, 1, 1), date(2024, 12, 31)), st.sampled_from(WITHOUT_YEAR))
@example(date(2026, 6, 17), date(2024, 2, 29), WITHOUT_YEAR[0])
def test_a_date_with_no_year_is_the_latest_such_day(today, day, form):
    latest = next(x for x in days_back(today) if (x.month, x.day) == (day.month, day.day))
    assert periods(f"on {written(day, form)}", today) == [(latest, latest)]


@seeded(200)
@given(todays, st.integers(0, 150), st.integers(1, 150), st.sampled_from(RANGES), st.data())
def test_a_recent_range_needs_no_years(today, age, length, joined, data):
    days = today - timedelta(age + length), today - timedelta(age)
    form = data.draw(st.sampled_from(WITHOUT_YEAR))
    assert periods(joined.format(*(written(day, form) for day in days)), today) == [days]


@seeded(100)
@given(todays, ages, st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%m-%Y"]))
def test_a_date_in_figures_is_right_or_is_asked_about(today, age, form):
    day = today - age
    try:
        found = periods(f"on {day:{form}}", today)
    except UnclearError:
        found = None
    assert found == (None if day.month != day.day <= 12 else [(day, day)])


@seeded(100)
@given(todays, st.sampled_from(list(UNITS)), st.integers(1, 900))
def test_this_last_and_so_many_days_count_back_from_today(today, unit, count):
    name_of = UNITS[unit]
    this = [day for day in days_back(today) if name_of(day) == name_of(today)]
    last = [day for day in days_back(today) if name_of(day) == name_of(min(this) - timedelta(1))]
    assert periods(f"this {unit}", today) == [(min(this), today)]
    assert periods(f"last {unit}", today) == [(min(last), max(last))]
    days = list(days_back(today))[:count]
    assert periods(f"in the last {count} days", today) == [(min(days), today)]


@seeded(500)
@given(todays, st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join))
def test_any_words_give_past_days_in_order_or_a_question(today, text):
    with suppress(UnclearError):
        assert all(start <= end <= today for start, end in periods(text, today))
