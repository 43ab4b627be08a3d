"""Means-ends SAT and the state-space searches as engines of a job."""

from collections.abc import Generator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from satplan.analysis.scope import Unsolvable
from satplan.driver.deepening import Method, cheapen, deepen
from satplan.driver.job import Engine, Job
from satplan.driver.ledger import Verdict
from satplan.driver.scheduling import limited, until
from satplan.grounding.rows import distinct
from satplan.meansends.segments import string_segments
from satplan.model.request import Measure

if TYPE_CHECKING:
    from satplan.search.exhaustion import Frontier

SEED_WIDTHS = (1, 3)
SEED_MUTEX_WORK = 1e6
SEED_ALLOWANCE = 200_000
"""Microseconds for each width: a plan among the recommended operators is found soon or never."""
SHORTCUT_ALLOWANCE = 300_000
"""Microseconds spent on a first plan, which make it some 5% shorter."""
SHORT_PLAN = 6
MAX_STATE_BYTES = 2**30
BYTES_PER_STATE = 250
SMALL_SEARCH = 100_000
"""Microseconds of plain search, which settle a small task before Numba would have loaded."""

Search = Generator["Frontier", None, list[int] | None]


def means_ends(job: Job) -> Engine:
    job.announce("means-ends segments")
    plan = yield from string_segments(job.recommender, job.count)
    _offer_first(job, plan, "sat")


def _offer_first(job: Job, plan: list[int], engine: str) -> None:
    """Under `auto` SAT looks for shortcuts first, unless a written table chose the plan."""
    request, scope = job.ledger.request, job.scope
    plain = request.engine == "auto" and not (request.bounds_steps or request.optimize)
    if plain and job.shortens and len(plan) > SHORT_PLAN and not job.recommender.written:
        from satplan.meansends.shortcuts import with_shortcuts

        job.draft(partial(job.checked, scope, plan, engine))
        plan = with_shortcuts(job.recommender, plan, SHORTCUT_ALLOWANCE)
    job.offer(scope, plan, engine)


def recommended_first(job: Job, method: Method) -> Engine:
    """Tries the recommended operators alone, before the whole task."""
    for width in SEED_WIDTHS:
        if not job.ledger.best:
            with suppress(Unsolvable):
                scope = job.scope.restricted(job.recommender.seeds(width)).pruned()
                scope = scope.with_mutexes(SEED_MUTEX_WORK)
                yield from limited(deepen(job, scope, method), SEED_ALLOWANCE)


def greedy(job: Job) -> Engine:
    """The compiled search for any plan."""
    from satplan.compiled.greedy import greedy_search
    from satplan.driver.compilation import compiling

    yield from compiling(optimal=False)
    job.announce("greedy search")
    plan = yield from watched(job, greedy_search(job.scope), "actions", 1)
    if plan is not None:
        _offer_first(job, plan, "search")


def exhaust(job: Job, method: Method) -> Engine:
    """Bounds the cost from below, and proves that there is no plan if the states run out."""
    from satplan.search.exhaustion import uniform_cost

    scope, request = job.scope, job.request
    measure: Measure = "cost" if request.optimize == "cost" else "actions"
    weights = job.weights(scope)

    def settle(search: Search) -> Engine:
        if (plan := (yield from watched(job, search, measure, job.scale))) is None:
            return
        job.bound(measure, Fraction(sum(weights[plan].tolist()), job.scale))
        settled.append(plan)

    settled: list[list[int]] = []
    plain = settle(uniform_cost(scope.simulator, weights))
    if request.optimize != measure:
        room = MAX_STATE_BYTES // (BYTES_PER_STATE + scope.task.fact_count // 7)
        yield from until(lambda: job.stats.get("states", 0) > room, plain)
    elif weights.dtype == object:
        yield from plain
    else:
        yield from limited(plain, SMALL_SEARCH)
        if not settled:
            from satplan.compiled.astar import astar_search
            from satplan.driver.compilation import compiling

            yield from compiling(optimal=True)
            job.announce("A* search")
            yield from settle(astar_search(scope, weights))
    for plan in settled:
        if request.engine in ("auto", "search") and not request.encoding:
            job.offer(scope, plan, "search")
        elif request.optimize == measure and not job.ledger.answered:
            # The plan has to come from the solver that was asked for, so it only seeds that.
            yield from cheapen(job, scope.restricted(distinct(np.array(plan, np.int64))), method)


def watched(
    job: Job, search: Search, measure: Measure, scale: int
) -> Generator[float, None, list[int] | None]:
    """Runs a complete search of the whole task, and reports the bounds and the proof it gives."""
    counted = 0
    while True:
        try:
            cost, states, work = next(search)
        except StopIteration as end:
            plan: list[int] | None = end.value
            if plan is None:
                job.announce("no state is left to search")
                job.conclude(Verdict("unsolvable", "no reachable state meets the goal"))
            return plan
        job.count("states", states - counted)
        counted = states
        job.bound(measure, Fraction(cost, scale))
        yield work
