"""Solving in the current process, for features that ask many questions of the planner."""

from collections import deque
from dataclasses import replace
from inspect import GEN_CLOSED, getgeneratorstate, isgenerator
from math import inf
from typing import Literal, NamedTuple

from satplan.engines.context import Context
from satplan.engines.interleaving import limited
from satplan.engines.ledger import Contradiction
from satplan.engines.portfolio import run
from satplan.engines.search import SEARCH_DELAY
from satplan.model.lifted import Model
from satplan.model.request import Request
from satplan.plans.plan import Plan

LEAST_TIMED_ALLOWANCE = 3.5 * SEARCH_DELAY
"""Each of three restatements is charged that delay in advance, though no time passes."""


class InlineResult(NamedTuple):
    status: Literal["solved", "unsolvable", "no_plan_within_horizon", "not_found"]
    """`not_found` proves nothing: the work or the choices ran out, or the model is truncated."""
    plan: Plan | None = None
    """Replayed against the model. Its `instances` are the lifted steps."""
    optimal: bool = False
    """Whether the plan is proven least in the measure asked for, among those in the horizon."""
    reason: str | None = None
    """The proof, in a few words. With `not_found`: why more time would not have helped."""


def solve_inline(model: Model, request: Request, allowance: float = inf) -> InlineResult:
    """Runs every engine on one core, for about `allowance` microseconds of counted work.

    Grounding and analysis are not counted, and the request's limits are left to the supervisor.
    Raises `Contradiction`, which ends the run with `internal_error`.
    """
    context = Context(model, replace(request, jobs=1))
    ledger, engines = context.ledger, run(context)
    allowance = max(allowance, LEAST_TIMED_ALLOWANCE) if model.temporal else allowance
    deque(limited(engines, allowance), maxlen=0)
    if ledger.verdict and ledger.verdict.status == "internal_error":
        raise Contradiction(str(ledger.verdict.reason), context.plan)
    if context.plan:
        return InlineResult("solved", context.plan, ledger.optimal and not model.truncated)
    if model.truncated:
        return InlineResult("not_found")
    if ledger.verdict and ledger.verdict.status == "unsolvable":
        return InlineResult("unsolvable", reason=ledger.verdict.reason)
    if ledger.horizon_refuted:
        return InlineResult("no_plan_within_horizon")
    ended = isgenerator(engines) and getgeneratorstate(engines) == GEN_CLOSED
    return InlineResult("not_found", reason="every engine ran out of choices" if ended else None)
