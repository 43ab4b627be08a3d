"""Durations as unified-planning has them: exact fractions, with bounds that may be open.

satplan counts time in millionths, and its bounds are closed.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from unified_planning.model import Problem

from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.model.numeric import Arithmetic, Expression
from satplan.plans.schedule import Schedule
from satplan.plans.simulation import Simulation, timed_steps
from satplan.semantics.arithmetic import Undefined, value_of
from satplan.semantics.snap import GAP_TIME, DurationBounds
from satplan.transforms.restrictions import with_durations, without_self_overlap


class DurationInterval(NamedTuple):
    lower: Expression
    upper: Expression
    left_open: bool
    right_open: bool

    def closed(self, gap: Fraction) -> tuple[Expression, Expression]:
        """Its ends, of which an open one moves in by `gap`, but not past the middle."""
        lower, upper = self.lower, self.upper
        half = Arithmetic("/", (Arithmetic("-", (upper, lower)), Fraction(2)))
        margin = Arithmetic("min", (gap, half))
        return (
            Arithmetic("+", (lower, margin)) if self.left_open else lower,
            Arithmetic("-", (upper, margin)) if self.right_open else upper,
        )


class Durations:
    """The duration intervals of a model that leaves every duration free."""

    def __init__(
        self, model: Model, bounds: Mapping[int, DurationInterval], problem: Problem
    ) -> None:
        self._self_overlapping = problem.self_overlapping
        self._gap = max(problem.epsilon or GAP_TIME, GAP_TIME)
        """The time between dependent events, to which the planner's own gap is scaled."""
        self.scale = GAP_TIME / self._gap
        self._model, self._bounds = model, bounds

    def bounded(self) -> Model:
        """The task for the planner."""
        if not self._model.temporal:
            return self._model
        literals = [at._replace(time=at.time * self.scale) for at in self._model.timed_literals]
        model = replace(self._model, timed_literals=tuple(literals))
        bounds = {index: self._scaled(interval) for index, interval in self._bounds.items()}
        model = with_durations(model, bounds).model
        return model if self._self_overlapping else without_self_overlap(model).model

    def may_allow(self, step: Step, duration: Fraction | None) -> bool:
        """Whether it does, as far as that can be told without the state."""
        bounds = self._bounds.get(step.action)
        if bounds and any(map(self._model.varies, (bounds.lower, bounds.upper))):
            return duration is not None and duration >= 0
        return self.allows(step, duration, self._model.functions)

    def allows(
        self, step: Step, duration: Fraction | None, numbers: Mapping[Atom, Fraction]
    ) -> bool:
        """`numbers` are those just before the start."""
        if (bounds := self._bounds.get(step.action)) is None:
            return not duration
        binding = self._model.binding(step)
        try:
            lower, upper = (value_of(end, numbers, binding) for end in (bounds.lower, bounds.upper))
        except Undefined:
            return False
        if duration is None:
            return False
        above = duration > lower if bounds.left_open else duration >= lower
        below = duration < upper if bounds.right_open else duration <= upper
        return duration >= 0 and above and below

    def exact(self, schedule: Schedule) -> tuple[list[Fraction], list[Fraction | None]]:
        """Starts and durations with the rounding undone. Raises `ValueError` if none fit."""
        run = Simulation(self.bounded(), timed_steps(schedule.instances, schedule))
        lengths = [
            min(max(action.duration, bounds.least), bounds.longest or Fraction(0)) / self.scale
            if isinstance(bounds, DurationBounds)
            else None
            for bounds, action in zip(run.bounds, schedule.actions, strict=True)
        ]
        actions = [
            action._replace(duration=(length or 0) * self.scale)
            for action, length in zip(schedule.actions, lengths, strict=True)
        ]
        times = replace(schedule, actions=tuple(actions)).times
        return [at.earliest / self.scale for at in times], lengths

    def _scaled(self, interval: DurationInterval) -> tuple[Expression, Expression]:
        lower, upper = interval.closed(self._gap)
        if self.scale == 1:
            return lower, upper
        return Arithmetic("*", (lower, self.scale)), Arithmetic("*", (upper, self.scale))
