"""The engines that shorten the makespan, or bound it, where a table states the durations."""

from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count

from satplan.encodings.cpsat import HorizonModel
from satplan.encodings.makespan import FirstTimes, MakespanModel, TimedSteps
from satplan.engines import meansends
from satplan.engines.context import Context, Engine
from satplan.engines.search import BYTES_PER_STATE, MAX_STATE_BYTES, watched
from satplan.engines.sequences import Tabled
from satplan.grounding.rows import Ints
from satplan.model.request import Measure
from satplan.plans.fitting import Misfit
from satplan.plans.plan import Plan
from satplan.plans.reordering import ordering_terms
from satplan.plans.replay import replay
from satplan.scheduling.tabled import TableTiming
from satplan.search.methods import Search
from satplan.solvers import reordering
from satplan.solvers.makespans import Round, minimise
from satplan.statespace.decision_epochs import decision_epochs
from satplan.statespace.progression import in_slices

RELAXED_BUDGET, EXACT_BUDGET, BUDGET_GROWTH = 0.05, 0.5, 2
"""In CP-SAT's deterministic seconds. It cannot resume, so each round is longer than the last."""
MICROSECONDS_PER_LITERAL = 10
"""Charged before a model is built, so that in a large task the cheaper engines go first."""
RELAXED_HEAD_START = 400_000
"""Microseconds. The first bound should not wait for a long round of the exact model."""
BYTES_PER_TIMETABLE = 500


def _timed(context: Context) -> TableTiming:
    return context.once(Tabled).timing


def relax(context: Context) -> Engine:
    """Bounds all plans. Where little has to be undone, its solutions are plans too."""
    timed = context.once(_timed)
    _bound(context, int(timed.earliest[context.scope.task.goal].max(initial=0)))
    yield MICROSECONDS_PER_LITERAL * context.scope.task.size
    for turn in count() if _fits_cpsat(context) else ():
        budget = RELAXED_BUDGET * BUDGET_GROWTH**turn
        context.announce("bounding the makespan")
        done = _round(context, FirstTimes(timed, _best_ticks(context)), budget, turn % 3 == 0)
        _bound(context, done.lower)
        yield done.work
        if done.finished:
            return


def reorder(context: Context) -> Engine:
    """Keeps the actions of the best plan: the one model that stays small in a large task."""
    model, tried = context.model, None
    while tried is not context.plan and _fits_cpsat(context):
        tried = plan = _best(context)
        actions = [context.scope.numbers[step] for step in plan.instances]
        lengths = [context.once(_timed).lengths[action] for action in actions]
        terms = ordering_terms(model, replay(model, plan.instances))
        if not reordering.is_within_reach(terms, lengths):
            return
        context.announce("re-ordering")
        for turn, (order, _) in enumerate(reordering.reorderings(terms, lengths)):
            _offer(context, [actions[place] for place in order], plan.engine)
            tried = _best(context)
            yield 1e6 * reordering.FIRST_BUDGET * reordering.BUDGET_GROWTH**turn
            if tried is not context.plan:
                break


def deepen(context: Context) -> Engine:
    """Chooses actions and times within ever more layers.

    A net with more than `h` layers has a chain of more than `h` actions, which bounds its end.
    """
    if not _fits_cpsat(context):
        return
    timed, limit = context.once(_timed), context.request.horizon
    shortest, horizon, budget = min(timed.lengths), len(_best(context).steps), EXACT_BUDGET
    yield RELAXED_HEAD_START + MICROSECONDS_PER_LITERAL * context.scope.task.size * horizon
    steps = HorizonModel(context.scope)
    while True:
        if shortest:
            horizon = min(horizon, _best_ticks(context) // shortest)
        horizon = max(horizon if limit is None else min(horizon, limit), len(_best(context).steps))
        context.announce(f"shortest schedule within horizon {horizon}")
        context.count("horizons")
        problem = TimedSteps(timed, steps, horizon, _best_ticks(context))
        problem.hint(_best(context))
        done = _round(context, problem, budget)
        _bound(context, min(done.lower, (horizon + 1) * shortest))
        if horizon == limit:
            _bound(context, done.lower, within_horizon=True)
        yield done.work
        if done.finished and horizon == limit:
            return
        if done.finished:
            horizon += 1 + horizon // 3
        else:
            budget *= BUDGET_GROWTH


def lns(context: Context) -> Engine:
    """Large neighbourhood search, which weighs each action by its duration."""
    return meansends.lns(context, context.once(_timed).lengths)


def exhaust(context: Context) -> Engine:
    """The proof of last resort: it ends even where actions take no time."""
    timed, task = context.once(_timed), context.scope.task
    room = MAX_STATE_BYTES // (BYTES_PER_STATE + BYTES_PER_TIMETABLE + task.fact_count // 7)
    yield task.size
    measure, scale, prices = _what_counts(context)
    problem, work = decision_epochs(timed, prices)
    slices = in_slices(Search(problem, "uniform-cost"), work)
    moves = yield from watched(context, slices, measure, scale, room)
    if moves is None:
        return
    actions = [move for move in moves if move >= 0]
    total = sum(actions) - sum(moves) if prices is None else sum(prices[actions].tolist())
    context.bound_sum(measure, Fraction(total, scale))
    if context.request.engine in ("auto", "search"):
        _offer(context, actions, "search")


def _what_counts(context: Context) -> tuple[Measure, int | Fraction, Ints | None]:
    """The measure of the search, how many units make 1 of it, and the prices if it is a sum."""
    if context.measure in ("actions", "cost") and context.model.metric is None:
        return context.measure, context.scale, context.weights
    return "makespan", 1 / context.once(_timed).tick, None


def _best(context: Context) -> Plan:
    assert context.plan
    return context.plan


def _best_ticks(context: Context) -> int:
    return _best(context).schedule.makespan // context.once(_timed).tick


def _fits_cpsat(context: Context) -> bool:
    lengths = context.once(_timed).lengths
    return max([_best_ticks(context), *lengths]) * len(lengths) <= reordering.MAX_TICKS


def _round(context: Context, problem: MakespanModel, budget: float, linear: bool = False) -> Round:
    found = partial(_offer, context, engine="cpsat")
    done = minimise(problem, budget, context.request.jobs, linear, found)
    context.count("conflicts", done.conflicts)
    return done


def _offer(context: Context, actions: list[int], engine: str) -> None:
    """Passes over actions that are no plan, or do not fit the calendars."""
    simulator = context.scope.simulator
    if simulator.reaches_goal(simulator.init, actions):
        with suppress(Misfit):
            context.offer(actions, engine)


def _bound(context: Context, ticks: int, within_horizon: bool = False) -> None:
    context.bound("makespan", ticks * context.once(_timed).tick, within_horizon)
