"""Engines that move the horizon: up from the lower bound, down from a plan, or for cost."""

import sys
from collections.abc import Callable, Generator
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from satplan.analysis.scope import Scope
from satplan.encodings.catalogue import STEP_ENCODINGS
from satplan.encodings.forall import forall_step
from satplan.encodings.unrolling import Unrolling
from satplan.engines.context import Context, Engine
from satplan.grounding.rows import NONE
from satplan.model.request import EncodingName
from satplan.solvers.horizons import Attempt, Horizons, SatHorizons, TailoredHorizons

COST_HORIZON_GROWTH = 1.5

Pursuit = Generator[float, None, tuple[bool, list[int] | None]]
"""Ends with whether the question was decided, and the plan if there is one."""


class Method(NamedTuple):
    engine: str
    model: Callable[[Scope], Horizons]
    refutes_steps: bool
    """Whether every plan of `h` parallel steps fits horizon `h`."""


def deepen(job: Context, scope: Scope, method: Method, parity: int | None = None) -> Engine:
    """Raises the horizon a step at a time until a plan fits.

    With a `parity` it leaves every other horizon to another core, as long as two are open. A part
    of the task may have no plan, so it gets two steps for each action at the most.
    """
    whole, model, least = scope is job.scope, method.model(scope), scope.least_steps
    while (least := max(least, job.ledger.least_steps)) <= (most := _most_steps(job)):
        if not whole and least > 2 * scope.task.action_count:
            return
        horizon = least if parity in (None, least % 2) else min(least + 1, most)
        job.announce(f"horizon {horizon}")
        decided, plan = yield from _settle(job, scope, method, model, horizon)
        if plan is not None and horizon == least:
            return
        if decided and plan is None:
            least = horizon + 1


def descend(job: Context, scope: Scope, method: Method) -> Engine:
    """Aims above the lower bound, where plans come more easily, to bring the upper one down."""
    model = method.model(scope)
    while (least := job.ledger.least_steps) + 1 < (most := _most_steps(job)):
        horizon = min((least + most + 1) // 2, least + least // 2 + 2)
        yield from _settle(job, scope, method, model, horizon)


def _most_steps(job: Context) -> int:
    """The longest horizon that could improve on the best plan."""
    if job.ledger.best:
        return job.ledger.best.steps - 1
    return sys.maxsize if job.request.horizon is None else job.request.horizon


def _settle(job: Context, scope: Scope, method: Method, model: Horizons, horizon: int) -> Pursuit:
    """Reports a plan or a bound for the horizon, unless another engine settles it first."""

    def undecided() -> bool:
        return job.ledger.least_steps <= horizon <= _most_steps(job)

    decided, plan = yield from pursue(job, model, model.plan_within(horizon), undecided)
    if plan is not None:
        job.offer(scope, plan, method.engine)
    elif decided and scope is job.scope:
        job.bound("steps" if method.refutes_steps else "actions", horizon + 1)
    return decided, plan


def cheapen(job: Context, scope: Scope, method: Method) -> Engine:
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
    job: Context, model: Horizons, attempt: Attempt, wanted: Callable[[], bool] = lambda: True
) -> Pursuit:
    """Runs the attempt while its answer is wanted."""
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


def sat_method(job: Context, encoding: EncodingName) -> Method:
    step = cache(STEP_ENCODINGS[encoding])

    def model(scope: Scope) -> Horizons:
        if encoding == "exists":
            return TailoredHorizons(scope, step(scope), None)
        # A part of the task need not be symmetric.
        swaps = scope.swaps if scope is job.scope else None
        return SatHorizons(Unrolling(scope, step(scope), swaps))

    # ∃-step follows a derived fact into branches that static facts decide, which a step does not.
    wider = encoding == "exists" and not job.scope.grounding.model.axioms
    return Method("sat", model, refutes_steps=encoding == "forall" or wider)


def tailored_method() -> Method:
    def model(scope: Scope) -> Horizons:
        return TailoredHorizons(scope, forall_step(scope), scope.swaps)

    return Method("sat", model, refutes_steps=True)


def cpsat_method(job: Context) -> Method:
    def model(scope: Scope) -> Horizons:
        from satplan.encodings.cpsat import HorizonModel
        from satplan.solvers.cpsat_horizons import CpSatHorizons

        trial = scope is not job.scope
        seeds = job.recommender.seeds() if job.request.seed and not trial else NONE
        return CpSatHorizons(HorizonModel(scope), seeds, job.request.jobs, trial)

    return Method("cpsat", model, refutes_steps=True)


GROWTH = 1.4
DECAY = 0.75
"""Each horizon gets this share of the work of the next shorter one."""
MAX_ALIVE = 6
MAX_LITERALS = 15_000_000
"""Over all live formulas: about 2.5 GB in the solver. The shortest horizon always runs."""


def race_horizons(job: Context, scope: Scope, method: Method) -> Engine:
    """Any plan: several horizons at once, so that none waits for a hard one.

    The horizon just below the shortest plan is the hardest to refute, and a somewhat longer one is
    often easy to satisfy (Rintanen's algorithms B and C).
    """

    def attempt(horizon: int) -> Engine:
        job.announce(f"horizon {horizon}")
        model = method.model(scope)
        _, plan = yield from pursue(job, model, model.plan_within(horizon))
        if plan is not None:
            job.offer(scope, plan, method.engine)
            solved.append(horizon)

    solved: list[int] = []
    size = scope.task.size + 4 * scope.task.state_size
    alive: dict[int, Engine] = {}
    work: dict[int, float] = {}
    upcoming = max(scope.least_steps, 1)
    while not solved:
        debts = {h: work[h] / DECAY**place for place, h in enumerate(alive)}
        room = len(alive) < MAX_ALIVE and (sum(alive) + upcoming) * size < MAX_LITERALS
        # A new horizon starts once its share would pay for loading it.
        if not alive or (room and min(debts.values()) > upcoming * size / DECAY ** len(alive)):
            alive[upcoming], work[upcoming] = attempt(upcoming), 0.0
            upcoming = int(upcoming * GROWTH) + 1
            continue
        horizon = min(debts, key=debts.__getitem__)
        if (spent := next(alive[horizon], None)) is None:
            alive = {longer: engine for longer, engine in alive.items() if longer > horizon}
        else:
            work[horizon] += spent
            yield spent
