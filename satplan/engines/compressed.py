"""What the engines share that work on a temporal task with its actions compressed."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from satplan.engines.context import Context
from satplan.engines.inner import inner_context
from satplan.engines.portfolio import analysed
from satplan.model.request import lane_count
from satplan.plans.plan import Plan
from satplan.scheduling.compressed import Compression, EventTiming
from satplan.scheduling.project import MILESTONE, Solution


class Compressed:
    def __init__(self, context: Context, split: frozenset[int] = frozenset()) -> None:
        self._context, self.compression = context, Compression(context.model, split)
        request = replace(context.request, optimize=None, jobs=lane_count(context.request))
        self.inner = inner_context(context, self.compression.model, request)
        """That in which a first plan is sought, with times left aside."""
        self.best: list[int] | None = None
        """The actions of the best plan that came this way, in an order that runs."""

    @cached_property
    def timing(self) -> EventTiming:
        """Raises `Unsolvable`, which proves nothing."""
        return EventTiming(self.inner.once(analysed), self.compression)

    def report(self, plan: Plan | None, actions: list[int]) -> None:
        if plan and self._context.report(plan) == self._context.ledger.best:
            self.best = actions if self.timing.scope.simulator.is_plan(actions) else self.best


def time_cost(context: Context) -> Fraction | None:
    """What a unit of time costs, or None if the makespan is what counts."""
    return context.model.time_cost if context.measure == "cost" else None


def actions_of(solution: Solution) -> list[int]:
    """In the order of their starts."""
    runs = sorted(solution.items(), key=lambda pair: (pair[1].start, pair[0]))
    return [run.mode.action for _, run in runs if run.mode.action != MILESTONE]


def checked(timing: EventTiming, solution: Solution, engine: str) -> Plan | None:
    runs = [run for _, run in sorted(solution.items()) if run.mode.action != MILESTONE]
    steps = timing.steps([run.mode.action for run in runs])
    return timing.compression.checked(steps, engine, [(run.start, run.end) for run in runs])
