"""The classical engines at work on a temporal task. Their plans are timed, and passed on."""

from collections import deque
from dataclasses import replace

from satplan.engines.context import Context, Engine
from satplan.engines.inner import inner_context
from satplan.engines.interleaving import limited
from satplan.engines.meansends import SHORT_PLAN
from satplan.engines.portfolio import run
from satplan.engines.temporal_search import Compilations, untimed
from satplan.meansends.lns import NeighbourhoodSearch
from satplan.model.lifted import Step
from satplan.model.request import Request, lane_count
from satplan.plans.plan import Plan, checked_events
from satplan.semantics.concurrency import envelopes
from satplan.semantics.expressions import durations_of
from satplan.semantics.snap import GAP, TICKS, SnapActions
from satplan.transforms.transformation import Transformation

POLISH_PER_ACTION, MOST_POLISH = 12_000, 300_000
"""Microseconds spent on a first plan, which make it end some 20% sooner."""
MENDING_SHARE = 0.25
"""For a plan that misses a deadline, on the core that the search over events needs too."""
MAX_POLISHED_ACTIONS = 50_000
"""Ground actions. Past this, working out their durations would take longer than the polish."""
CPSAT_PRICE = 500_000


def compressed(context: Context) -> Engine:
    """Every action is one step."""
    return _plan(context, context.once(Compilations).lpgp(frozenset()))


def split(context: Context) -> Engine:
    """An action that others may have to run inside is two steps."""
    if lending := envelopes(context.model):
        yield from _plan(context, context.once(Compilations).lpgp(lending))


def schedule(context: Context) -> Engine:
    """CP-SAT chooses actions and times, but lets no dependent actions overlap."""
    if "numbers" in context.features:
        return
    yield CPSAT_PRICE
    restated = context.once(Compilations).lpgp(frozenset())

    def report(plan: Plan) -> None:
        if timed := checked_events(context.model, restated.events(plan.instances), plan.engine):
            context.report(timed)

    yield from run(
        inner_context(context, restated.model, replace(context.request, engine="cpsat"), report)
    )


def refute(context: Context) -> Engine:
    """What is unsolvable when times are left aside is unsolvable."""
    if (relaxation := (yield from untimed(context))) is None:
        return
    inner = Context(relaxation, Request())
    yield from run(inner)
    if inner.ledger.verdict:
        context.conclude(inner.ledger.verdict)


def _plan(context: Context, restated: Transformation) -> Engine:
    """A first plan; and then sooner ones, while they are wanted or a deadline is missed."""
    request = replace(context.request, optimize=None, jobs=lane_count(context.request))
    yield from run(inner := inner_context(context, restated.model, request))
    if (first := inner.plan) is None:
        return
    candidates = deque([list(first.instances)], maxlen=1)
    sooner = _lns(inner, context.once(Compilations).snaps, restated, candidates)

    def newest() -> Plan | None:
        """Timing a plan costs as much as several tries, so only the last candidate is kept."""
        if not candidates:
            return None
        return checked_events(context.model, restated.events(candidates.pop()), first.engine)

    while (plan := newest()) is None:
        if not context.model.timed_literals or (work := next(sooner, None)) is None:
            return
        yield work / (MENDING_SHARE if context.lane == 0 else 1)
    if context.measure:
        context.report(plan)
        for work in sooner:
            if other := newest():
                context.report(other)
            yield work
        return
    size, is_small = len(plan.actions), inner.scope.task.action_count <= MAX_POLISHED_ACTIONS
    if context.polishes and size > SHORT_PLAN and is_small:
        context.draft(plan)
        deque(limited(sooner, min(POLISH_PER_ACTION * size, MOST_POLISH)), maxlen=0)
    context.report(min(plan, newest() or plan, key=lambda each: each.schedule.makespan))


def _lns(
    inner: Context, instants: SnapActions, restated: Transformation, plans: deque[list[Step]]
) -> Engine:
    """Adds ever sooner plans, starting from that of the inner context."""
    assert inner.plan
    inner.announce("shortening the schedule")
    steps = inner.scope.steps
    lengths = [float(length) + GAP / TICKS for length in durations_of(restated.model, steps)]
    meanings = (restated.origins[step.action] for step in steps)
    fixed = {
        action: instants.moments[index].time / TICKS
        for action, (index, kinds) in enumerate(meanings)
        if kinds == ("literals",)
    }
    actions = [inner.scope.numbers[step] for step in inner.plan.instances]
    search = NeighbourhoodSearch(inner.recommender, lengths, fixed)
    yield from search.improve(actions, lambda other: plans.append([steps[at] for at in other]))
