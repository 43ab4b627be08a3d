"""Means-ends SAT and exhaustive search as engines of a job."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from satplan.analysis.scope import Unsolvable
from satplan.driver.deepening import Method, cheapen, deepen
from satplan.driver.job import Engine, Job
from satplan.driver.ledger import Verdict
from satplan.driver.scheduling import limited
from satplan.grounding.rows import distinct
from satplan.meansends.segments import string_segments
from satplan.model.request import Measure
from satplan.search.exhaustion import uniform_cost

SEED_WIDTHS = (1, 3)
SEED_ALLOWANCE = 200_000
"""Microseconds for each width: a plan among the recommended operators is found soon or never."""
MAX_STATE_BYTES = 2**30
BYTES_PER_STATE = 250


def means_ends(job: Job) -> Engine:
    job.announce("means-ends segments")
    plan = yield from string_segments(job.recommender, job.stats)
    job.offer(job.scope, plan, "sat")


def recommended_first(job: Job, method: Method) -> Engine:
    """Tries the recommended operators alone, before the whole task."""
    for width in SEED_WIDTHS:
        if not job.ledger.best:
            with suppress(Unsolvable):
                scope = job.scope.restricted(job.recommender.seeds(width)).pruned()
                yield from limited(deepen(job, scope, method), SEED_ALLOWANCE)


def exhaust(job: Job, method: Method) -> Engine:
    """Bounds the cost from below, and proves that there is no plan if the states run out."""
    scope, request = job.scope, job.request
    measure: Measure = "cost" if request.optimize == "cost" else "actions"
    room = MAX_STATE_BYTES // (BYTES_PER_STATE + scope.task.fact_count // 7)
    yield 0.1 * scope.task.size
    weights = job.weights(scope)
    search = uniform_cost(scope.simulator, weights)
    while True:
        try:
            cost, states, work = next(search)
        except StopIteration as end:
            plan = end.value
            break
        job.stats["states"] = states
        job.bound(measure, Fraction(cost, job.scale))
        if states > room and request.optimize != measure:
            return
        yield work
    if plan is None:
        job.conclude(Verdict("unsolvable", "no reachable state meets the goal"))
        return
    job.bound(measure, Fraction(sum(weights[plan].tolist()), job.scale))
    if request.engine == "auto" and not request.encoding:
        job.offer(scope, plan, "search")
    elif request.optimize == measure and not job.ledger.answered:
        # The plan has to come from the solver that was asked for, so it only seeds that.
        yield from cheapen(job, scope.restricted(distinct(np.array(plan, np.int64))), method)
