"""Means-ends SAT and the state-space searches as engines of a job."""

from collections.abc import Generator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from satplan.analysis.scope import Scope, Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.horizons import Method, cheapen, deepen
from satplan.engines.interleaving import delayed, interleaved, limited
from satplan.engines.ledger import Verdict
from satplan.grounding.rows import distinct
from satplan.meansends.segments import plan_in_segments
from satplan.model.request import Measure

if TYPE_CHECKING:
    from satplan.statespace.progression import SearchProgress

SEED_WIDTHS = (1, 3)
SEED_MUTEX_WORK = 1e6
SEED_ALLOWANCE = 200_000
"""Microseconds for each width: a plan among the recommended operators is found soon or never."""
LEAST_SHORTCUTS, MOST_SHORTCUTS, SHORTCUTS_PER_ACTION = 80_000, 400_000, 2_500
"""Microseconds spent on a first plan, which make it some 5% shorter."""
SHORT_PLAN = 6
GREEDY_HEAD_START, WIDTH_ALLOWANCE, WIDTH_SHARE = 150_000, 1_000_000, 0.3
MAX_STATE_BYTES = 2**30
BYTES_PER_STATE = 250
SMALL_SEARCH = 100_000
"""Microseconds of plain search, which settle a small task before Numba would have loaded."""

Search = Generator["SearchProgress", None, list[int] | None]


def means_ends(job: Context) -> Engine:
    job.announce("means-ends segments")
    plan = yield from plan_in_segments(job.recommender, job.count)
    _offer_first(job, plan, "sat")


def _offer_first(job: Context, plan: list[int], engine: str) -> None:
    """Under `auto` SAT looks for shortcuts first, unless a written table chose the plan."""
    request, scope = job.ledger.request, job.scope
    plain = request.engine == "auto" and not (request.bounds_steps or request.optimize)
    if plain and job.shortens and not job.recommender.written and _seems_long(scope, plan):
        from satplan.meansends.shortcuts import with_shortcuts

        job.draft(partial(job.checked, scope, plan, engine))
        allowance = min(max(SHORTCUTS_PER_ACTION * len(plan), LEAST_SHORTCUTS), MOST_SHORTCUTS)
        plan = with_shortcuts(job.recommender, plan, allowance)
    job.offer(scope, plan, engine)


def _seems_long(scope: Scope, plan: list[int]) -> bool:
    """Shortcuts are rare in a plan that is no longer than one which ignores deletes."""
    if len(plan) <= SHORT_PLAN:
        return False
    return len(plan) > len(scope.relaxation.relaxed_plan(scope.distances, scope.task.goal))


def recommended_first(job: Context, method: Method) -> Engine:
    """Tries the recommended operators alone, before the whole task."""
    for width in SEED_WIDTHS:
        if not job.ledger.best:
            with suppress(Unsolvable):
                scope = job.scope.restricted(job.recommender.seeds(width)).pruned()
                scope = scope.with_mutexes(SEED_MUTEX_WORK)
                yield from limited(deepen(job, scope, method), SEED_ALLOWANCE)


def greedy(job: Context) -> Engine:
    """The compiled searches for any plan. The one by width mostly succeeds soon or not at all."""
    from satplan.engines.compilation import compiling
    from satplan.statespace.bfws import bfws
    from satplan.statespace.gbfs import gbfs

    def offering(search: Generator[float, None, list[int] | None]) -> Engine:
        if (plan := (yield from search)) is not None:
            _offer_first(job, plan, "search")

    yield from compiling(optimal=False)
    job.announce("greedy search")
    complete = offering(watched(job, gbfs(job.scope), "actions", 1))
    novel = offering(bfws(job.scope))
    # The greedy search starts, as its plans are shorter.
    early = delayed(GREEDY_HEAD_START, limited(novel, WIDTH_ALLOWANCE))
    yield from interleaved(
        (complete, 1), (early, 1), (delayed(GREEDY_HEAD_START, novel), WIDTH_SHARE)
    )


def exhaust(job: Context, method: Method) -> Engine:
    """Bounds the cost from below, and proves that there is no plan if the states run out."""
    scope, request = job.scope, job.request
    measure: Measure = "cost" if request.optimize == "cost" else "actions"
    room = MAX_STATE_BYTES // (BYTES_PER_STATE + scope.task.fact_count // 7)
    search = _cheapest_plan(job)
    plan = yield from watched(
        job, search, measure, job.scale, inf if request.optimize == measure else room
    )
    if plan is None:
        return
    job.bound(measure, Fraction(sum(job.weights(scope)[plan].tolist()), job.scale))
    if request.engine in ("auto", "search") and not request.encoding:
        job.offer(scope, plan, "search")
    elif request.optimize == measure and not job.ledger.answered:
        # The plan has to come from the solver that was asked for, so it only seeds that.
        yield from cheapen(job, scope.restricted(distinct(np.array(plan, np.int64))), method)


def _cheapest_plan(job: Context) -> Search:
    """Uniform-cost search; for an optimum, A* takes over unless the task is small."""
    from satplan.statespace.progression import uniform_cost

    scope, weights = job.scope, job.weights(job.scope)
    plain = uniform_cost(scope.simulator, weights)
    if job.request.optimize not in ("actions", "cost") or weights.dtype == object:
        return (yield from plain)
    worked = 0.0
    while worked < SMALL_SEARCH:
        try:
            yield (frontier := next(plain))
        except StopIteration as end:
            plan: list[int] | None = end.value
            return plan
        worked += frontier.work
    from satplan.engines.compilation import compiling
    from satplan.statespace.astar import astar

    yield from (frontier._replace(work=work) for work in compiling(optimal=True))
    job.announce("A* search")
    return (yield from astar(scope, weights))


def watched(
    job: Context, search: Search, measure: Measure, scale: int | Fraction, room: float = inf
) -> Generator[float, None, list[int] | None]:
    """Runs a complete search of the whole task, and reports the bounds and the proof it gives.

    It gives up once the search holds more states than there is room for.
    """
    counted = 0
    while counted <= room:
        try:
            cost, states, work = next(search)
        except StopIteration as end:
            plan: list[int] | None = end.value
            if plan is None:
                job.announce("no state is left to search")
                job.conclude(Verdict("unsolvable", "no reachable state meets the goal"))
            return plan
        job.count("states", max(states - counted, 0))
        counted = states
        job.bound(measure, Fraction(cost, scale))
        yield work
    return None
