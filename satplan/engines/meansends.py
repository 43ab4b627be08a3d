"""The engines that rest on the operators that means-ends analysis recommends."""

from contextlib import suppress
from functools import partial
from itertools import groupby

from satplan.analysis.scope import Scope, Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.horizons import deepen
from satplan.engines.interleaving import limited
from satplan.engines.table import supports
from satplan.meansends.segments import plan_in_segments

SEED_WIDTHS = (1, 3)
SEED_MUTEX_WORK = 1e6
SEED_ALLOWANCE = 200_000
"""Microseconds for each width: a plan among the recommended operators is found soon or never."""
LEAST_SHORTCUTS, MOST_SHORTCUTS, SHORTCUTS_PER_ACTION = 80_000, 400_000, 2_500
"""Microseconds spent on a first plan, which make it some 5% shorter."""
SHORT_PLAN, LONG_RUN = 6, 3
LONGEST_POLISHED = 5_000
"""A draft is replayed too, which for a longer plan takes more than the polishing."""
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
    """Large neighbourhood search from the best plan, if that was found by this worker."""
    serial = context.measure in ("actions", "cost")
    yield IMPROVEMENT_DELAY * serial
    if context.plan is None:
        return
    from satplan.analysis.timing import Weighted
    from satplan.meansends.lns import NeighbourhoodSearch

    timing = Weighted(context.scope, lengths or context.weights.tolist(), serial)
    search = NeighbourhoodSearch(context.recommender, timing)
    plan = [context.scope.numbers[step] for step in context.plan.instances]
    yield from search.improve(plan, partial(context.offer, engine="sat"))


def offer_first(context: Context, plan: list[int], engine: str) -> None:
    """Offers a first plan. Under `auto` it is briefly shortened, unless a table chose it."""
    plain = context.request.engine == "auto" and not (context.bounds_steps or context.measure)
    if plain and context.polishes and not context.model.rows:
        if supports("shortcuts", context) and _seems_long(context.scope, plan):
            from satplan.meansends.lns import with_shortcuts

            context.draft(context.checked(plan, engine))
            allowance = min(max(SHORTCUTS_PER_ACTION * len(plan), LEAST_SHORTCUTS), MOST_SHORTCUTS)
            plan = with_shortcuts(context.recommender, plan, allowance)
        elif supports("patterns", context) and _may_speed_up(context.scope, plan):
            from satplan.meansends.rolling import RollingPlanner

            context.draft(context.checked(plan, engine))
            plan = RollingPlanner(context.recommender).shortened(plan, MOST_SHORTCUTS)
    context.offer(plan, engine)


def _may_speed_up(scope: Scope, plan: list[int]) -> bool:
    """Whether it is mostly long runs, in a task where some increases depend on the state."""
    updates = scope.task.numbers.updates if scope.task.numbers else ()
    if not any(each.additive and each.value.terms for own in updates for each in own):
        return False
    return LONG_RUN * sum(1 for _ in groupby(plan)) < len(plan) < LONGEST_POLISHED


def _seems_long(scope: Scope, plan: list[int]) -> bool:
    """Shortcuts are rare in a plan that is no longer than one which ignores deletes."""
    if len(plan) <= SHORT_PLAN:
        return False
    return len(plan) > len(scope.relaxation.relaxed_plan(scope.distances, scope.task.goal))
