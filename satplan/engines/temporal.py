"""The classical engines at work on a temporal task. Their plans are timed, and passed on."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from satplan.analysis.scope import Unsolvable
from satplan.engines import ledger
from satplan.engines.context import Context, Engine
from satplan.engines.interleaving import delayed, interleaved, limited, until
from satplan.engines.portfolio import Share, portfolio
from satplan.engines.search import SHORT_PLAN
from satplan.engines.temporal_search import EventSearches
from satplan.meansends.lns import NeighbourhoodSearch
from satplan.model.lifted import Model, Step
from satplan.model.request import Request, lane_count
from satplan.plans.plan import Plan, timed_plan
from satplan.semantics.concurrency import envelopes
from satplan.semantics.expressions import durations_of
from satplan.semantics.snap import GAP, TICKS, SnapActions
from satplan.transforms.snap_actions import lpgp_compilation, snap_relaxation
from satplan.transforms.transformation import Transformation

POLISH_PER_ACTION, MOST_POLISH = 12_000, 300_000
"""Microseconds spent on a first plan, which make it end some 20% sooner."""
MENDING_SHARE = 0.25
"""For a plan that misses a deadline, on the core that the search over events needs too."""
MAX_POLISHED_ACTIONS = 50_000
"""Ground actions. Past this, working out their durations would take longer than the polish."""


def plan_restated(
    job: Context, instants: SnapActions, restated: Transformation, lane: int
) -> Engine:
    """A first plan; and then sooner ones, while they are wanted or a deadline is missed."""
    request = replace(job.request, optimize=None, jobs=lane_count(job.request))
    inner = _inner_job(job, request, lambda _: None)
    with suppress(Unsolvable):
        yield from until(lambda: inner.ledger.answered, portfolio(inner, restated.model, lane))
    if (first := inner.plan) is None:
        return
    candidates = deque([list(first.instances)], maxlen=1)
    sooner = _rebalance(inner, instants, restated, first, candidates.append)

    def newest() -> Plan | None:
        """Timing a plan costs as much as several tries, so only the last candidate is kept."""
        if not candidates:
            return None
        return timed_plan(instants.temporal, restated.events(candidates.pop()), first.engine)

    while (plan := newest()) is None:
        if not instants.moments or (work := next(sooner, None)) is None:
            return
        yield work / (MENDING_SHARE if lane == 0 else 1)
    if job.request.optimize:
        job.report(plan)
        for work in sooner:
            if other := newest():
                job.report(other)
            yield work
        return
    size = len(plan.actions)
    if job.shortens and size > SHORT_PLAN and inner.scope.task.action_count <= MAX_POLISHED_ACTIONS:
        job.draft(lambda: plan)
        deque(limited(sooner, min(POLISH_PER_ACTION * size, MOST_POLISH)), maxlen=0)
    job.report(min(plan, newest() or plan, key=lambda each: each.schedule.makespan))


def schedule_restated(job: Context, instants: SnapActions, restated: Transformation) -> Engine:
    """CP-SAT chooses actions and times, but lets no dependent actions overlap."""
    from satplan.engines.makespan import shortest_makespan

    def report(plan: Plan) -> None:
        if timed := timed_plan(instants.temporal, restated.events(plan.instances), plan.engine):
            job.report(timed)

    inner = _inner_job(job, replace(job.request, engine="cpsat"), report)
    with suppress(Unsolvable):
        yield from until(lambda: inner.ledger.answered, shortest_makespan(inner, restated.model))


def refute(job: Context, instants: SnapActions) -> Engine:
    """What the loose restatement proves unsolvable is so. May raise `Unsolvable`."""
    inner = Context(Request(), lambda _: None)
    inner.shortens = False
    yield from until(
        lambda: inner.ledger.answered, portfolio(inner, snap_relaxation(instants).model, 0)
    )
    if inner.ledger.verdict:
        job.conclude(inner.ledger.verdict)


def _inner_job(job: Context, request: Request, found: Callable[[Plan], None]) -> Context:
    """Its bounds and verdicts stay with it: they are not true of the temporal task."""

    def relay(event: ledger.Event) -> None:
        if isinstance(event, ledger.Found):
            found(event.plan)
        elif isinstance(event, ledger.Activity | ledger.Recruit):
            job.send(event)

    inner = Context(request, relay)
    inner.stats, inner.shortens = job.stats, False
    return inner


def _rebalance(
    inner: Context,
    instants: SnapActions,
    restated: Transformation,
    plan: Plan,
    found: Callable[[list[Step]], None],
) -> Engine:
    inner.announce("shortening the schedule")
    steps = inner.scope.steps
    lengths = [float(length) + GAP / TICKS for length in durations_of(restated.model, steps)]
    meanings = (restated.origins[step.action] for step in steps)
    fixed = {
        action: instants.moments[index].time / TICKS
        for action, (index, kinds) in enumerate(meanings)
        if kinds == ("literals",)
    }
    actions = [inner.scope.numbers[step] for step in plan.instances]
    rebalancer = NeighbourhoodSearch(inner.recommender, lengths, fixed)
    yield from rebalancer.improve(actions, lambda other: found([steps[at] for at in other]))


START_PRICE = 10_000
"""Microseconds charged before a slower way starts, since each grounds the task again."""
CPSAT_PRICE = 500_000
BRIEF_PROOF = 30_000
"""Microseconds that settle a small task whose times cannot be met."""
SMALL_SHARE = 0.03


def temporal_plan(job: Context, model: Model, lane: int) -> Engine:
    """Everything that one worker does. Only `refute` and `exhaust` prove that there is no plan."""
    request, ledger = job.request, job.ledger
    _refuse_options(request, model)
    instants, lending = SnapActions(model), envelopes(model)
    restatements = [
        lpgp_compilation(instants, split) for split in dict.fromkeys([frozenset[int](), lending])
    ]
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
