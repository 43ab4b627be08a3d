"""What the engines share that work on a temporal task with its actions compressed."""

from collections.abc import Generator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from satplan.engines.context import Context
from satplan.engines.inner import inner_context
from satplan.engines.portfolio import analysed
from satplan.grounding.rows import Doubles
from satplan.model.request import lane_count
from satplan.plans.plan import Plan
from satplan.scheduling.compressed import Compression, EventTiming
from satplan.scheduling.lifting import PlanProjects
from satplan.scheduling.project import MILESTONE, Project, Solution
from satplan.scheduling.sgs import passes

if TYPE_CHECKING:
    from satplan.temporal.lns import TimedLns

MOST_PASSES, PLAN_PASSES = 60, 15_000
"""Of the greedy scheduler; and its microseconds for a plan whose order may be good already."""
MICROSECONDS_PER_CHECKED_ACTION = 300


class Compressed:
    def __init__(self, context: Context, split: frozenset[int] = frozenset()) -> None:
        self._context, self.compression = context, Compression(context.model, split)
        request = replace(context.request, optimize=None, jobs=lane_count(context.request))
        self.inner = inner_context(context, self.compression.model, request)
        """That in which a first plan is sought, with times left aside."""
        self.time_cost = context.model.time_cost if context.measure == "cost" else None
        """What a unit of time costs, or None if the makespan is what counts."""
        self.best: list[int] | None = None
        """The actions of the best plan that came this way, in an order that runs."""
        self.search: TimedLns | None = None
        """The timed search, once its kernels are loaded."""

    @cached_property
    def timing(self) -> EventTiming:
        """Raises `Unsolvable`, which proves nothing."""
        return EventTiming(self.inner.once(analysed), self.compression)

    @cached_property
    def projects(self) -> PlanProjects:
        return PlanProjects(self.timing)

    @cached_property
    def objective(self) -> tuple[Doubles | None, float]:
        """The price of each action and of a tick, by the measure."""
        scope = self.timing.scope
        if self._context.measure == "actions":
            return np.array(~self.timing.by_clock, float), 0
        if self.time_cost is None:
            return None, 1
        prices = [
            float(Fraction(cost, scope.grounding.cost_scale)) for cost in scope.task.costs.tolist()
        ]
        return np.array(prices), float(self.time_cost * self.timing.tick)

    def loading(self) -> Generator[float, None, "TimedLns"]:
        """Ends with `search`. If its kernels are cached, it pauses once."""
        from satplan.engines.compilation import compiling

        if self.search is None:
            yield from compiling("timed", numeric=bool(self.timing.scope.task.numbers))
            from satplan.temporal.lns import TimedLns

            self.search = self.search or TimedLns(self.timing, *self.objective)
        return self.search

    def actions(self, plan: Plan) -> list[int]:
        """Those of a plan of the compressed task."""
        return list(map(self.timing.scope.numbers.__getitem__, plan.instances))

    def scheduled(self, actions: list[int], engine: str) -> tuple[Plan, list[int]] | None:
        """Their timed plan and its actions: in this order, or as the greedy scheduler has them."""
        timing, plan = self.timing, None
        if self.compression.is_whole and (project := self.projects.project(actions)).has_choices:
            placement = timing.placed(actions)
            given = max(np.array(placement.ends)[~timing.by_clock[actions]], default=0)
            solution = greedily(project, self.time_cost, PLAN_PASSES)
            if solution is not None and (placement.lateness or project.makespan(solution) < given):
                plan = checked(timing, solution, engine)
                actions = self.ordered(solution) or actions if plan else actions
        return (plan, actions) if (plan := plan or timing.checked(actions, engine)) else None

    def ordered(self, solution: Solution) -> list[int] | None:
        """Its actions in the order of their starts, if that runs."""
        runs = sorted(solution.items(), key=lambda pair: (pair[1].start, pair[0]))
        actions = [run.mode.action for _, run in runs if run.mode.action != MILESTONE]
        return actions if self.timing.scope.simulator.is_plan(actions) else None

    def report(self, plan: Plan | None, actions: list[int] | None) -> None:
        if plan and self._context.report(plan) == self._context.ledger.best:
            self.best = actions or self.best


def greedily(project: Project, time_cost: Fraction | None, allowance: float) -> Solution | None:
    """The best of as many passes of the greedy scheduler as fit so many microseconds."""
    best = None
    for found, work in islice(passes(project, time_cost), MOST_PASSES):
        best, allowance = found, allowance - work
        if allowance <= 0 or not project.has_choices:
            break
    return best


def checked(timing: EventTiming, solution: Solution, engine: str) -> Plan | None:
    runs = [run for _, run in sorted(solution.items()) if run.mode.action != MILESTONE]
    steps = timing.steps([run.mode.action for run in runs])
    return timing.compression.checked(steps, engine, [(run.start, run.end) for run in runs])
