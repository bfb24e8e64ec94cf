from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from memory.recurrence import Recurrence
from tenants.errors import Invalid

LONDON = ZoneInfo("Europe/London")


def occurrences(repeat, start, count):
    recurrence = Recurrence(repeat, datetime.fromisoformat(start), LONDON)
    moment = recurrence.start.replace(tzinfo=UTC) - timedelta(days=1)
    recurrence.check(moment)
    found = []
    while len(found) < count and (moment := recurrence.around(moment)[1]):
        found.append(f"{moment:%m-%d %H:%M}")
    return ", ".join(found)


@pytest.mark.parametrize(
    ("repeat", "start", "in_utc"),
    [
        ("daily", "2027-03-27 08:00", "03-27 08:00, 03-28 07:00, 03-29 07:00"),
        ("daily", "2027-10-30 08:00", "10-30 07:00, 10-31 08:00, 11-01 08:00"),
        ("daily", "2027-03-27 01:30", "03-27 01:30, 03-28 01:30, 03-29 00:30"),
        ("daily", "2027-03-28 01:30", "03-28 01:30, 03-29 00:30, 03-30 00:30"),
        ("daily", "2027-10-30 01:30", "10-30 00:30, 10-31 00:30, 11-01 01:30"),
        ("hourly", "2027-03-28 00:30", "03-28 00:30, 03-28 01:30, 03-28 02:30"),
        ("weekdays", "2027-01-01 09:00", "01-01 09:00, 01-04 09:00, 01-05 09:00"),
        ("weekly", "2027-01-01 09:00", "01-01 09:00, 01-08 09:00, 01-15 09:00"),
        ("monthly", "2027-01-31 09:00", "01-31 09:00, 02-28 09:00, 03-31 08:00"),
        ("monthly", "2028-01-30 09:00", "01-30 09:00, 02-29 09:00, 03-30 08:00"),
        ("FREQ=MONTHLY", "2027-01-31 09:00", "01-31 09:00, 02-28 09:00, 03-31 08:00"),
        ("yearly", "2028-02-29 09:00", "02-29 09:00, 02-28 09:00, 02-28 09:00"),
        ("RRULE:FREQ=DAILY;COUNT=2", "2027-01-01 09:00", "01-01 09:00, 01-02 09:00"),
        ("FREQ=DAILY;UNTIL=20270102", "2027-01-01 09:00", "01-01 09:00, 01-02 09:00"),
        ("FREQ=DAILY;UNTIL=20270602T080000Z", "2027-06-01 09:00", "06-01 08:00, 06-02 08:00"),
        ("FREQ=MONTHLY;BYDAY=-1FR", "2027-01-01 09:00", "01-29 09:00, 02-26 09:00, 03-26 09:00"),
    ],
)
def test_occurrences_follow_the_clock_on_the_wall(repeat, start, in_utc):
    assert occurrences(repeat, start, 3) == in_utc


@pytest.mark.parametrize(
    ("repeat", "cause"),
    [
        ("fortnightly", "one of hourly"),
        ("FREQ=DAILY;FREQ=WEEKLY", "one of hourly"),
        ("DTSTART:20270101T000000\nRRULE:FREQ=DAILY", "one of hourly"),
        ("FREQ=SECONDLY", "too frequent"),
        ("FREQ=MINUTELY", "too frequent"),
        ("FREQ=DAILY;BYMINUTE=1,2,3", "too frequent"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL"),
        ("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "never"),
        ("FREQ=HOURLY;BYMONTH=2;BYMONTHDAY=30", "never"),
        ("FREQ=DAILY;INTERVAL=7;BYDAY=MO", "never"),
        ("FREQ=DAILY;BYSETPOS=2", "never"),
        ("FREQ=HOURLY;BYSETPOS=2", "BYSETPOS"),
        ("FREQ=HOURLY;INTERVAL=2;BYHOUR=10", "not a valid"),
        ("FREQ=DAILY;BYHOUR=25", "not a valid"),
        ("FREQ=DAILY;UNTIL=SOON", "not a valid"),
        ("FREQ=MONTHLY;BYDAY=60MO", "not a valid"),
        ("FREQ=OFTEN", "not a valid"),
        ("FREQ=DAILY;COLOUR=RED", "not a valid"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(repeat, cause):
    with pytest.raises(Invalid, match=cause):
        occurrences(repeat, "2027-01-01 09:00", 1)
