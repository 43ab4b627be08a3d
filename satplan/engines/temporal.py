"""The classical engines at work on a temporal task. Their plans are timed, and passed on."""

from collections import deque
from dataclasses import replace

from satplan.engines import projects
from satplan.engines.compressed import Compressed, actions_of, checked, time_cost
from satplan.engines.context import Context, Engine
from satplan.engines.inner import inner_context
from satplan.engines.interleaving import limited
from satplan.engines.meansends import SHORT_PLAN
from satplan.engines.portfolio import run
from satplan.engines.table import supports
from satplan.engines.temporal_search import starting, untimed
from satplan.meansends.lns import NeighbourhoodSearch
from satplan.model.request import Request
from satplan.plans.plan import Plan
from satplan.scheduling.lifting import PlanProjects
from satplan.semantics.concurrency import envelopes

POLISH_PER_ACTION, MOST_POLISH = 12_000, 300_000
"""Microseconds spent on a first plan, which make it end some 20% sooner."""
MENDING_SHARE = 0.25
"""For a plan that misses a deadline, on the core that the search over events needs too."""
CPSAT_PRICE = 500_000


def compressed(context: Context) -> Engine:
    """Every action is one step."""
    return _plan(context, context.once(Compressed))


def split(context: Context) -> Engine:
    """An action that others may have to run inside is two steps."""
    if (lending := envelopes(context.model)) and (yield from starting(context)):
        yield from _plan(context, Compressed(context, lending))


def optimise(context: Context) -> Engine:
    """The classical engines minimise the measure, where no dependent actions overlap."""
    yield CPSAT_PRICE * (context.measure == "makespan")
    shared, request = context.once(Compressed), replace(context.request, jobs=1)

    def report(plan: Plan) -> None:
        actions = _actions(shared, plan)
        shared.report(shared.timing.checked(actions, plan.engine), actions)

    if context.measure == "makespan":
        request = replace(context.request, engine="cpsat")
    inner = inner_context(context, shared.compression.model, request, report)
    inner.lane = 0
    if context.measure != "makespan" or "numbers" not in inner.features:
        yield from run(inner)


def refute(context: Context) -> Engine:
    """What is unsolvable when times are left aside is unsolvable."""
    if (relaxation := (yield from untimed(context))) is None:
        return
    inner = Context(relaxation, Request())
    yield from run(inner)
    if inner.ledger.verdict:
        context.conclude(inner.ledger.verdict)


def _actions(shared: Compressed, plan: Plan) -> list[int]:
    return [shared.timing.scope.numbers[step] for step in plan.instances]


def _plan(context: Context, shared: Compressed) -> Engine:
    """A first plan; and then sooner ones, while they are wanted or a deadline is missed."""
    yield from run(inner := shared.inner)
    if (first := inner.plan) is None:
        return
    timing, actions = shared.timing, _actions(shared, first)
    candidates = deque([actions], maxlen=1)
    inner.announce("scheduling")
    plan = None
    if (
        shared.compression.is_whole
        and (project := PlanProjects(timing).project(actions)).has_choices
    ):
        solution = yield from projects.first_solution(project, time_cost(context))
        if solution is not None and (plan := checked(timing, solution, first.engine)):
            candidates.clear()
            actions = (
                ordered
                if timing.scope.simulator.is_plan(ordered := actions_of(solution))
                else actions
            )
    sooner: Engine = iter(())
    if supports("shortcuts", inner):
        sooner = NeighbourhoodSearch(inner.recommender, timing).improve(actions, candidates.append)

    def newest() -> Plan | None:
        """Timing a plan costs as much as several tries, so only the last candidate is kept."""
        nonlocal actions
        return timing.checked(actions := candidates.pop(), first.engine) if candidates else None

    while (plan := plan or newest()) is None:
        if not context.model.timed_literals or (work := next(sooner, None)) is None:
            return
        yield work / (MENDING_SHARE if context.lane == 0 else 1)
    if context.measure:
        shared.report(plan, actions)
        for work in sooner:
            shared.report(newest(), actions)
            yield work
        return
    if context.polishes and (size := len(plan.actions)) > SHORT_PLAN:
        context.draft(plan)
        deque(limited(sooner, min(POLISH_PER_ACTION * size, MOST_POLISH)), maxlen=0)
    context.report(min(plan, newest() or plan, key=lambda each: each.schedule.makespan))
