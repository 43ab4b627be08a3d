"""A classical task that a table times: with its calendars, and the way from actions to a plan."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from math import gcd, inf

import numpy as np

from satplan.analysis.scope import Scope
from satplan.analysis.timestamps import DURING, PARTS, Calendars
from satplan.encodings.timed import TimedTask
from satplan.grounding.rows import Rows
from satplan.model.calendars import Calendar, cycle
from satplan.model.lifted import Model, Step
from satplan.model.request import Request
from satplan.plans.fitting import Misfit
from satplan.plans.plan import Plan, checked_plan
from satplan.plans.replay import InvalidPlan
from satplan.semantics.expressions import ticks

LEAST_CYCLES, MOST_WINDOWS = 64, 20_000
"""For which repeating calendars are written out; and the windows of all of them."""
MAX_TICKS = 2**44
"""Of a duration or a window. Their sums must be exact as doubles."""


class TableTiming(TimedTask):
    """The timing that a table states. `model` may have preferences that the scope leaves out."""

    loses_no_action = True

    def __init__(self, scope: Scope, model: Model, request: Request) -> None:
        super().__init__(scope)
        self._model, self._request = model, request

    @cached_property
    def is_whole(self) -> bool:
        """Whether the schedulers can take it."""
        times = (time // self.tick for own in self.stated[0] for time in own.times)
        return max([0, *self.lengths, *times]) < MAX_TICKS

    @cached_property
    def tick(self) -> Fraction:
        """The longest span that divides every duration, and every time of a calendar."""
        times = [time for own in self.stated[0] for time in own.times]
        lengths, scale = ticks([*self._durations[0], *times])
        return Fraction(gcd(*lengths) or 1, scale)

    @cached_property
    def stated(self) -> tuple[list[Calendar], Rows]:
        """The distinct calendars, and those that each action needs."""
        if not self._model.calendars:
            return [], Rows.empty(self.scope.task.action_count)
        atom, numbers = self.scope.grounding.database.vocabulary.atom, dict[Calendar, int]()
        found = (self._model.calendar(atom(key)) for key in self.locks.resources.tolist())
        places = np.array(
            [numbers.setdefault(c, len(numbers)) if c else -1 for c in found], np.int64
        )
        uses = self.locks.uses.where(places[self.locks.uses.values] >= 0)
        return list(numbers), uses.holding(places[uses.values])

    @cached_property
    def calendars(self) -> Calendars:
        """The calendars. One that repeats is written out for a while, and then open for good.

        So no plan is lost and every bound holds. A plan's net is fitted to the true calendars.
        """
        stated, needs = self.stated
        settled, period = cycle(stated)
        until = settled + period * max(self.scope.task.action_count + 1, LEAST_CYCLES)
        if rate := sum(len(own.windows) / own.period for own in stated if own.period):
            until = min(until, MOST_WINDOWS / rate, MAX_TICKS * self.tick)
        written = [self._windows(own, until) for own in stated]
        return Calendars(needs.holding(PARTS * needs.values + DURING), written)

    def _windows(self, calendar: Calendar, until: Fraction) -> list[tuple[float, float]]:
        found: list[tuple[float, float]] = []
        for opens, closes in calendar.since(Fraction(0)):
            first = max(opens // self.tick, 0)
            if closes is None or (calendar.period and closes > until):
                return [*found, (first, inf)]
            found.append((first, closes // self.tick))
        return found

    def checked(self, plan: Sequence[int], engine: str) -> Plan | None:
        """The plan of a sequence, if it fits the calendars."""
        return self.checked_at(plan, self.placed(plan).spans, engine)

    def checked_at(
        self, plan: Sequence[int], spans: Sequence[tuple[float, float]], engine: str
    ) -> Plan | None:
        """In the order of the starts, the net hands out the units so that no action is later."""
        keys = [(start, end > start) for start, end in spans]
        order = sorted(range(len(plan)), key=keys.__getitem__)
        return fitted(self._model, self.steps([plan[at] for at in order]), engine, self._request)


def fitted(model: Model, steps: Sequence[Step], engine: str, request: Request) -> Plan | None:
    """The checked plan of the steps. None if they fail, or do not fit the calendars."""
    with suppress(InvalidPlan, Misfit):
        return checked_plan(model, steps, engine, (), request)
    return None
