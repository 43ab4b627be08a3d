"""The engines that plan a temporal task as a sequence of actions, which is then timed."""

from collections import deque
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from math import inf
from random import Random

from satplan.analysis.scope import Unsolvable
from satplan.engines.context import Context, Engine
from satplan.engines.inner import inner_context
from satplan.engines.interleaving import Delay, limited
from satplan.engines.ledger import Score
from satplan.engines.polishing import SHORT_PLAN
from satplan.engines.portfolio import run
from satplan.engines.search import SEARCH_DELAY
from satplan.engines.sequences import (
    MICROSECONDS_PER_CHECKED_ACTION,
    Compressed,
    Sequences,
    checked,
    greedily,
    sequences,
)
from satplan.engines.shares import SEARCH_HEAD_START
from satplan.engines.table import SEARCHES, supports
from satplan.engines.temporal_search import starting, untimed
from satplan.meansends.lns import NeighbourhoodSearch
from satplan.model.request import Request
from satplan.plans.plan import Plan
from satplan.scheduling.lns import Lns
from satplan.scheduling.rearranging import TRIES, neighbour
from satplan.semantics.concurrency import envelopes

POLISH_PER_ACTION, MOST_POLISH = 12_000, 300_000
SEARCH_POLISH_PER_ACTION, MOST_SEARCH_POLISH = 3_000, 100_000
"""Microseconds spent on a first plan: by SAT, and by the timed search."""
LONG_PLAN = 20
"""Past so many actions, SAT would polish for as long as the timed search takes to load."""
NEAR_ENOUGH = 1.03
"""A plan that takes at most so many times its critical path is not polished."""
MENDING_SHARE = 0.25
"""For a plan that misses a deadline, on the core that the search over events needs too."""
CPSAT_PRICE = 500_000
IDLE_STEPS = 2_000
MOST_UNTIMED_PLANS = 5
"""From the timed search. Its times are estimates where durations are not linear."""


def compressed(context: Context) -> Engine:
    """Every action is one step."""
    return _plan(context, context.once(Compressed))


def split(context: Context) -> Engine:
    """An action that others may have to run inside is two steps."""
    if (lending := envelopes(context.model)) and (yield from starting(context)):
        yield from _plan(context, Compressed(context, lending))


def search(context: Context) -> Engine:
    """The timed search, for a first plan."""
    if context.lane == 1:
        deque(limited(steps := _search(context), SEARCH_HEAD_START), maxlen=0)
    else:
        yield Delay(SEARCH_DELAY * context.once(Compressed).is_small)
        steps = _search(context)
    yield from steps


def _search(context: Context) -> Engine:
    shared = context.once(Compressed)
    with suppress(Unsolvable):
        lns = (yield from shared.loading()) if shared.compression.is_whole else None
        for _ in range(MOST_UNTIMED_PLANS):
            if not lns or (actions := (yield from lns.first())) is None:
                return
            better = _polished(lns, actions) if _is_polished(context, shared, actions) else actions
            found = shared.scheduled(better, "search")
            if found := found or shared.scheduled(actions, "search"):
                shared.report(*found)
                yield SEARCH_HEAD_START
                return


def improve(context: Context) -> Engine:
    """LNS by the timed search."""
    yield Delay(SEARCH_DELAY)
    shared = sequences(context)
    with suppress(Unsolvable):
        if shared.is_whole:
            lns = yield from shared.loading()
            if (actions := shared.best or (yield from lns.first())) is not None:
                shared.report(shared.timing.checked(actions, "search"), actions)
                yield from _improving(shared, lns, actions, "search")


def rearrange(context: Context) -> Engine:
    """Hill climbing by any metric, such as one with timed prices. Each step is replayed."""
    yield Delay(SEARCH_DELAY)
    shared, random = context.once(Compressed), Random(context.lane)
    cost: Fraction | float = inf
    with suppress(Unsolvable):
        if not shared.is_whole:
            return
        actions = shared.best or (yield from (yield from shared.loading()).first())
        idle, other = 0, actions
        while actions and (idle := idle + 1) < IDLE_STEPS:
            plan = _timed(shared, other) if other else None
            if other and plan and (own := Score.of(plan).cost) <= cost:
                actions, cost, idle = other, own, idle * (own == cost)
                shared.report(plan, actions)
            yield (TRIES + MICROSECONDS_PER_CHECKED_ACTION * bool(other)) * len(actions)
            other = neighbour(shared.timing, actions, random)


