"""Fitting a net to the calendars of a table: each action goes in the first window that holds it."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from satplan.model.calendars import Calendar, Window, first_window
from satplan.model.formulas import Atom
from satplan.model.lifted import Model

MAX_CLOSURES = 10_000
"""The most that are listed for one resource. A short period may repeat very often."""


class Misfit(Exception):
    """From `ready` on, the calendars of these resources have no window for an action."""

    def __init__(self, action: int, ready: Fraction, resources: Sequence[Atom]) -> None:
        super().__init__(action, ready, resources)
        self.action, self.ready, self.resources = action, ready, resources


class Fitter:
    """The calendars of one plan's actions, given what each holds and how long it takes."""

    def __init__(
        self, model: Model, held: Sequence[Sequence[Atom]], durations: Sequence[Fraction]
    ) -> None:
        self.durations = durations
        self.calendars = {
            resource: calendar
            for resource in dict.fromkeys(resource for own in held for resource in own)
            if (calendar := model.calendar(resource))
        }
        self._held = [[each for each in own if each in self.calendars] for own in held]

    def needed(self, action: int) -> list[Calendar]:
        return [self.calendars[resource] for resource in self._held[action]]

    def window(self, action: int, ready: Fraction) -> Window:
        """The first window that holds the action from `ready` on. Raises `Misfit`."""
        length = self.durations[action]
        if window := first_window(self.needed(action), ready, length):
            return window
        held = self._held[action]
        alone = [each for each in held if not first_window([self.calendars[each]], ready, length)]
        raise Misfit(action, ready, alone[:1] or held)

    def end(self, action: int, ready: Fraction) -> Fraction:
        """The action's earliest end. If no window is left, it is as if one were open."""
        window = first_window(self.needed(action), ready, self.durations[action])
        return max(ready, window.opens if window else ready) + self.durations[action]

    def windows(self, predecessors: Sequence[Sequence[int]]) -> list[Window]:
        """The window of each action at its earliest time. Raises `Misfit`."""
        found, ends = list[Window](), list[Fraction]()
        for action, before in enumerate(predecessors):
            ready = max((ends[other] for other in before), default=Fraction(0))
            found.append(self.window(action, ready))
            ends.append(max(ready, found[-1].opens) + self.durations[action])
        return found

    def closed_at(self, action: int, start: Fraction) -> Iterator[tuple[Atom, Window | None]]:
        """The resources that are not open throughout, each with its next window that would do."""
        length = self.durations[action]
        for resource in self._held[action]:
            window = first_window([self.calendars[resource]], start, length)
            if not (window and window.holds(start, length)):
                yield resource, window


def closures(calendar: Calendar, until: Fraction) -> Iterator[tuple[Fraction, Fraction | None]]:
    """The spans between its windows that begin by that time."""
    time = Fraction(0)
    for _, (opens, closes) in zip(range(MAX_CLOSURES), calendar.since(time), strict=False):
        if opens > time:
            yield time, opens
        if closes is None or closes > until:
            return
        time = closes
    if not calendar.windows or (not calendar.period and time == calendar.windows[-1].closes):
        yield time, None
