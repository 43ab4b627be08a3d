"""The time axis that the Gantt chart and the levels of numbers share."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from itertools import count

from satplan.model.numeric import show_number
from satplan.plans.dates import SECONDS, Dates
from satplan.plans.schedule import Schedule
from satplan.render.pictures import canvas
from satplan.render.pictures.canvas import width_of

ROW, GAP = 22, 7
NARROWEST = 800
DATE_ROOM = width_of("06:00:00.001") + 10
_CLOCK_STEPS = [
    *(timedelta(milliseconds=n) for n in (1, 2, 5, 10, 20, 50, 100, 200, 500)),
    *(timedelta(seconds=unit * n) for unit in (1, 60) for n in (1, 2, 5, 10, 15, 30)),
    *(timedelta(hours=n) for n in (1, 2, 3, 4, 6, 12)),
    *(timedelta(days=n) for n in (1, 2, 7, 14)),
]
_MONTH_STEPS = [1, 2, 3, 6, *(12 * n * 10**power for power in range(4) for n in (1, 2, 5))]


class TimeAxis:
    """From 0 to the makespan. It starts `left` of the margin, and a little more."""

    def __init__(self, schedule: Schedule, left: float, length: float = NARROWEST) -> None:
        span, dates = schedule.makespan or Fraction(1), schedule.dates
        self._scale = length / float(span)
        # Half of the first date stands before time 0, clear of the caption.
        self._left = max(left, width_of("Resources") + DATE_ROOM / 2 if dates else 0) + 2 * GAP
        self.end = self._left + length
        if dates:
            self.right = self.end + DATE_ROOM / 2
            self.ticks = _date_ticks(dates, span, DATE_ROOM / self._scale)
            return
        self.right = self.end + width_of(show_number(span))
        # The least of 1, 2, 5, 10 and so on that leaves room for the labels.
        powers = count(-12 if schedule.timed else 0)
        steps = (digit * Fraction(10) ** power for power in powers for digit in (1, 2, 5))
        step = next(
            step for step in steps if step * self._scale >= width_of(show_number(span)) + 40
        )
        self.ticks = {step * tick: show_number(step * tick) for tick in range(span // step + 1)}

    def x(self, time: Fraction) -> float:
        return self._left + float(time) * self._scale

    def labels(self, caption: str, top: float) -> list[str]:
        return [canvas.label(0, top + 14, caption, "title")] + [
            canvas.label(self.x(tick) - width_of(text) / 2, top + 14, text, "note")
            for tick, text in self.ticks.items()
        ]

    def grid(self, top: float, bottom: float) -> list[str]:
        """The lines below labels that stand at `top`."""
        return [
            f'<path class="grid" d="M{self.x(tick):.1f} {top + ROW - 4}V{bottom}"/>'
            for tick in self.ticks
        ]


def _date_ticks(dates: Dates, span: Fraction, apart: float) -> dict[Fraction, str]:
    """Midnight shows its date, and any other time of day only itself."""
    ticks: dict[Fraction, str] = {}
    # The tick after the last may lie beyond the year 9999.
    with suppress(OverflowError, ValueError):
        for moment in _round_dates(dates.start, apart * SECONDS[dates.unit]):
            if (time := dates.time_of(moment)) > span:
                break
            # A change of the clocks can bring two ticks too close.
            if time >= 0 and (not ticks or time - next(reversed(ticks)) > 0.9 * apart):
                local = dates.at(time)
                clock = (
                    local.time().isoformat("milliseconds").removesuffix(".000").removesuffix(":00")
                )
                ticks[time] = local.date().isoformat() if clock == "00:00" else clock
    return ticks


def _round_dates(start: datetime, seconds: float) -> Iterator[datetime]:
    """From about the start on, at the least round step of so many seconds or more."""
    midnight = start.replace(hour=0, minute=0, second=0, microsecond=0)
    step = next((each for each in _CLOCK_STEPS if each.total_seconds() >= seconds), None)
    if step is None:
        months = next(each for each in _MONTH_STEPS if each * 28 * SECONDS["days"] >= seconds)
        for month in count(-(-(12 * start.year + start.month - 1) // months) * months, months):
            yield midnight.replace(month // 12, month % 12 + 1, 1)
    else:
        first = midnight + (start - midnight) // step * step
        if start.tzinfo and step <= timedelta(hours=1):
            # These also fall in an hour that the clocks repeat.
            first = first.replace(fold=start.fold).astimezone(UTC)
        yield from (first + step * tick for tick in count())
