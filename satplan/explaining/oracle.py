"""The planner as an oracle on variants of a task. It answers with a plan, a proof, or neither."""

from collections.abc import Iterable
from dataclasses import replace

from satplan.analysis.wording import metric_need
from satplan.engines.inline import InlineResult, solve_inline
from satplan.model.constraints import Constraint
from satplan.model.formulas import And, Atom, Formula, conjuncts
from satplan.model.lifted import Model
from satplan.model.request import Request
from satplan.semantics.trajectory import at_the_start

QUICK_SHARE = 0.25
"""A guess's share of the allowance, so that a hard wrong one leaves time for the right one."""


def is_refuted(outcome: InlineResult) -> bool:
    return outcome.status in ("unsolvable", "no_plan_within_horizon")


class Oracle:
    def __init__(self, model: Model, horizon: int | None, allowance: float) -> None:
        self.model, self.horizon, self.allowance = model, horizon, allowance
        self._for_metric = {goal for goal in conjuncts(model.goal) if metric_need(model, goal)}
        self._request = Request(horizon=horizon)
        self._by_goals: dict[frozenset[Formula], InlineResult] = {}

    def solve(self, model: Model, share: float = 1) -> InlineResult:
        return solve_inline(model, self._request, self.allowance * share)

    def with_goals(self, goals: list[Formula], share: float = 1) -> InlineResult:
        if (key := frozenset(goals)) not in self._by_goals:
            self._by_goals[key] = self.solve(self.task_for(goals), share)
        return self._by_goals[key]

    def task_for(self, goals: Iterable[Formula]) -> Model:
        """The task with these goals. It loses its metric if that may then have no value."""
        model = replace(self.model, goal=And(listed := tuple(goals)))
        if self._for_metric.issubset(listed):
            return model
        return replace(model, metric=None, maximizes=False, general_cost=False)


class ConstraintOracle(Oracle):
    """An oracle to which each instance of a hard constraint is a goal, and may be left out."""

    def __init__(self, other: Oracle) -> None:
        super().__init__(model := other.model, other.horizon, other.allowance)
        self.constraints: dict[Formula, Constraint] = {
            course.stand_in(model): course.ground for course in at_the_start(model).courses
        }

    def task_for(self, goals: Iterable[Formula]) -> Model:
        listed = list(goals)
        kept = tuple(self.constraints[each] for each in listed if each in self.constraints)
        model = super().task_for(each for each in listed if each not in self.constraints)
        return model if len(kept) == len(self.constraints) else replace(model, constraints=kept)


def extended(model: Model, facts: Iterable[Atom]) -> Model:
    return replace(model, init=(*model.init, *facts))
