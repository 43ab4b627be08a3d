"""What the engines share that time sequences of actions: compressed ones, or a table's."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from satplan.analysis.scope import Scope, Unsolvable
from satplan.engines.context import Context
from satplan.engines.inner import inner_context
from satplan.engines.portfolio import analysed
from satplan.grounding.rows import Doubles
from satplan.model.lifted import Model
from satplan.model.request import lane_count
from satplan.plans.plan import Plan
from satplan.scheduling.compressed import Compression, EventTiming
from satplan.scheduling.plan_projects import PlanProjects
from satplan.scheduling.project import MILESTONE, PlanTiming, Project, Solution
from satplan.scheduling.sgs import passes
from satplan.scheduling.tabled import TableTiming
from satplan.transforms.soft_goals import without_preferences

if TYPE_CHECKING:
    from satplan.temporal.lns import TimedLns

MOST_PASSES, PLAN_PASSES = 60, 15_000
"""Of the greedy scheduler; and its microseconds for a plan whose order may be good already."""
MICROSECONDS_PER_CHECKED_ACTION = 300
SMALL_TASK = 1_000
"""Literals."""


class Sequences(ABC):
    """Plans as sequences of ground actions, and the ways to time and to improve them."""

    model: Model
    """The classical task of which they are plans."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.time_cost = context.model.time_cost if context.measure == "cost" else None
        """What a unit of time costs, or None if the makespan is what counts."""
        self._best: list[int] | None = None
        self.search: TimedLns | None = None
        """The timed search, once its kernels are loaded."""

    @property
    def best(self) -> list[int] | None:
        """The actions of the best plan that came this way, in an order that runs."""
        return self._best

    @property
    def is_whole(self) -> bool:
        """Whether each action is one step that the schedulers can take."""
        return self.timing.is_whole

    @property
    @abstractmethod
    def pruned(self) -> Scope:
        """The pruned scope of `model`. Raises `Unsolvable`."""

    @abstractmethod
    def timed(self, scope: Scope) -> PlanTiming:
        """The timing of some scope of `model`."""

    @property
    @abstractmethod
    def timing(self) -> PlanTiming:
        """The timing to which the numbers of actions refer. Raises `Unsolvable`."""

    @property
    def is_small(self) -> bool:
        """Whether the engines in Python may settle it before Numba would have loaded."""
        with suppress(Unsolvable):
            return self.pruned.task.size <= SMALL_TASK
        return True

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

            self.search = self.search or TimedLns(self.timing, *self.objective, self._context.lane)
        return self.search

    def actions(self, plan: Plan) -> list[int]:
        """The ground actions of a plan of the compressed task."""
        return list(map(self.timing.scope.numbers.__getitem__, plan.instances))

    def scheduled(self, actions: list[int], engine: str) -> tuple[Plan, list[int]] | None:
        """Their timed plan and its actions: in this order, or as the greedy scheduler has them."""
        timing, plan = self.timing, None
        if self.is_whole and (project := self.projects.project(actions)).has_choices:
            placement = timing.placed(actions)
            given = max(np.array(placement.ends)[~timing.by_clock[actions]], default=0)
            solution = greedily(project, self.time_cost, PLAN_PASSES)
            if solution is not None and (placement.lateness or project.makespan(solution) < given):
                plan = checked(timing, solution, engine)
                actions = self.ordered(solution) or actions if plan else actions
        return (plan, actions) if (plan := plan or timing.checked(actions, engine)) else None

    def ordered(self, solution: Solution) -> list[int] | None:
        """A solution's actions in the order of their starts, if that runs."""
        runs = sorted(solution.items(), key=lambda pair: (pair[1].start, pair[0]))
        actions = [run.mode.action for _, run in runs if run.mode.action != MILESTONE]
        return actions if self.timing.scope.simulator.is_plan(actions) else None

    def report(self, plan: Plan | None, actions: list[int] | None) -> None:
        if plan:
            self._context.report(plan)
            self._best = actions if actions and self._context.plan is plan else self._best


class Compressed(Sequences):
    """The sequences of a temporal task's compressed actions."""

    def __init__(self, context: Context, split: frozenset[int] = frozenset()) -> None:
        super().__init__(context)
        self.compression = Compression(context.model, split)
        self.model = self.compression.model
        request = replace(context.request, optimize=None, jobs=lane_count(context.request))
        self.inner = inner_context(context, self.model, request)
        """The context in which a first plan is sought, with times left aside."""

    @property
    def is_whole(self) -> bool:
        return self.compression.is_whole

    @property
    def pruned(self) -> Scope:
        return self.inner.pruned

    def timed(self, scope: Scope) -> EventTiming:
        return EventTiming(scope, self.compression)

    @cached_property
    def timing(self) -> EventTiming:
        """The timing of the analysed task. Its `Unsolvable` proves nothing of the source."""
        return self.timed(self.inner.once(analysed))


class Tabled(Sequences):
    """The sequences of a task that a table times."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.model = context.model
        self._seen: Plan | None = None
        if context.model.preferences:
            self.model = without_preferences(context.model).model

    @property
    def best(self) -> list[int] | None:
        """The actions of any engine's plan; before there is one, those that wait for times."""
        if (plan := self._context.plan) and plan is not self._seen:
            self._seen, self._best = plan, self.known(plan) or self._best
        return self._best

    def propose(self, actions: list[int]) -> None:
        self._best = self._best or actions

    def known(self, plan: Plan) -> list[int] | None:
        """A plan's actions by start, unless the scope has lost one of them."""
        return self.timing.scope.known([plan.instances[at] for at in plan.schedule.by_start])

    @cached_property
    def pruned(self) -> Scope:
        if self.model is self._context.model:
            return self._context.once(analysed)
        return Scope.of(self.model).pruned()

    def timed(self, scope: Scope) -> TableTiming:
        return TableTiming(scope, self._context.model, self._context.request)

    @cached_property
    def timing(self) -> TableTiming:
        """The timing, with the actions that may serve only a preference or a constraint."""
        model = self._context.model
        return self.timed(
            Scope.of(self.model) if model.preferences or model.constraints else self.pruned
        )


def sequences(context: Context) -> Sequences:
    return context.once(Compressed) if context.model.temporal else context.once(Tabled)


def greedily(project: Project, time_cost: Fraction | None, allowance: float) -> Solution | None:
    """The best of as many passes of the greedy scheduler as fit so many microseconds."""
    best = None
    for found, work in islice(passes(project, time_cost), MOST_PASSES):
        best, allowance = found, allowance - work
        if allowance <= 0 or not project.has_choices:
            break
    return best


def checked(timing: PlanTiming, solution: Solution, engine: str) -> Plan | None:
    runs = [run for _, run in sorted(solution.items()) if run.mode.action != MILESTONE]
    spans = [(run.start, run.end) for run in runs]
    return timing.checked_at([run.mode.action for run in runs], spans, engine)
