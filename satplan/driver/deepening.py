"""Engines that move the horizon of one model: up from the lower bound, or down from a plan."""

from collections.abc import Callable, Generator
from fractions import Fraction
from typing import NamedTuple

from satplan.analysis.scope import Scope
from satplan.driver.job import Engine, Job
from satplan.solvers.horizons import Attempt, Horizons

COST_HORIZON_GROWTH = 1.5


class Method(NamedTuple):
    engine: str
    model: Callable[[Scope], Horizons]
    refutes_steps: bool
    """Whether every plan of `h` parallel steps fits horizon `h`."""


def deepen(job: Job, scope: Scope, method: Method) -> Engine:
    """Raises the horizon a step at a time until a plan fits.

    A part of the task may have no plan, so it gets two steps for each action at the most.
    """
    ledger, limit = job.ledger, job.request.horizon
    if scope is not job.scope and limit is None:
        limit = 2 * scope.task.action_count
    model = method.model(scope)
    horizon = scope.least_steps

    def undecided() -> bool:
        return ledger.least_steps <= horizon < (ledger.best.steps if ledger.best else horizon + 1)

    while True:
        horizon = max(horizon, ledger.least_steps)
        if (limit is not None and horizon > limit) or not undecided():
            return
        job.announce(f"horizon {horizon}")
        decided, plan = yield from pursue(job, model, model.plan_within(horizon), undecided)
        if plan is not None:
            job.offer(scope, plan, method.engine)
            return
        if decided:
            horizon += 1
            if scope is job.scope:
                job.bound("steps" if method.refutes_steps else "actions", horizon)


def descend(job: Job, scope: Scope, method: Method) -> Engine:
    """Asks for plans of fewer steps than the best, or than the horizon allows."""
    ledger, limit = job.ledger, job.request.horizon
    model = method.model(scope)
    horizon = 0

    def undecided() -> bool:
        return ledger.least_steps <= horizon < (ledger.best.steps if ledger.best else horizon + 1)

    while True:
        least = ledger.least_steps
        most = ledger.best.steps - 1 if ledger.best else 3 * least + 2 if limit is None else limit
        if most < least:
            return
        horizon = min((least + most + 1) // 2, least + least // 2 + 1)
        decided, plan = yield from pursue(job, model, model.plan_within(horizon), undecided)
        if plan is not None:
            job.offer(scope, plan, method.engine)
            if job.request.optimize != "steps":
                return
        elif decided:
            job.bound("steps", horizon + 1)


def cheapen(job: Job, scope: Scope, method: Method) -> Engine:
    """Finds the cheapest plan at ever longer horizons.

    A plan that does not fit horizon `h` has more than `h` actions, which bounds its cost.
    """
    ledger, limit, measure = job.ledger, job.request.horizon, job.request.optimize
    assert measure in ("actions", "cost")
    weights = job.weights(scope)
    least_price = Fraction(int(weights.min()) if len(weights) else 0, job.scale)
    horizon = max(scope.least_steps, ledger.best.steps if ledger.best else 0)
    while True:
        horizon = horizon if limit is None else min(horizon, limit)
        job.announce(f"cheapest plan within horizon {horizon}")
        model = method.model(scope)
        _, plan = yield from pursue(job, model, model.cheapest_within(horizon, weights))
        least = least_price * (horizon + 1)
        if plan is not None:
            value = getattr(job.offer(scope, plan, method.engine), measure)
            least = min(least, value)
        if scope is job.scope:
            job.bound(measure, least)
            if plan is None and method.refutes_steps:
                job.bound("steps", horizon + 1)
            elif plan is not None and horizon == limit:
                job.bound(measure, value, within_horizon=True)
        if horizon == limit:
            return
        longer = int(horizon * COST_HORIZON_GROWTH) + 1
        if ledger.best and least_price:
            enough = -(-getattr(ledger.best, measure) // least_price) - 1
            longer = min(longer, enough)
        horizon = max(longer, horizon + 1)


def pursue(
    job: Job, model: Horizons, attempt: Attempt, wanted: Callable[[], bool] = lambda: True
) -> Generator[float, None, tuple[bool, list[int] | None]]:
    """Runs the attempt while its answer is wanted. Returns whether it ended, and its plan."""
    job.count("horizons")
    while wanted():
        conflicts = model.conflicts
        try:
            work = next(attempt)
        except StopIteration as end:
            return True, end.value
        finally:
            job.count("conflicts", model.conflicts - conflicts)
        yield work
    return False, None
