"""Chooses the engines for a request, and how they share the cores."""

from itertools import chain

from satplan.analysis.bottlenecks import bottleneck_steps
from satplan.analysis.scope import MUTEX_WORK_FOR_A_PROOF, Scope
from satplan.engines.context import Context, Engine
from satplan.engines.horizons import (
    cheapen,
    cpsat_method,
    deepen,
    descend,
    race_horizons,
    sat_method,
    tailored_method,
)
from satplan.engines.interleaving import delayed, interleaved, limited, until
from satplan.engines.ledger import Recruit
from satplan.engines.meansends import improve
from satplan.engines.search import SMALL_SEARCH, exhaust, greedy, means_ends, recommended_first
from satplan.grounding.grounder import ground
from satplan.model.lifted import Model
from satplan.model.request import lane_count

LEAST_HEAD_START, MOST_HEAD_START, HEAD_START_PER_LITERAL = 150_000, 2_000_000, 500
"""Microseconds in which a written table's choices run alone, so that its order decides."""
MUTEX_WORK_FOR_SEARCH = 5e5
MUTEX_WORK_FOR_A_PLAN = 3e7
START_PRICE = 1_000
"""Microseconds that an engine takes to start on any task. A tiny one is solved by then."""
SEARCH_DELAY = 150_000
"""Microseconds that SAT has before a shared core stops to load Numba."""
IMPROVEMENT_DELAY = 20_000
"""Microseconds in which a small task is proven, so that it needs no better plans on the way."""
SMALL_STATE = 128
"""With up to this many facts, exhaustion has a real chance."""

Share = tuple[Engine, float]
"""An engine, and its share of one core's work."""
Halves = tuple[list[Share], list[Share]]
"""For two cores."""


def analyse(job: Context, model: Model, only_search: bool = False) -> None:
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


def portfolio(job: Context, model: Model, lane: int) -> Engine:
    """Everything that one worker does for a request, from grounding on."""
    request = job.request
    written = bool(model.rows) and request.seed
    if not written:
        job.send(Recruit())
    analyse(job, model, request.engine == "search" or (request.engine == "auto" and lane == 1))
    yield 0
    team = _Team(job)
    if lane == 0:
        yield from team.head_start(written)
    halves = team.cheapest() if request.optimize in ("actions", "cost") else team.first_found()
    yield from interleaved(*(chain(*halves) if lane_count(request) == 1 else halves[lane]))


class _Team:
    """The engines that a request allows. None of them works until it is given a turn."""

    def __init__(self, job: Context) -> None:
        self._job, request = job, job.request
        if request.engine == "cpsat":
            self._method = cpsat_method(job)
        else:
            self._method = sat_method(job, request.encoding or "forall")
        self._chains = request.seed and request.engine in ("auto", "sat") and not request.encoding
        self._searches = request.engine == "auto" and not request.encoding
        self._segments = self._until_found(means_ends(job) if self._chains else iter(()))
        self._search = self._until_found(greedy(job))
        self._proof = delayed(START_PRICE + 0.1 * job.scope.task.size, exhaust(job, self._method))

    def head_start(self, written: bool) -> Engine:
        """What runs alone at first: a written table's choices, seeds, or a small search."""
        job, request = self._job, self._job.request
        if request.engine == "search":
            if not request.optimize:
                yield from limited(self._proof, SMALL_SEARCH // 4)
        elif request.seed and (written or not self._chains):
            allowance = LEAST_HEAD_START + HEAD_START_PER_LITERAL * job.scope.task.size
            yield from limited(self._segments, min(allowance, MOST_HEAD_START))
            yield from recommended_first(job, self._method)
            job.send(Recruit())

    def first_found(self) -> Halves:
        """For any plan, or one with few steps. A small share looks for a proof that none exists."""
        job = self._job
        first, second = self._finders(one_core=lane_count(job.request) == 1)
        if job.request.optimize and self._chains:
            second.append((improve(job), 0.03))
        if job.request.engine != "search":
            share = 0.1 if job.scope.task.state_size <= SMALL_STATE else 0.01
            first.append((self._until_found(self._proof), share))
        return first, second

    def cheapest(self) -> Halves:
        """One half finds a plan and then cheaper ones; the other bounds the cost by search."""
        job = self._job
        finding = self._until_found(interleaved(*chain(*self._finders(one_core=True))))
        later: list[Share] = [(delayed(IMPROVEMENT_DELAY, improve(job)), 1)] if self._chains else []
        if job.request.engine != "search":
            later.append((cheapen(job, job.scope, self._method), 1))
        return [(chain(finding, interleaved(*later)), 1)], [(self._proof, 1)]

    def _finders(self, one_core: bool) -> Halves:
        job, request, scope = self._job, self._job.request, self._job.scope
        if request.engine == "search":
            return [(delayed(SMALL_SEARCH, self._search), 1)], []
        if request.engine == "cpsat":
            return [(deepen(job, scope, self._method), 1)], []
        if request.bounds_steps:
            return self._within_steps(one_core)
        racing = race_horizons(job, scope, sat_method(job, request.encoding or "exists"))
        whole = delayed(START_PRICE + scope.task.size, self._until_found(racing))
        if not self._searches:
            return [(self._segments, 1)], [(whole, 0.5)]
        search = delayed(SEARCH_DELAY, self._search) if one_core else self._search
        return [(self._segments, 1), (whole, 0.4)], [(search, 1)]

    def _within_steps(self, one_core: bool) -> Halves:
        job, scope = self._job, self._job.scope
        quick = [(self._segments, 0.05), (descend(job, scope, tailored_method()), 0.1)]
        quick += [(delayed(SEARCH_DELAY, self._search), 0.03)] if self._searches else []
        if one_core:
            return [(deepen(job, scope, self._method), 1)], quick
        odd = deepen(job, scope, tailored_method(), parity=1)
        return [(deepen(job, scope, self._method, parity=0), 1)], [(odd, 1), *quick]

    def _until_found(self, engine: Engine) -> Engine:
        return until(lambda: self._job.ledger.best, engine)
