"""An engine that makes the best plan better in what is being minimised. It proves nothing."""

from collections.abc import Sequence
from functools import partial

from satplan.engines.context import Context, Engine

WAIT = 2_000
"""Microseconds charged for each look at whether there is a plan yet."""


def improve(job: Context, lengths: Sequence[int] | None = None) -> Engine:
    """`lengths` are durations, for a makespan. Otherwise the request says what counts."""
    scope = job.scope
    while not job.ledger.best:
        yield WAIT
    if job.plan is None:
        return
    from satplan.meansends.lns import NeighbourhoodSearch

    if lengths is None:
        lengths = job.weights(scope).tolist()
    serial = job.request.optimize in ("actions", "cost")
    longest = max(lengths, default=0) or 1
    rebalancer = NeighbourhoodSearch(
        job.recommender, [each / longest for each in lengths], {}, serial
    )
    plan = [scope.numbers[step] for step in job.plan.instances]
    yield from rebalancer.improve(plan, partial(job.offer, scope, engine="sat"))
