"""Re-timing of a temporal plan: its events in an order that runs, then at their earliest times."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from satplan.model.components import strong_components
from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.model.source import Diagnostic, InputError, Source
from satplan.plans.replay import InvalidPlan
from satplan.plans.schedule import DeorderedPlan, Schedule
from satplan.plans.simulation import (
    DurationBounds,
    OverAllConditions,
    Simulation,
    TimedStep,
    timed_steps,
)
from satplan.plans.temporal_net import timed_net
from satplan.semantics.actions import Interpreter
from satplan.semantics.interference import READS
from satplan.semantics.snap import GAP, GAP_TIME, in_ticks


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
) -> DeorderedPlan | None:
    """The net of the same events at their earliest times, if that is a valid plan.

    They keep their order, unless one is given. Another `model` may differ in durations, and in the
    times of its moments.
    """
    model, order = model or planned.model, linearised(planned) if order is None else order
    events = [planned.event(planned.instants[place]) for place in order]
    with suppress(InvalidPlan):
        if timed := timed_net(model, events, gap):
            Simulation(model, timed_steps(timed.steps, timed.schedule)).checked()
            return timed
    return None


def net_of_valid_plan(planned: Simulation, source: Source) -> DeorderedPlan:
    """The net, in which events come closer than `GAP` only if they must, and then as planned.

    Raises `InputError` if it has no net.
    """
    if timed := rescheduled(planned):
        return timed
    if timed := rescheduled(planned, gap=min(GAP, in_ticks(planned.least_gap() or GAP_TIME))):
        return timed
    message = "the plan is valid, but no times were found for it with the stated durations"
    hint = "it holds only because its written durations are a little off; correct them"
    raise InputError([Diagnostic("unsupported", message, source.name, hint=hint)])


def _writers_first(planned: Simulation, places: list[int]) -> list[int]:
    """The events, each after those that write what its invariant reads."""
    # A start may give, and an end may take, what the invariant of another needs.
    writers: defaultdict[Atom, list[int]] = defaultdict(list)
    for place in places:
        for fact, mode in planned.modes[place].items():
            writers[fact] += [place] * (mode != READS)
    awaited = {
        place: [
            writer
            for invariant in planned.opened(place) + planned.closed(place)
            for fact in planned.modes[invariant]
            for writer in writers[fact]
        ]
        for place in reversed(places)
    }
    return [place for group in strong_components(awaited) for place in group]


_ENDS_LAST = ("start", "literals", "end")


def retimings(model: Model, plan: Sequence[TimedStep]) -> Iterator[Schedule]:
    """Valid schedules of the same actions. That there is none proves nothing."""
    planned = Simulation(model, plan)
    if schedule := _in_written_order(planned):
        yield schedule
    allowed = list(map(_with_allowed_duration, plan, planned.bounds))
    if allowed != list(plan) and (schedule := _in_written_order(Simulation(model, allowed))):
        yield schedule
    one_by_one = [at for at, instant in enumerate(planned.instants) if instant.kind != "during"]
    ends_last = sorted(one_by_one, key=lambda at: _ENDS_LAST.index(planned.instants[at].kind))
    for order in one_by_one, ends_last:
        if schedule := _scheduled(planned, order, guarded=True):
            yield schedule


def _in_written_order(planned: Simulation) -> Schedule | None:
    """A schedule in which events keep their order where they can run in it, and otherwise wait."""
    order = linearised(planned)
    # Events that give or take each other's invariants wait for ever, unless those are left aside.
    return _scheduled(planned, order, guarded=True) or _scheduled(planned, order, guarded=False)


def _with_allowed_duration(timed: TimedStep, bounds: DurationBounds | str | None) -> TimedStep:
    if not isinstance(bounds, DurationBounds) or bounds.admit(timed.duration):
        return timed
    too_long = bounds.longest is not None and timed.duration > bounds.longest
    nearest = bounds.longest if too_long else bounds.least
    return timed._replace(duration=max(nearest or Fraction(0), Fraction(0)))


def _scheduled(planned: Simulation, order: list[int], guarded: bool) -> Schedule | None:
    sequence = _Dispatcher(planned, guarded).sequence(order)
    timed = None if sequence is None else rescheduled(planned, order=sequence)
    return timed.schedule if timed else None


class _Dispatcher:
    """Runs events in a given order, except that one that cannot run yet waits until it can."""

    def __init__(self, planned: Simulation, guarded: bool) -> None:
        self._planned, self._guarded = planned, guarded
        self._run = Interpreter(planned.events.model)
        self._invariants = OverAllConditions(planned.modes)
        self._done: dict[int, None] = {}

    def sequence(self, order: list[int]) -> list[int] | None:
        """The order in which the events run, or None if one never gets its turn."""
        waiting: list[int] = []
        for place in order:
            if not self._performs(place):
                waiting.append(place)
                continue
            while (ready := next(filter(self._performs, waiting), None)) is not None:
                waiting.remove(ready)
        return None if waiting else list(self._done)

    def _performs(self, place: int) -> bool:
        planned, run = self._planned, self._run
        _, kind, owner = planned.instants[place]
        prior = place - 2 if kind == "end" else place - 1 if kind == "literals" and owner else None
        if prior is not None and prior not in self._done:
            return False
        if (changes := run.attempt(planned.steps[place])) is None:
            return False
        due = self._invariants.reading(fact for fact, _ in changes)
        opened, closed = planned.opened(place), planned.closed(place)
        tested = [each for each in (*due, *opened) if self._guarded and each not in closed]
        if any(run.attempt(planned.steps[invariant]) is None for invariant in tested):
            run.undo(changes)
            return False
        self._invariants.update(opened, closed)
        self._done[place] = None
        return True
