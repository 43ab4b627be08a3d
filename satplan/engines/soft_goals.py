"""The engines for a task with soft goals: the portfolio on tasks that have none."""

from collections.abc import Collection
from dataclasses import replace
from itertools import repeat
from typing import get_args

from satplan.engines.context import Context, Engine
from satplan.engines.hardening import GroundSoftGoals
from satplan.engines.inner import Proof, informed, inner_context, led_back
from satplan.engines.interleaving import START_PRICE, limited
from satplan.model.request import Request, lane_count
from satplan.plans.plan import Plan
from satplan.transforms.soft_goals import (
    settled_at_the_end,
    waived_at_any_time,
    without_preferences,
)
from satplan.transforms.transformation import Transformation

PRICE_PER_ENDING = 30
"""Microseconds of analysis that each soft goal adds, for each root of the task's size."""


def ignoring(context: Context) -> Engine:
    """The hard goals alone. That settles every question but the cost."""
    model, request = context.model, context.request
    plain = without_preferences(model)
    measure = None if context.measure == "cost" else request.optimize
    request = replace(request, optimize=measure, jobs=lane_count(request))
    proves = {
        claim for claim in get_args(Proof) if claim != "cost" or plain.model.metric == model.metric
    }
    context.bound_sum("cost", 0)
    yield from _solve(context, plain, request, proves)


def compiled(context: Context) -> Engine:
    """The least cost, in a task where giving up a soft goal is an action."""
    model, request = context.model, context.request
    if context.measure == "cost":
        if model.temporal or request.horizon is not None:
            restated = waived_at_any_time(model)
        else:
            ground = context.once(GroundSoftGoals)
            # In slices, or a short run would be spent on this price alone.
            price = PRICE_PER_ENDING * len(ground.literals) * ground.scope.task.size**0.5
            yield from limited(repeat(START_PRICE), price)
            restated = settled_at_the_end(model, list(ground.literals), ground.lost)
        # The waivers need a step even where the plan has none.
        horizon = None if request.horizon is None else max(request.horizon, 1)
        request = replace(request, horizon=horizon, jobs=lane_count(request))
        yield from _solve(context, restated, request, {"cost", "horizon"})


def _solve(
    context: Context, restated: Transformation, request: Request, proves: Collection[Proof]
) -> Engine:
    def report(plan: Plan) -> None:
        if own := led_back(context, restated, plan):
            context.report(own)

    inner = inner_context(context, restated.model, request, report, proves)
    yield from informed(inner, context)
