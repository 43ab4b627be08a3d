"""Chooses the engines for a request, and how they share the cores."""

from itertools import chain

from satplan.analysis.bottlenecks import bottleneck_steps
from satplan.analysis.scope import Scope
from satplan.driver.deepening import Method, cheapen, deepen, descend
from satplan.driver.engines import SMALL_SEARCH, exhaust, greedy, means_ends, recommended_first
from satplan.driver.horizon_race import race_horizons
from satplan.driver.job import Engine, Job
from satplan.driver.ledger import Recruit
from satplan.driver.methods import cpsat_method, sat_method, tailored_method
from satplan.driver.orders import lane_count
from satplan.driver.scheduling import delayed, interleaved, limited, until
from satplan.grounding.grounder import ground
from satplan.model.lifted import Model

LEAST_HEAD_START, MOST_HEAD_START, HEAD_START_PER_LITERAL = 150_000, 2_000_000, 500
"""Microseconds in which a written table's choices run alone, so that its order decides."""
MUTEX_WORK_FOR_SEARCH = 5e5
MUTEX_WORK_FOR_A_PLAN = 3e7
MUTEX_WORK_FOR_A_PROOF = 5e8
"""Refuting a horizon depends on mutexes far more than finding a plan does."""
START_PRICE = 1_000
"""Microseconds that an engine takes to start on any task. A tiny one is solved by then."""
SEARCH_DELAY = 150_000
"""Microseconds that SAT has before a shared core stops to load Numba."""
SMALL_STATE = 128
"""With up to this many facts, exhaustion has a real chance."""

Share = tuple[Engine, float]


def analyse(job: Job, model: Model, only_search: bool = False) -> None:
    """Gives the job its scope. Raises `Unsolvable`."""
    request = job.request
    job.announce("grounding")
    grounding = ground(model)
    scope = Scope(grounding, grounding.task).pruned()
    job.announce("finding mutexes")
    proving = request.bounds_steps or request.optimize
    modest = MUTEX_WORK_FOR_SEARCH if only_search else MUTEX_WORK_FOR_A_PLAN
    job.scope = scope.with_mutexes(MUTEX_WORK_FOR_A_PROOF if proving else modest)
    task = job.scope.task
    job.stats |= {"ground_actions": task.action_count, "ground_facts": task.fact_count}
    job.bound("cost", 0)
    job.bound("steps", job.scope.least_steps)
    if request.bounds_steps:
        job.bound("steps", bottleneck_steps(job.scope))


def portfolio(job: Job, model: Model, lane: int) -> Engine:
    """Everything that one worker does for a request, from grounding on."""
    request, ledger = job.request, job.ledger
    written = bool(model.rows) and request.seed
    if not written:
        job.send(Recruit())
    analyse(job, model, request.engine == "search" or (request.engine == "auto" and lane == 1))
    yield 0
    if request.engine == "cpsat":
        method = cpsat_method(job)
    else:
        method = sat_method(job, request.encoding or "forall")
    solving = request.seed and request.engine != "search"
    chains = solving and request.engine != "cpsat" and not request.encoding
    segments = until(lambda: ledger.best, means_ends(job) if chains else iter(()))
    if lane == 0 and solving and (written or not chains):
        head_start = LEAST_HEAD_START + HEAD_START_PER_LITERAL * job.scope.task.size
        yield from limited(segments, min(head_start, MOST_HEAD_START))
        yield from recommended_first(job, method)
        job.send(Recruit())

    proof = delayed(START_PRICE + 0.1 * job.scope.task.size, exhaust(job, method))
    first, second = _finders(job, method, segments)
    if request.optimize in ("actions", "cost"):
        finding = until(lambda: ledger.best, interleaved(*first, *second))
        if request.engine != "search":
            finding = chain(finding, cheapen(job, job.scope, method))
        first, second = [(finding, 1)], [(proof, 1)]
    elif request.engine == "search":
        yield from limited(proof, SMALL_SEARCH // 4)
    else:
        share = 0.1 if job.scope.task.state_size <= SMALL_STATE else 0.01
        first.append((until(lambda: ledger.best, proof), share))
    yield from interleaved(*(first + second if lane_count(request) == 1 else (first, second)[lane]))


def _finders(job: Job, method: Method, segments: Engine) -> tuple[list[Share], list[Share]]:
    """The engines that look for a plan, in two halves for two cores. Shares are of the work."""
    request, ledger, scope = job.request, job.ledger, job.scope
    search = until(lambda: ledger.best, greedy(job))
    searching = request.engine == "auto" and not request.encoding
    alone = lane_count(request) == 1 or request.optimize in ("actions", "cost")
    if request.engine == "search":
        return [(delayed(SMALL_SEARCH, search), 1)], []
    if request.engine == "cpsat":
        return [(deepen(job, scope, method), 1)], []
    if request.bounds_steps:
        quick = [(segments, 0.05), (descend(job, scope, tailored_method()), 0.1)]
        quick += [(delayed(SEARCH_DELAY, search), 0.03)] if searching else []
        if alone:
            return [(deepen(job, scope, method), 1)], quick
        odd = deepen(job, scope, tailored_method(), parity=1)
        return [(deepen(job, scope, method, parity=0), 1)], [(odd, 1), *quick]
    racing = race_horizons(job, scope, sat_method(job, request.encoding or "exists"))
    whole = delayed(START_PRICE + scope.task.size, until(lambda: ledger.best, racing))
    if not searching:
        return [(segments, 1)], [(whole, 0.5)]
    return [(segments, 1), (whole, 0.4)], [(delayed(SEARCH_DELAY, search) if alone else search, 1)]
