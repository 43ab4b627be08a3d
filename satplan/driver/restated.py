"""The classical engines at work on a temporal task. Their plans are timed, and passed on."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from satplan.analysis.scope import Unsolvable
from satplan.driver import ledger
from satplan.driver.engines import SHORT_PLAN
from satplan.driver.job import Engine, Job
from satplan.driver.orders import lane_count
from satplan.driver.portfolio import portfolio
from satplan.driver.result import Plan
from satplan.driver.scheduling import limited, until
from satplan.driver.timed_plans import timed_plan
from satplan.durative.restatements import Restatement, loose
from satplan.meansends.rebalancing import Rebalancer
from satplan.model.lifted import Step
from satplan.model.request import Request
from satplan.plans.events import GAP, TICKS, Events
from satplan.plans.quantities import durations_of

POLISH_PER_ACTION, MOST_POLISH = 12_000, 300_000
"""Microseconds spent on a first plan, which make it end some 20% sooner."""
MENDING_SHARE = 0.25
"""For a plan that misses a deadline, on the core that the search over events needs too."""
MAX_POLISHED_ACTIONS = 50_000
"""Ground actions. Past this, working out their durations would take longer than the polish."""


def plan_restated(job: Job, instants: Events, restated: Restatement, lane: int) -> Engine:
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


def schedule_restated(job: Job, instants: Events, restated: Restatement) -> Engine:
    """CP-SAT chooses actions and times, but lets no dependent actions overlap."""
    from satplan.driver.makespan import shortest_makespan

    def report(plan: Plan) -> None:
        if timed := timed_plan(instants.temporal, restated.events(plan.instances), plan.engine):
            job.report(timed)

    inner = _inner_job(job, replace(job.request, engine="cpsat"), report)
    with suppress(Unsolvable):
        yield from until(lambda: inner.ledger.answered, shortest_makespan(inner, restated.model))


def refute(job: Job, instants: Events) -> Engine:
    """What the loose restatement proves unsolvable is so. May raise `Unsolvable`."""
    inner = Job(Request(), lambda _: None)
    inner.shortens = False
    yield from until(lambda: inner.ledger.answered, portfolio(inner, loose(instants).model, 0))
    if inner.ledger.verdict:
        job.conclude(inner.ledger.verdict)


def _inner_job(job: Job, request: Request, found: Callable[[Plan], None]) -> Job:
    """Its bounds and verdicts stay with it: they are not true of the temporal task."""

    def relay(event: ledger.Event) -> None:
        if isinstance(event, ledger.Found):
            found(event.plan)
        elif isinstance(event, ledger.Activity | ledger.Recruit):
            job.send(event)

    inner = Job(request, relay)
    inner.stats, inner.shortens = job.stats, False
    return inner


def _rebalance(
    inner: Job,
    instants: Events,
    restated: Restatement,
    plan: Plan,
    found: Callable[[list[Step]], None],
) -> Engine:
    inner.announce("shortening the schedule")
    steps = inner.scope.steps
    lengths = [float(length) + GAP / TICKS for length in durations_of(restated.model, steps)]
    meanings = (restated.meanings[step.action] for step in steps)
    fixed = {
        action: instants.moments[index].time / TICKS
        for action, (index, kinds) in enumerate(meanings)
        if kinds == ("literals",)
    }
    actions = [inner.scope.numbers[step] for step in plan.instances]
    rebalancer = Rebalancer(inner.recommender, lengths, fixed)
    yield from rebalancer.improve(actions, lambda other: found([steps[at] for at in other]))
