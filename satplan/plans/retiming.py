"""Re-timing of a temporal plan: its events in an order that runs, then at their earliest times."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from heapq import heappop, heappush
from itertools import pairwise

from satplan.model.components import strong_components
from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.plans.plan import checked_events
from satplan.plans.schedule import Schedule
from satplan.plans.simulation import OverAllConditions, Simulation, TimedStep
from satplan.semantics.actions import Interpreter, Unmet
from satplan.semantics.interference import READS
from satplan.semantics.snap import ENDLESS, GAP, TICKS, DurationBounds, Event, SnapActions


def linearised(planned: Simulation) -> list[int]:
    """A total order of the `instants`. In a happening: ends, timed literals, and then starts."""
    order = []
    for happening in planned.happenings:
        ends, literals, starts = (
            [place for place in happening if planned.instants[place].kind == kind]
            for kind in ("end", "literals", "start")
        )
        ends, starts = _writers_first(planned, ends[::-1])[::-1], _writers_first(planned, starts)
        # An action that takes no time ends in the happening in which it starts.
        brief = {planned.instants[start].owner for start in starts}
        late = {end: None for end in ends if planned.instants[end].owner in brief}
        order += [*(end for end in ends if end not in late), *literals, *starts, *late]
    return order


def rescheduled(
    planned: Simulation,
    model: Model | None = None,
    order: Sequence[int] | None = None,
    gap: int = GAP,
) -> Schedule | None:
    """The net of the same events at their earliest times, if that is a valid plan.

    They keep their order, unless one is given. Another `model` may differ in durations, and in the
    times of its moments. Otherwise the net meets the preferences that the plan does.
    """
    as_planned = planned.trace if model is None else None
    model, order = model or planned.model, linearised(planned) if order is None else order
    instants = [planned.instants[place] for place in order]
    events = list(map(planned.event, instants))
    # A constraint may hold only because events coincide.
    pairs = enumerate(pairwise(instants if "constraints" in model.features else ()))
    coinciding = {place for place, (one, other) in pairs if one.time == other.time}
    for joined in [set(), coinciding] if coinciding else [coinciding]:
        plan = checked_events(model, events, "given", gap, joined)
        if plan and (not as_planned or plan.unmet <= as_planned.unmet):
            return plan.schedule
    return None


def _writers_first(planned: Simulation, places: list[int]) -> list[int]:
    """The events, each after those that write what its invariant reads."""
    # A start may give, and an end may take, what the invariant of another needs.
    writers: defaultdict[Atom, list[int]] = defaultdict(list)
    for place in places:
        for fact, mode in planned.modes[place].items():
            writers[fact] += [place] * (mode != READS)
    awaited = {
        place: [writer for fact in planned.guarded(place) for writer in writers[fact]]
        for place in reversed(places)
    }
    return [place for group in strong_components(awaited) for place in group]


_ENDS_LAST = ("start", "literals", "end")


def retimings(model: Model, plan: Sequence[TimedStep]) -> Iterator[Schedule]:
    """Valid schedules of the same actions. That there is none proves nothing.

    Durations that effects use stay as they are. Only if that fails are their bounds tried.
    """
    found = False
    for timed in _retimings(model, plan):
        found = True
        yield timed
    if not found and SnapActions.shared(model).duration_dependent:
        users = SnapActions.shared(model).duration_dependent
        for extreme in Fraction(0), Fraction(ENDLESS):
            wanted = [
                each._replace(duration=extreme) if each.step.action in users else each
                for each in plan
            ]
            moved = with_durations(model, wanted, DurationBounds.nearest)
            if all(each.duration < ENDLESS for each in moved):
                yield from _retimings(model, moved)


def _retimings(model: Model, plan: Sequence[TimedStep]) -> Iterator[Schedule]:
    planned = Simulation(model, plan)
    allowed = with_durations(model, plan, DurationBounds.nearest)
    versions = [plan] if allowed == list(plan) else [plan, allowed]
    for times in versions:
        order = linearised(run := planned if times is plan else Simulation(model, times))
        # Events that give or take each other's invariants wait for ever unless those are ignored.
        if timed := _dispatched(run, order) or _dispatched(run, order, guarded=False):
            yield timed
    one_by_one = [at for at, instant in enumerate(planned.instants) if instant.kind != "during"]
    ends_last = sorted(one_by_one, key=lambda at: _ENDS_LAST.index(planned.instants[at].kind))
    for order in one_by_one, ends_last:
        if timed := _dispatched(planned, order):
            yield timed


def with_durations(
    model: Model,
    plan: Sequence[tuple[Step, Fraction | None, Fraction | None]],
    choose: Callable[[DurationBounds, Fraction | None], Fraction],
) -> list[TimedStep]:
    """The actions with durations chosen from their bounds and from those that they have.

    Bounds are read in the state that the effects so far leave, whether or not conditions hold. An
    action without a start begins a unit after the end of the one before.
    """
    snap = SnapActions.shared(model)
    run, timed, end = Interpreter(snap.model), {}, Fraction(0)
    due = [
        (Fraction(moment.time, TICKS), -1, Event("literals", Step(at, ())), Fraction(0))
        for at, moment in enumerate(snap.moments if snap.state_dependent else ())
    ]
    for turn, place in enumerate(sorted(range(len(plan)), key=lambda at: plan[at][1] or 0)):
        step, start, duration = plan[place]
        start = end + 1 if start is None else start
        while due and due[0][0] <= start:
            _, _, event, run.duration = heappop(due)
            if not isinstance(run.revaluations(instance := snap.instance(event)), Unmet):
                run.apply(run.effects(instance))
        if isinstance(bounds := snap.bounds(step, run.state.numbers), DurationBounds):
            duration = choose(bounds, duration)
        duration = duration if duration and bounds else Fraction(0)
        timed[place], end = TimedStep(step, start, duration), start + duration
        for half, event in enumerate(snap.of(step) if snap.state_dependent else ()):
            heappush(due, (end if half else start, 2 * turn + half, event, duration))
    return [timed[place] for place in range(len(plan))]


def _dispatched(planned: Simulation, order: list[int], guarded: bool = True) -> Schedule | None:
    """The net of events in a given order, but one that cannot run yet waits until it can."""
    run, invariants = Interpreter(planned.events.model), OverAllConditions(planned.modes)
    done: dict[int, None] = {}
    durations = dict(planned.durations)

    def performs(place: int) -> bool:
        _, kind, owner = planned.instants[place]
        prior = place - 2 if kind == "end" else place - 1 if kind == "literals" and owner else None
        if prior is not None and prior not in done:
            return False
        if kind == "start" and place in durations:
            step, _, written = planned.plan[owner]
            if isinstance(bounds := planned.events.bounds(step, run.state.numbers), DurationBounds):
                durations[place] = durations[place + 2] = bounds.nearest(written)
        run.duration = durations.get(place)
        if (changes := run.attempt(planned.steps[place])) is None:
            return False
        due = invariants.reading(fact for fact, _ in changes)
        opened, closed = planned.opened(place), planned.closed(place)
        tested = [each for each in (*due, *opened) if guarded and each not in closed]
        if any(run.attempt(planned.steps[invariant]) is None for invariant in tested):
            run.undo(changes)
            return False
        invariants.update(opened, closed)
        done[place] = None
        return True

    waiting: list[int] = []
    for place in order:
        if not performs(place):
            waiting.append(place)
            continue
        while (ready := next(filter(performs, waiting), None)) is not None:
            waiting.remove(ready)
    return None if waiting else rescheduled(planned, order=list(done))
