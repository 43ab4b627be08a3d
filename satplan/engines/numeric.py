"""The engines that only tasks with numbers need."""

from fractions import Fraction
from math import inf
from typing import TYPE_CHECKING

from satplan.analysis.scope import Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.search import state_room

if TYPE_CHECKING:
    from satplan.meansends.rolling import RollingPlanner

MICROSECONDS_PER_REPLAYED_ACTION = 300


def refute(context: Context) -> Engine:
    """The interval relaxation, which shows that a number never gets as far as it must."""
    context.scope.check_bounds()
    yield 0


def whole_goal(context: Context) -> Engine:
    """Means-ends CP-SAT, asked for all goals at once."""
    if (plan := (yield from context.once(_planner).whole_goal())) is not None:
        context.offer(plan, "cpsat")


def segments(context: Context) -> Engine:
    """Means-ends CP-SAT, a goal at a time."""
    if (plan := (yield from context.once(_planner).in_segments())) is not None:
        context.offer(plan, "cpsat")


def _planner(context: Context) -> "RollingPlanner":
    from satplan.meansends.rolling import RollingPlanner

    context.announce("means-ends patterns")
    return RollingPlanner(context.recommender)


def best_metric(context: Context) -> Engine:
    """Ever better plans for a metric of any kind, and its optimum if the states run out."""
    from satplan.statespace.label_correcting import label_correcting

    task = context.scope.task
    assert task.numbers
    for bound, plan, states, work in label_correcting(context.scope):
        if bound == inf:
            raise Unsolvable("no reachable state meets the goal")
        if plan is not None and context.request.engine != "cpsat":
            context.offer(plan, "search")
        if not isinstance(bound, float):
            context.bound("cost", Fraction(bound, task.numbers.metric_scale))
        if states > state_room(task):
            return
        yield work + MICROSECONDS_PER_REPLAYED_ACTION * len(plan or ())
