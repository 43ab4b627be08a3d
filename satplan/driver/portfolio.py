"""Chooses the engines for a request, and how they share the cores."""

from itertools import chain

from satplan.driver.deepening import cheapen, deepen, descend
from satplan.driver.engines import exhaust, means_ends, recommended_first
from satplan.driver.horizon_race import race_horizons
from satplan.driver.job import Engine, Job
from satplan.driver.ledger import Recruit
from satplan.driver.methods import cpsat_method, sat_method
from satplan.driver.orders import lane_count
from satplan.driver.scheduling import interleaved, limited, until

TABLE_HEAD_START = 2_000_000
"""Microseconds in which a written table's choices run alone, so that its order decides."""
SMALL_STATE = 128
"""With up to this many facts, exhaustion has a real chance."""

Share = tuple[Engine, float]


def portfolio(job: Job, lane: int) -> Engine:
    request, ledger = job.request, job.ledger
    if request.engine == "cpsat":
        method = cpsat_method(job)
    else:
        method = sat_method(job, request.encoding or "forall")
    chains = request.seed and request.engine != "cpsat" and not request.encoding
    segments = until(lambda: ledger.best, means_ends(job) if chains else iter(()))
    written = bool(job.scope.grounding.model.rows)
    if lane == 0 and request.seed and (written or not chains):
        yield from limited(segments, TABLE_HEAD_START)
        yield from recommended_first(job, method)
        job.send(Recruit())

    upward = deepen(job, job.scope, method)
    first: list[Share]
    second: list[Share]
    if request.engine == "cpsat":
        first, second = [(upward, 1)], []
    elif request.bounds_steps:
        downward = descend(job, job.scope, method)
        first, second = [(upward, 1)], [(segments, 0.1), (downward, 0.3)]
    else:
        whole = race_horizons(job, job.scope, sat_method(job, request.encoding or "exists"))
        first, second = [(segments, 1)], [(until(lambda: ledger.best, whole), 0.5)]
    proof = exhaust(job, method)
    if request.optimize in ("actions", "cost"):
        finding = until(lambda: ledger.best, interleaved(*first, *second))
        first, second = [(chain(finding, cheapen(job, job.scope, method)), 1)], [(proof, 1)]
    else:
        second.append((proof, 0.1 if job.scope.task.state_size <= SMALL_STATE else 0.01))
    yield from interleaved(*(first + second if lane_count(request) == 1 else (first, second)[lane]))
