"""The engines that bound the makespan or the cost of a temporal task, and so prove an optimum."""

from collections.abc import Callable, Generator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from math import inf

from satplan.analysis.intervals import End
from satplan.analysis.scope import Unsolvable
from satplan.engines import ledger
from satplan.engines.context import Context, Engine
from satplan.engines.interleaving import interleaved
from satplan.engines.portfolio import run
from satplan.engines.temporal_search import (
    PROOF_PATIENCE,
    RUN_LIMITS,
    Compilations,
    is_full,
    offer,
    starting,
    untimed,
)
from satplan.model.request import Measure, Request
from satplan.semantics.snap import GAP, SnapActions
from satplan.temporal.astar import TemporalAStar
from satplan.temporal.estimates import CostEstimate, Estimate, MakespanEstimate, MetricEstimate
from satplan.temporal.snap_task import SnapTask
from satplan.temporal.state_space import SnapStateSpace

_OVERLAP = "no plan {}, unless some action overlaps itself"
_CHOICE = "a `?duration` between its least and its longest was not tried"
_DRAWN_OUT = "the metric may gain from a later end, and only earliest schedules were tried"


def best(context: Context) -> Engine:
    """A* over events for the measure. If it ends short of a proof, it says why."""
    measure = context.measure
    assert measure
    if not (yield from starting(context)):
        return
    forms, reasons = context.once(Compilations), list[str | None]()

    def search(view: Context, snaps: SnapActions, gap: int) -> Engine:
        reasons.append((yield from _rounds(view, measure, snaps, gap)))

    # Where time costs nothing, the proof need not rest on the gaps that satplan's plans keep.
    gap, relaxed = GAP if _counts_time(context, measure) else 0, forms.relaxed
    unproven = context.claiming(frozenset())
    if relaxed is forms.widened:
        yield from search(context, relaxed, gap)
        if reasons == [ledger.GAPS_LEFT_OUT] and gap != GAP:
            yield from search(unproven, relaxed, GAP)
    else:
        keeps_metric = measure != "cost" or relaxed.temporal.metric is context.model.metric
        bounding = [(search(context, relaxed, gap), 1.0)] * keeps_metric
        with suppress(Unsolvable):
            yield from interleaved(*bounding, (search(unproven, forms.widened, GAP), 1))
    if reasons and all(reasons) and not context.ledger.answered:
        reason = reasons[0] if relaxed is forms.widened else _CHOICE
        context.conclude(ledger.Verdict("gave_up", reason))


def relax(context: Context) -> Engine:
    """The least cost with times left aside, plus that of the least makespan, bounds the cost."""
    model = context.model
    if context.measure != "cost" or model.metric is not None:
        return
    if (relaxation := (yield from untimed(context))) is None:
        return
    forms, spent = context.once(Compilations), [model.base_cost]

    def note(event: ledger.Notice) -> None:
        if isinstance(event, ledger.Bound) and event.measure == "cost" and not event.within_horizon:
            spent.append(event.value)

    inner = Context(relaxation, Request(optimize="cost"), note)
    engines = [run(inner)]
    if model.time_cost and (yield from starting(context)):
        engines.append(_rounds(context, "makespan", forms.relaxed, GAP))
    for work in interleaved(*((_to_its_end(engine), 1) for engine in engines)):
        time = context.ledger.lower.get("makespan", 0)
        context.bound("cost", spent[-1] + model.time_cost * time)
        yield work


def _to_its_end(engine: Engine) -> Engine:
    """The engine, with a pause after its last report."""
    yield from engine
    yield 0


def _rounds(
    context: Context, measure: Measure, snaps: SnapActions, gap: int
) -> Generator[float, None, str | None]:
    """A* with ever more runs of one action. Ends with why it proved no more, or None if full."""
    with_metric = measure == "cost" and context.model.metric is not None
    task = context.once(Compilations).all_split(snaps, with_metric)
    # The start and the end of a very brief action may interfere all the same.
    longests = (touch.lengths[1] for touch in task.touches.values() if touch.lengths)
    gap = min([gap, *filter(None, longests)])
    weights, estimate = _objective(context, measure, task)
    hurried, patience = _counts_time(context, measure), inf
    overlap = _OVERLAP.format("ends sooner" if measure == "makespan" else "is better")

    attained: End = inf

    def best() -> End:
        """The least value so far, though the best plan may be chosen by another measure."""
        nonlocal attained
        attained = min(attained, getattr(context.ledger.best, measure))
        return attained

    def prove(least: End) -> None:
        if not isinstance(least, float):
            context.bound(measure, least)

    for most_runs in 1, *RUN_LIMITS:
        space = SnapStateSpace(task, gap, hurried, most_runs, crowds=True, weights=weights)
        search = TemporalAStar(space, estimate(space), best)
        for goal in search:
            if goal:
                offer(context, space, goal)
            prove(search.bound)
            if is_full(space) or space.progression.work > patience:
                return overlap if most_runs > 1 else None
            yield space.uncounted_work()
        prove(search.bound)
        yield space.uncounted_work()
        if search.least_doubtful >= min(best(), search.least_goal):
            return _DRAWN_OUT if search.least_goal == -inf else ledger.GAPS_LEFT_OUT
        work = space.progression.work
        patience = PROOF_PATIENCE + 4 * work if most_runs == 1 else patience - work
    return overlap


def _objective(
    context: Context, measure: Measure, task: SnapTask
) -> tuple[list[int], Callable[[SnapStateSpace], Estimate]]:
    """What each event adds to the measure, if it is a sum; and how to estimate it in a space."""
    model, nothing = context.model, Fraction(0)
    if measure == "makespan":
        return [], MakespanEstimate
    if measure == "actions":
        weights = [int(first.kind == "start") for first, *_ in task.events]
        terms = 1, nothing, nothing
    elif model.metric is None:
        weights = task.scope.task.costs.tolist()
        terms = task.scope.grounding.cost_scale, model.base_cost, model.time_cost
    else:
        return [], MetricEstimate
    return weights, partial(CostEstimate, weights, *terms)


def _counts_time(context: Context, measure: Measure) -> bool:
    return measure == "makespan" or (measure == "cost" and context.model.cost_counts_time)
