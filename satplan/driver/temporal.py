"""Chooses the engines for a task with durative actions or timed literals."""

from satplan.driver.event_search import EventSearches
from satplan.driver.job import Engine, Job
from satplan.driver.portfolio import Share
from satplan.driver.restated import plan_restated, refute, schedule_restated
from satplan.driver.scheduling import delayed, interleaved, limited, until
from satplan.durative.overlaps import envelopes
from satplan.durative.restatements import quick
from satplan.model.lifted import Model
from satplan.model.request import Request
from satplan.plans.events import Events

START_PRICE = 10_000
"""Microseconds charged before a slower way starts, since each grounds the task again."""
CPSAT_PRICE = 500_000
BRIEF_PROOF = 30_000
"""Microseconds that settle a small task whose times cannot be met."""
SMALL_SHARE = 0.03


def temporal_plan(job: Job, model: Model, lane: int) -> Engine:
    """Everything that one worker does. Only `refute` and `exhaust` prove that there is no plan."""
    request, ledger = job.request, job.ledger
    _refuse_options(request, model)
    instants, lending = Events(model), envelopes(model)
    restatements = [quick(instants, split) for split in dict.fromkeys([frozenset[int](), lending])]
    quickly: list[Share] = [(plan_restated(job, instants, each, lane), 1) for each in restatements]
    searches = EventSearches(job, instants)
    slowly: list[Share] = [(refute(job, searches.widened), SMALL_SHARE)]
    if request.engine in ("auto", "search") and not request.encoding:
        needs_time, exhaustion = bool(lending or instants.moments), searches.exhaust()
        slowly += [
            (searches.greedy(lending), 1 if needs_time else SMALL_SHARE),
            (searches.greedy(frozenset(model.duratives)), SMALL_SHARE),
            (searches.greedy_with_coincidences(), SMALL_SHARE),
            (exhaustion, SMALL_SHARE),
            (limited(exhaustion, BRIEF_PROOF), 1 if needs_time else SMALL_SHARE),
        ]
    slowly = [(delayed(START_PRICE, engine), share) for engine, share in slowly if lane == 0]
    yield from until(lambda: ledger.best, interleaved(*quickly, *slowly))
    if request.optimize and job.plan:
        exactly = delayed(CPSAT_PRICE, schedule_restated(job, instants, restatements[0]))
        yield from interleaved(*quickly, (exactly, 0.5), (searches.soonest(), 0.5))


def _refuse_options(request: Request, model: Model) -> None:
    given = {
        "--horizon": request.horizon is not None,
        f"--optimize {request.optimize}": request.optimize not in (None, "makespan"),
        "--engine means-ends": request.engine == "means-ends",
        "--search": request.search is not None,
        "--solutions": request.solutions > 1,
    }
    for option in (option for option, is_given in given.items() if is_given):
        model.refuse_temporal(option, "leave it out; `--optimize makespan` shortens a timed plan")
