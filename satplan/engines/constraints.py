"""The engines for a task with trajectory constraints: the portfolio on one with monitors."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import get_args

from satplan.analysis.scope import Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.inner import Proof, informed, inner_context, led_back
from satplan.model.constraints import Modality
from satplan.model.lifted import Model
from satplan.model.request import Request, lane_count
from satplan.plans.plan import Plan
from satplan.plans.replay import InvalidPlan
from satplan.semantics.snap import GAP_TIME
from satplan.semantics.trajectory import at_the_start
from satplan.transforms.constraints import with_monitors
from satplan.transforms.exact_constraints import all_exact, with_exact_constraints
from satplan.transforms.soft_goals import without_preferences

NO_PLAN = "no plan reaches the goal and keeps the constraints"
PROOF_GAP = GAP_TIME / 100
"""A proof allows for any gap, so the usual room after a deadline would let late plans through."""
RELAXATION_DELAY = 2_000
"""Microseconds in which the task itself may be settled."""


def monitored(context: Context) -> Engine:
    """Plans, and whatever proofs the monitors keep true."""
    model = context.model
    if context.request.search and model.preferences:
        raise model.refusal("soft goals", f"--search {context.request.search}", "leave it out")
    _check_start(model)
    request = replace(context.request, jobs=lane_count(context.request))
    yield from _solve(context, _in_question(context), request, GAP_TIME)


def relaxed(context: Context) -> Engine:
    """The proofs that monitors would spoil, from a task without those constraints."""
    model = _in_question(context)
    weaker = with_exact_constraints(model, _time_counts(context))
    if weaker is not model or (model.temporal and _has(model, "within")):
        yield RELAXATION_DELAY
        yield from _solve(context, weaker, replace(context.request, jobs=1), PROOF_GAP)


def unobserved(context: Context) -> Engine:
    """Plans in which a condition holds too briefly for an action to observe it."""
    model = _in_question(context)
    if model.temporal and _has(model, "sometime", "sometime-before"):
        yield RELAXATION_DELAY
        yield from _solve(context, model, replace(context.request, jobs=1), None)


def _has(model: Model, *modalities: Modality) -> bool:
    return any(part.modality in modalities for part in model.all_constraints)


def _in_question(context: Context) -> Model:
    """Preferences bear only on the cost."""
    model = context.model
    return (
        model
        if context.measure == "cost" or not model.preferences
        else without_preferences(model).model
    )


def _time_counts(context: Context) -> bool:
    """Whether the answer depends on the steps or the times of a plan."""
    in_cost = context.measure == "cost" and context.model.cost_counts_time
    return context.bounds_steps or context.measure == "makespan" or in_cost


def _solve(context: Context, model: Model, request: Request, gap: Fraction | None) -> Engine:
    restated, written, is_main = with_monitors(model, gap), context.model, gap == GAP_TIME
    proves: set[Proof] = {"unsolvable"} if restated.complete else set()
    if all_exact(model, timing=True):
        proves = set(get_args(Proof))
    elif restated.complete and not written.temporal:
        proves |= {"actions", "cost"}
    elif restated.complete and not _time_counts(context):
        proves |= {"cost"}
    if written.metric is not None and written.preferences and model is not written:
        # Such a metric may gain by a violation.
        proves.discard("cost")

    def report(plan: Plan) -> None:
        # Only a relaxation's plan may fail.
        with suppress(*[InvalidPlan] * (gap == PROOF_GAP)):
            if own := led_back(context, restated, plan):
                context.report(own)

    reason = NO_PLAN if written.constraints else None
    inner = inner_context(context, restated.model, request, report, proves, reason)
    inner.polishes = context.polishes and is_main
    inner.lane = context.lane if is_main else 0
    yield from informed(inner, context)


def _check_start(model: Model) -> None:
    """Raises `Unsolvable` if the initial state breaks a hard constraint for good."""
    for breach in at_the_start(model).breaches():
        if breach.is_for_good:
            raise Unsolvable(f"the initial state breaks the constraint {breach.course.show(model)}")
