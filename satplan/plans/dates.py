"""Real dates for the times of a plan."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from fractions import Fraction
from typing import Literal, TypeAlias

from satplan.model.request import UsageError

Unit: TypeAlias = Literal["seconds", "minutes", "hours", "days"]
SECONDS: dict[Unit, int] = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_MICROSECOND = timedelta(microseconds=1)
_NAMED_ZONE = re.compile(r"(\d.*[\dZz]) ?(?:\[(.+)\]|(?<= )([A-Za-z].*))")
_FORMS = "2027-03-01T06:00, 2027-03-01T06:00+01:00 or '2027-03-01 06:00 Europe/Berlin'"


@dataclass(frozen=True)
class Dates:
    """The date of time 0, and the unit of time. A `start` without a zone has no daylight saving.

    Days follow the calendar. The other units measure the time that really passes.
    """

    start: datetime
    unit: Unit

    def at(self, time: Fraction) -> datetime:
        """The date of a time. Raises `UsageError` beyond those that can be written."""
        with _within_the_calendar():
            before = self._after(whole := time // 1)
            if time != whole:
                length = (self._after(whole + 1) - before) // _MICROSECOND
                before += round(length * (time - whole)) * _MICROSECOND
            return self._local(before)

    def rounded(self, time: Fraction, whole: bool = False) -> datetime:
        """To the nearest second; or millisecond, if the unit is seconds and `whole` is not set."""
        grain = 10**3 if self.unit == "seconds" and not whole else 10**6
        with _within_the_calendar():
            moment = _steady(self.at(time)) + grain // 2 * _MICROSECOND
            return self._local(moment - moment.microsecond % grain * _MICROSECOND)

    def shown(self, time: Fraction) -> str:
        """The local date and time, as a spreadsheet reads one."""
        moment = self.rounded(time).replace(tzinfo=None)
        return moment.isoformat(" ", "milliseconds" if moment.microsecond else "seconds")

    def time_of(self, moment: datetime) -> Fraction:
        """The inverse of `at`."""
        unit = timedelta(seconds=SECONDS[self.unit])
        with _within_the_calendar():
            whole = (self._local(_steady(moment)) - self.start) // unit
            before = self._after(whole)
            unit = self._after(whole + 1) - before
            return whole + Fraction(
                (_steady(moment) - before) // _MICROSECOND, unit // _MICROSECOND
            )

    def _after(self, units: int) -> datetime:
        passed = timedelta(seconds=units * SECONDS[self.unit])
        if units and self.unit == "days":
            return _steady(self.start + passed)
        return _steady(self.start) + passed

    def _local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.start.tzinfo) if moment.tzinfo else moment


def dates_from(start: date | str | None, unit: Unit | None) -> Dates | None:
    """What the options ask for. Raises `UsageError`."""
    if start is None and unit is None:
        return None
    if start is None:
        raise UsageError(f"a unit needs a start, the date of time 0, such as {_FORMS}")
    if unit is None or unit not in SECONDS:
        raise UsageError(f"a start needs the unit of the task's times: {', '.join(SECONDS)}")
    with _within_the_calendar():
        moment = start if isinstance(start, datetime) else _parsed(str(start).strip())
        if (dates := Dates(moment, unit)).at(Fraction(0)) != moment:
            raise UsageError(f"the clocks of {moment.tzinfo} skip {moment:%Y-%m-%d %H:%M}")
    return dates


def _parsed(text: str) -> datetime:
    """ISO 8601, perhaps with the name of a zone after it, in brackets (RFC 9557) or not."""
    named = _NAMED_ZONE.fullmatch(text)
    try:
        moment = datetime.fromisoformat(named[1] if named else text)
    except ValueError:
        raise UsageError(f"the start {text!r} is not a date such as {_FORMS}") from None
    if not named:
        return moment
    zone = _zone(named[2] or named[3])
    if moment.tzinfo is None:
        return moment.replace(tzinfo=zone)
    local = moment.astimezone(zone)
    if local.utcoffset() != moment.utcoffset() and not named[1].endswith("Z"):
        raise UsageError(f"the start {text!r} has an offset that its zone does not have then")
    return local


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UsageError(f"{name!r} is not a time zone such as Europe/Berlin or UTC") from None


def _steady(moment: datetime) -> datetime:
    """The same moment, on a clock that is never set."""
    return moment.astimezone(UTC) if moment.tzinfo else moment


@contextmanager
def _within_the_calendar() -> Iterator[None]:
    try:
        yield
    except OverflowError:
        message = "the plan does not fit in the years 1 to 9999; check the start and the unit"
        raise UsageError(message) from None
