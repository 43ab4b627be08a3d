"""Calendars: the windows of time in which a table's resource can be used."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from itertools import count
from math import ceil, gcd, lcm
from typing import NamedTuple


class Window(NamedTuple):
    opens: Fraction
    closes: Fraction | None
    """None is never."""

    def holds(self, start: Fraction, length: Fraction) -> bool:
        return self.opens <= start and (self.closes is None or start + length <= self.closes)


class Calendar(NamedTuple):
    """An action that uses the resource lies within one window."""

    windows: tuple[Window, ...]
    """In order. They may touch, but do not overlap."""
    period: Fraction | None = None
    """If given, each window opens within the first period, and repeats before and after it."""

    def since(self, time: Fraction) -> Iterator[Window]:
        """The windows that have not closed before that time. With a period there is no last."""
        windows, period = self
        if period is None or not windows:
            yield from map(windows.__getitem__, range(self._first(time), len(windows)))
            return
        for turn in count(ceil(time / period) - 2):
            shift = turn * period
            for at in range(self._first(time - shift), len(windows)):
                opens, closes = windows[at]
                yield Window(opens + shift, (closes or 0) + shift)

    def _first(self, time: Fraction) -> int:
        return bisect_left(self.windows, True, key=lambda w: w.closes is None or w.closes >= time)

    @property
    def times(self) -> list[Fraction]:
        """All that it states."""
        edges = (time for window in self.windows for time in window)
        return [time for time in (*edges, self.period) if time is not None]


def cycle(calendars: Collection[Calendar]) -> tuple[Fraction, Fraction]:
    """A time after which they all repeat together, and how often: 0 if nothing changes then."""
    ends = (each.times[-1] for each in calendars if each.windows and not each.period)
    periods = [each.period for each in calendars if each.period]
    common = lcm(*(period.numerator for period in periods))
    scale = gcd(*(period.denominator for period in periods))
    return max(ends, default=Fraction(0)), Fraction(common, scale) if periods else Fraction(0)


def first_window(calendars: Sequence[Calendar], start: Fraction, length: Fraction) -> Window | None:
    """The first span in which all are open for so long, from `start` on."""
    settled, period = cycle(calendars)
    last = max(start, settled) + period
    while start <= last:
        found = []
        for calendar in calendars:
            for window in calendar.since(start + length):
                if window.holds(max(start, window.opens), length):
                    found.append(window)
                    break
                if calendar.period and window.opens > start + calendar.period:
                    return None
            else:
                return None
        opens = max([Fraction(0), *(window.opens for window in found)])
        closes = min((each.closes for each in found if each.closes is not None), default=None)
        if (common := Window(opens, closes)).holds(start := max(start, opens), length):
            return common
    return None


def common_windows(
    calendars: Sequence[Calendar], length: Fraction, until: Fraction
) -> Iterator[Window]:
    """Every span that opens by `until` and in which all are open for so long."""
    spans = [Window(Fraction(0), None)]
    for calendar in calendars:
        wider, spans = spans, []
        for opens, closes in wider:
            for own in calendar.since(opens + length):
                if own.opens > (until if closes is None else min(until, closes)):
                    break
                ends = [time for time in (closes, own.closes) if time is not None]
                span = Window(max(opens, own.opens), min(ends, default=None))
                spans += [span] * span.holds(span.opens, length)
    return iter(spans)
