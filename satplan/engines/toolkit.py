"""The methods of the search toolkit as engines."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, cast

import numpy as np

from satplan.analysis.scope import Scope
from satplan.engines.context import Context, Engine
from satplan.engines.search import watched
from satplan.grounding.rows import Ints
from satplan.grounding.simulator import Masks, satisfies
from satplan.model.bits import members
from satplan.model.request import Measure
from satplan.search.methods import ORDERS, Direction, Method, Search
from satplan.search.problem import Problem, Subgoals
from satplan.statespace.invariants import StateInvariants
from satplan.statespace.progression import Progression, in_slices
from satplan.statespace.regression import MICROSECONDS_PER_REGRESSION, Regression, meetings

DIRECTED: dict[str, tuple[Method, Direction]] = {
    "backward": ("astar", "backward"),
    "bidirectional": ("uniform-cost", "bidirectional"),
}
"""Any other `SearchName` is a method that runs forward, perhaps as a tree search."""


def search(context: Context) -> Engine:
    """Runs the method asked for. All are complete; depth-first and greedy prove no bound."""
    scope, name = context.scope, str(context.request.search)
    method, direction = DIRECTED.get(name, (cast(Method, name.removesuffix("-tree")), "forward"))
    context.announce(f"{name} search")
    priced = ORDERS[method].priced and context.request.optimize in (None, "cost")
    measure: Measure = "cost" if priced else "actions"
    weights = scope.task.costs if priced else np.ones(scope.task.action_count, np.int64)
    scale = scope.grounding.cost_scale if priced else 1
    search, work = _prepared(scope, weights, method, direction, name.endswith("-tree"))
    plan = yield from watched(context, in_slices(search, work), measure, scale)
    context.stats |= {"states": search.stats.stored, "expanded": search.stats.expanded}
    if plan is None:
        return
    if method not in ("depth-first", "greedy"):
        context.bound_sum(measure, Fraction(sum(weights[plan].tolist()), scale))
    context.offer(plan, "search")


def _prepared(
    scope: Scope, weights: Ints, method: Method, direction: Direction, tree: bool
) -> tuple[Search, Callable[[], float]]:
    """The search, and a clock of the microseconds that it has worked."""
    forward = Progression(scope.simulator, weights)
    problem: Problem[Any] = forward.problem()
    estimates = forward.estimates
    if direction == "forward":
        if ORDERS[method].informed:
            estimate = estimates.least_cost if method == "astar" else estimates.relaxed_plan_length
            problem = replace(problem, estimate=partial(estimate, scope.relaxation))
        return Search(problem, method, tree=tree), lambda: forward.work
    backward = Regression(
        scope.simulator, StateInvariants(scope.task.state_size, [], scope.mutexes)
    )
    layers = scope.distances.literal_layers[::2].tolist()

    def least_cost(subgoal: Masks) -> float:
        return estimates.cost_of_layers(max((layers[f] for f in members(subgoal.true)), default=0))

    problem = replace(
        problem,
        goals=backward.goals,
        predecessors=backward.predecessors,
        estimate_from_start=least_cost,
    )
    subgoals = Subgoals(satisfies, partial(meetings, scope.task.fact_count))
    search = Search(problem, method, direction=direction, subgoals=subgoals)
    return search, lambda: forward.work + backward.tried * MICROSECONDS_PER_REGRESSION
