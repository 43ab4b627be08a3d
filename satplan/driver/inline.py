"""Solving in the current process, for errands that ask many questions of the planner."""

from dataclasses import replace
from math import inf
from typing import Literal, NamedTuple

from satplan.analysis.scope import Unsolvable
from satplan.driver.job import Job
from satplan.driver.ledger import Event, Found
from satplan.driver.portfolio import portfolio
from satplan.driver.result import Plan
from satplan.driver.scheduling import limited, until
from satplan.model.lifted import Model
from satplan.model.request import Request


class Outcome(NamedTuple):
    status: Literal["solved", "unsolvable", "no_plan_within_horizon", "not_found"]
    """`not_found` proves nothing: the allowance ran out, or the model is truncated."""
    plan: Plan | None = None
    """Replayed against the model. Its `instances` are the lifted steps."""
    optimal: bool = False
    """Whether the plan is proven least in the measure asked for, among those in the horizon."""
    reason: str | None = None
    """The proof, in a few words."""


def solve_inline(model: Model, request: Request, allowance: float = inf) -> Outcome:
    """Runs every engine on one core, for about `allowance` microseconds of counted work.

    Grounding and analysis are not counted, and the request's limits are left to the supervisor.
    """
    plans: list[Plan] = []

    def keep(event: Event) -> None:
        if isinstance(event, Found):
            plans.append(event.plan)

    job = Job(replace(request, jobs=1), keep)
    job.shortens = False
    ledger = job.ledger
    try:
        for _ in limited(until(lambda: ledger.answered, portfolio(job, model, 0)), allowance):
            pass
    except Unsolvable as proof:
        return Outcome("not_found") if model.truncated else Outcome("unsolvable", reason=str(proof))
    if plans:
        measure, bounds = request.optimize, (ledger.lower, ledger.lower_within)
        least = measure is not None and any(ledger.meets(known, measure) for known in bounds)
        return Outcome("solved", plans[-1], least and not model.truncated)
    if model.truncated:
        return Outcome("not_found")
    if ledger.verdict and ledger.verdict.status == "unsolvable":
        return Outcome("unsolvable", reason=ledger.verdict.reason)
    return Outcome("no_plan_within_horizon" if ledger.horizon_refuted else "not_found")
