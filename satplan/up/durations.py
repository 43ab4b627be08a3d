"""Durations as unified-planning has them: exact fractions, with bounds that may be open.

satplan counts time in millionths, and its bounds are closed.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from unified_planning.model import Problem

from satplan.model.lifted import Case, Model, Step
from satplan.model.numeric import Arithmetic, Expression
from satplan.plans.schedule import Schedule
from satplan.semantics.expressions import Evaluator
from satplan.semantics.queries import Queries, World
from satplan.semantics.snap import GAP_TIME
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
        self._model, self._bounds, self._queries = model, bounds, Queries(model)

    def bounded(self) -> Model:
        """The task for the planner."""
        if not self._model.temporal:
            return self._model
        literals = [at._replace(time=at.time * self.scale) for at in self._model.timed_literals]
        model = replace(self._model, timed_literals=tuple(literals))
        bounds = {index: self._scaled(interval) for index, interval in self._bounds.items()}
        model = with_durations(model, bounds).model
        return model if self._self_overlapping else without_self_overlap(model).model

    def allows(self, step: Step, duration: Fraction | None) -> bool:
        if (bounds := self._bounds.get(step.action)) is None:
            return not duration
        lower, upper = self._value(bounds.lower, step), self._value(bounds.upper, step)
        if duration is None or lower is None or upper is None:
            return False
        above = duration > lower if bounds.left_open else duration >= lower
        below = duration < upper if bounds.right_open else duration <= upper
        return duration >= 0 and above and below

    def exact(self, schedule: Schedule) -> tuple[list[Fraction], list[Fraction | None]]:
        """Starts and durations with the rounding undone. Raises `ValueError` if none fit."""
        lengths = [
            self._nearest(step, action.duration / self.scale)
            for step, action in zip(schedule.instances, schedule.actions, strict=True)
        ]
        actions = [
            action._replace(duration=(length or 0) * self.scale)
            for action, length in zip(schedule.actions, lengths, strict=True)
        ]
        times = replace(schedule, actions=tuple(actions)).times
        return [at.earliest / self.scale for at in times], lengths

    def _nearest(self, step: Step, duration: Fraction) -> Fraction | None:
        if (bounds := self._bounds.get(step.action)) is None:
            return None
        lower, upper = (self._value(end, step) for end in bounds.closed(self._gap))
        assert lower is not None and upper is not None
        return min(max(duration, lower), upper)

    def _scaled(self, interval: DurationInterval) -> tuple[Expression, Expression]:
        lower, upper = interval.closed(self._gap)
        if self.scale == 1:
            return lower, upper
        return Arithmetic("*", (lower, self.scale)), Arithmetic("*", (upper, self.scale))

    def _value(self, expression: Expression, step: Step) -> Fraction | None:
        meter = Evaluator(self._model, self._queries, (Case((expression,)),))
        value = meter.read(World(()), self._model.binding(step))
        return value if isinstance(value, Fraction) else None
