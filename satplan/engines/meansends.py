"""The engines that rest on the operators that means-ends analysis recommends."""

from contextlib import suppress
from functools import partial

from satplan.analysis.scope import Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.horizons import deepen
from satplan.engines.interleaving import limited
from satplan.engines.polishing import offer_first
from satplan.meansends.segments import plan_in_segments

SEED_WIDTHS = (1, 3)
SEED_MUTEX_WORK = 1e6
SEED_ALLOWANCE = 200_000
"""Microseconds for each width: a plan among the recommended operators is found soon or never."""
IMPROVEMENT_DELAY = 20_000
"""Microseconds in which a small task is proven, so that it needs no cheaper plans on the way."""


def segments(context: Context) -> Engine:
    """Means-ends SAT."""
    context.announce("means-ends segments")
    plan = yield from plan_in_segments(context.recommender, context.count)
    offer_first(context, plan, "sat")


def seeded(context: Context) -> Engine:
    """The solver that was asked for, on the recommended operators alone."""
    for width in SEED_WIDTHS:
        if not context.ledger.best:
            with suppress(Unsolvable):
                part = context.scope.restricted(context.recommender.seeds(width)).pruned()
                part = part.with_mutexes(SEED_MUTEX_WORK)
                yield from limited(deepen(context.within(part)), SEED_ALLOWANCE)


def lns(context: Context, lengths: list[int] | None = None) -> Engine:
    """Large neighbourhood search by SAT, from the best plan."""
    serial = context.measure in ("actions", "cost")
    yield IMPROVEMENT_DELAY * serial
    if not (plan := context.best_actions()):
        return
    from satplan.analysis.timing import Weighted
    from satplan.meansends.lns import NeighbourhoodSearch

    timing = Weighted(context.scope, lengths or context.weights.tolist(), serial)
    search = NeighbourhoodSearch(context.recommender, timing)
    yield from search.improve(plan, partial(context.offer, engine="sat"), context.best_actions)
