"""The engines that only tasks with numbers need."""

from contextlib import suppress
from fractions import Fraction
from math import inf
from random import Random
from typing import TYPE_CHECKING

import numpy as np

from satplan.analysis.scope import Scope, Unsolvable
from satplan.encodings.transition import read_literals
from satplan.engines import horizons
from satplan.engines.context import Context, Engine
from satplan.engines.interleaving import START_PRICE
from satplan.engines.polishing import offer_first
from satplan.engines.search import state_room, watched
from satplan.meansends.recommender import Recommender
from satplan.meansends.segments import plan_in_segments
from satplan.statespace.progression import uniform_cost

if TYPE_CHECKING:
    from satplan.meansends.rolling import RollingPlanner

MICROSECONDS_PER_REPLAYED_ACTION = 300
MUTEX_WORK = 1e6
LNS_PATIENCE = 200
"""Steps in a row without a better plan, after which the engines that prove get its share."""


def refute(context: Context) -> Engine:
    """The interval relaxation, which shows that a number never gets as far as it must."""
    context.scope.check_bounds()
    yield 0


def refute_facts(context: Context) -> Engine:
    """Exhausts the task without its numbers, whose states are finite."""
    yield START_PRICE + 0.1 * context.scope.task.size
    if scope := context.once(_without_numbers):
        search = uniform_cost(scope.simulator, np.ones(scope.task.action_count, np.int64))
        yield from watched(context, search, "actions", 1, state_room(scope.task))


def ignore_numbers(context: Context) -> Engine:
    """Means-ends SAT on the task without its numbers. Where they are ample, its plan holds."""
    if scope := context.once(_without_numbers):
        plan = yield from plan_in_segments(Recommender(scope), context.count)
        origins, whole = scope.task.action_origins[plan], context.scope
        if whole.simulator.is_plan(
            plan := whole.task.action_origins.searchsorted(origins).tolist()
        ):
            context.offer(plan, "sat")


def _without_numbers(context: Context) -> Scope | None:
    """A relaxation; or None if a comparison may be wanted false, since then it would be none."""
    task = context.scope.task
    facts = np.ones(task.fact_count, bool)
    facts[task.state_size : task.given_size] = False
    if read_literals(task)[1::2][~facts].any():
        return None
    plain = task.projected(np.arange(task.action_count), facts, task.goal, task.init)
    return Scope(context.scope.grounding, plain).pruned().with_mutexes(MUTEX_WORK)


def whole_goal(context: Context) -> Engine:
    """Means-ends CP-SAT, asked for all goals at once."""
    if (plan := (yield from context.once(_planner).whole_goal())) is not None:
        offer_first(context, plan, "cpsat")


def seeded(context: Context) -> Engine:
    """Means-ends CP-SAT on the operators that a written table puts first."""
    from satplan.meansends.rolling import RollingPlanner

    with suppress(Unsolvable):
        part = context.scope.restricted(context.recommender.seeds()).pruned()
        view = context.within(part)
        if part.task.numbers is None:
            yield from horizons.deepen(view)
        elif (plan := (yield from RollingPlanner(Recommender(part)).whole_goal())) is not None:
            view.offer(plan, "cpsat")


def segments(context: Context) -> Engine:
    """Means-ends CP-SAT, a goal at a time."""
    if (plan := (yield from context.once(_planner).in_segments())) is not None:
        offer_first(context, plan, "cpsat")


def lns(context: Context) -> Engine:
    """Large neighbourhood search over patterns, from the best plan that this worker has."""
    from satplan.meansends.rolling import RollingPlanner

    if context.model.metric is not None and context.measure == "cost":
        context = context.with_metric()
    planner, random = RollingPlanner(Recommender(context.scope)), Random(0)
    weights, numbers = context.weights.tolist(), context.scope.numbers
    failures = 0
    while (best := context.plan) and failures < LNS_PATIENCE:
        plan = [numbers[step] for step in best.instances]
        found = yield from planner.neighbour(plan, weights, random)
        if found is not None and found != plan:
            context.offer(found, "cpsat")
            yield MICROSECONDS_PER_REPLAYED_ACTION * len(found)
        failures = failures + 1 if context.plan is best else 0


def _planner(context: Context) -> "RollingPlanner":
    from satplan.meansends.rolling import RollingPlanner

    context.announce("means-ends patterns")
    return RollingPlanner(context.recommender)


def cheapen(context: Context) -> Engine:
    """The best metric at ever longer horizons."""
    return horizons.cheapen(context.with_metric())


def best_metric(context: Context) -> Engine:
    """Ever better plans for a metric of any kind, and its optimum if the states run out."""
    from satplan.statespace.label_correcting import label_correcting

    context = context.with_metric()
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