def optimise(context: Context) -> Engine:
    """The classical engines minimise the measure, where no dependent actions overlap."""
    yield Delay(CPSAT_PRICE * (context.measure == "makespan"))
    shared, request = context.once(Compressed), replace(context.request, jobs=1)

    def report(plan: Plan) -> None:
        actions = shared.actions(plan)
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


def _plan(context: Context, shared: Compressed) -> Engine:
    """A first plan; and then sooner ones, while they are wanted or a deadline is missed."""
    yield from run(inner := shared.inner)
    if (first := inner.plan) is None:
        return
    inner.announce("scheduling")
    found = shared.scheduled(actions := shared.actions(first), first.engine)
    if not found and context.model.timed_literals and (lns := _sat_lns(shared)):
        candidates = deque[list[int]](maxlen=1)
        for work in lns.improve(actions, candidates.append):
            yield work / (MENDING_SHARE if context.lane == 0 else 1)
            if candidates and (
                plan := shared.timing.checked(actions := candidates.pop(), first.engine)
            ):
                found = plan, actions
                break
    if found:
        yield from _finish(context, shared, *found)
        if context.measure == "makespan" and (lns := _sat_lns(shared)):
            yield from _improving(shared, lns, found[1], first.engine)


def _timed(shared: Compressed, actions: list[int]) -> Plan | None:
    """In this order; or if that is late, by one pass of the greedy scheduler."""
    if plan := shared.timing.checked(actions, "search"):
        return plan
    solution = greedily(shared.projects.project(actions), None, 0)
    return checked(shared.timing, solution, "search") if solution else None


def _sat_lns(shared: Compressed) -> Lns | None:
    inner = shared.inner
    is_ready = hasattr(inner, "scope") and supports("shortcuts", inner)
    return NeighbourhoodSearch(inner.recommender, shared.timing) if is_ready else None


def _improving(shared: Sequences, lns: Lns, actions: list[int], engine: str) -> Engine:
    """Timing a plan costs as much as several tries, so it is charged."""
    candidates = deque[list[int]](maxlen=1)
    for work in lns.improve(actions, candidates.append, lambda: shared.best):
        if candidates:
            shared.report(shared.timing.checked(actions := candidates.pop(), engine), actions)
            work += MICROSECONDS_PER_CHECKED_ACTION * len(actions)
        yield work


def _finish(context: Context, shared: Compressed, plan: Plan, actions: list[int]) -> Engine:
    """Reports a first plan. Unless more is to come, LNS first shortens it for a moment."""
    if _is_polished(context, shared, actions):
        context.draft(plan)
        lns = _sat_lns(shared)
        may_search = context.request.engine in SEARCHES and shared.compression.is_whole
        if may_search and (len(actions) > LONG_PLAN or not lns):
            # With a cold cache it pauses more than once, and is not waited for.
            deque(islice(shared.loading(), 2), maxlen=0)
        if lns := shared.search or lns:
            better = _polished(lns, actions, by_sat=not shared.search)
            if better is not actions and (other := shared.scheduled(better, plan.engine)):
                plan = min(plan, other[0], key=lambda each: each.schedule.makespan)
    shared.report(plan, actions)
    yield 0


def _is_polished(context: Context, shared: Compressed, actions: list[int]) -> bool:
    if not context.polishes or context.measure or len(actions) <= SHORT_PLAN:
        return False
    timing = shared.timing
    least = timing.earliest[timing.scope.task.goal].max(initial=0)
    return bool(max(timing.placed(actions).ends) > NEAR_ENOUGH * least)


def _polished(lns: Lns, actions: list[int], by_sat: bool = False) -> list[int]:
    rate, most = (
        (POLISH_PER_ACTION, MOST_POLISH)
        if by_sat
        else (SEARCH_POLISH_PER_ACTION, MOST_SEARCH_POLISH)
    )
    plans = [actions]
    deque(limited(lns.improve(actions, plans.append), min(rate * len(actions), most)), maxlen=0)
    return plans[-1]
