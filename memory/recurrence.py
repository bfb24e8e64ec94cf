"""When a repeating reminder falls due. Rules count in wall-clock time, so 08:00 stays 08:00."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from dateutil.parser import isoparse
from dateutil.rrule import rrulestr

from tenants.errors import Invalid

NAMED_RULES = {
    "hourly": "FREQ=HOURLY",
    "daily": "FREQ=DAILY",
    "weekdays": "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR",
    "weekly": "FREQ=WEEKLY",
    "monthly": "FREQ=MONTHLY",
    "yearly": "FREQ=YEARLY",
}
# Each occurrence is found by counting from the start, so these bound the work of finding one.
MAX_HOURLY_AGE = timedelta(days=366)
EARLIEST_YEAR = 1900


@dataclass(frozen=True)
class Recurrence:
    repeat: str
    start: datetime  # Naive local time.
    zone: ZoneInfo

    def check(self, now: datetime) -> None:
        """Refuse, quickly, a rule that is malformed, too frequent or never comes round."""
        parts = self._parts()
        hourly = parts["FREQ"] == "HOURLY" or "," in parts.get("BYHOUR", "")
        if parts["FREQ"] in ("MINUTELY", "SECONDLY") or any(
            "," in parts.get(name, "") for name in ("BYMINUTE", "BYSECOND")
        ):
            raise Invalid("`repeat` is too frequent. The most is once an hour.")
        if self.start.year < EARLIEST_YEAR or (
            hourly and self._to_utc(self.start) < now - MAX_HOURLY_AGE
        ):
            raise Invalid("due_at is too long ago for this `repeat`. Give a recent time.")
        if parts["FREQ"] == "HOURLY" and "BYSETPOS" in parts:
            raise Invalid("`repeat` cannot have BYSETPOS with FREQ=HOURLY.")
        for name in ("INTERVAL", "COUNT"):
            if not re.fullmatch(r"[1-9][0-9]{0,3}", parts.get(name, "1")):
                raise Invalid(f"In `repeat`, {name} goes from 1 to 9999.")
        # dateutil gives up only in the year 9999, so try the rule in a like year shortly before.
        twin = next(year for year in range(9950, 9978) if _same_calendar(year, self.start.year))
        try:
            self._until(parts)
            parts.pop("COUNT", None)
            comes_round = (
                len(list(islice(_local_times(parts, self.start.replace(year=twin)), 2))) == 2
            )
        except (ValueError, TypeError, IndexError, OverflowError) as error:
            raise Invalid(f"`repeat` is not a valid RRULE: {error}") from error
        if not comes_round:
            raise Invalid("`repeat` never comes round, or not twice in the next 20 years.")

    def around(self, moment: datetime) -> tuple[datetime | None, datetime | None]:
        """The last occurrence up to this moment, and the first one after it."""
        parts, last = self._parts(), None
        until = self._until(parts)
        for wall in _local_times(parts, self.start):
            at = self._to_utc(wall)
            if until and at > until:
                break
            if at > moment:
                return last, at
            last = at
        return last, None

    def _to_utc(self, wall: datetime) -> datetime:
        # A time that clocks skip comes as much later as they jumped; one they repeat, first time.
        return wall.replace(tzinfo=self.zone).astimezone(UTC)

    def _until(self, parts: dict[str, str]) -> datetime | None:
        if not (text := parts.get("UNTIL")):
            return None
        until = isoparse(text if "T" in text else f"{text}T235959")
        return until if until.tzinfo else until.replace(tzinfo=self.zone)

    def _parts(self) -> dict[str, str]:
        rule = NAMED_RULES.get(self.repeat, self.repeat).upper().removeprefix("RRULE:").rstrip(";")
        pairs = [re.fullmatch(r"([A-Z]+)=([A-Z0-9,+-]+)", part) for part in rule.split(";")]
        parts = {pair[1]: pair[2] for pair in pairs if pair}
        if len(parts) < len(pairs) or "FREQ" not in parts:
            names = ", ".join(NAMED_RULES)
            raise Invalid(f"`repeat` is one of {names}, or an RRULE such as FREQ=WEEKLY;BYDAY=MO.")
        is_plain = not any(name.startswith("BY") for name in parts)
        if parts["FREQ"] in ("MONTHLY", "YEARLY") and is_plain and self.start.day > 28:
            # The last of these days that the month has. dateutil would skip a short month.
            days = ",".join(str(day) for day in range(28, self.start.day + 1))
            parts |= {"BYMONTHDAY": days, "BYSETPOS": "-1"}
            if parts["FREQ"] == "YEARLY":
                parts["BYMONTH"] = str(self.start.month)
        return parts


def _local_times(parts: dict[str, str], start: datetime) -> Iterator[datetime]:
    rule = ";".join(f"{name}={value}" for name, value in parts.items() if name != "UNTIL")
    return iter(rrulestr(rule, dtstart=start))


def _same_calendar(year: int, other: int) -> bool:
    """Whether two years have the same weekdays and the same February."""
    return all(calendar.monthrange(year, m) == calendar.monthrange(other, m) for m in (1, 2))
