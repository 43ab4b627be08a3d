"""New times for the actions of a written plan: its events in an order that runs, then scheduled."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from satplan.model.components import strong_components
from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.model.source import Diagnostic, InputError, Source
from satplan.plans.replay import InvalidPlan
from satplan.plans.schedule import Schedule
from satplan.plans.simulation import (
    Bounds,
    Invariants,
    Simulation,
    TimedStep,
    replay_timed,
    timed_steps,
)
from satplan.plans.temporal_net import TimedNet, timed_net
from satplan.semantics.actions import Interpreter
from satplan.semantics.interference import READS
from satplan.semantics.snap import GAP, GAP_TIME, in_ticks


def linearised(course: Simulation) -> list[int]:
    """Positions in `instants`. In a happening: the ends, the timed literals, and the starts."""
    order = []
    for happening in course.happenings:
        ends, literals, starts = (
            [place for place in happening if course.instants[place].kind == kind]
            for kind in ("end", "literals", "start")
        )
        ends, starts = _writers_first(course, ends[::-1])[::-1], _writers_first(course, starts)
        # An action that takes no time ends in the happening in which it starts.
        brief = {course.instants[start].owner for start in starts}
        late = {end: None for end in ends if course.instants[end].owner in brief}
        order += [*(end for end in ends if end not in late), *literals, *starts, *late]
    return order


def rescheduled(course: Simulation, model: Model | None = None) -> TimedNet | None:
    """The same order of events at its earliest times, if that is a valid plan.

    Another `model` may differ in durations, and in the times of its moments.
    """
    return scheduled(course, linearised(course), model)


def scheduled(
    course: Simulation, order: Iterable[int], model: Model | None = None, gap: int = GAP
) -> TimedNet | None:
    """As `rescheduled`, for any order of the instants."""
    model = model or course.events.temporal
    events = [course.event(course.instants[place]) for place in order]
    with suppress(InvalidPlan):
        if timed := timed_net(model, events, gap):
            replay_timed(model, timed_steps(timed.steps, timed.schedule))
            return timed
    return None


def net_of_valid_plan(course: Simulation, source: Source) -> TimedNet:
    """Events come closer than `GAP` only if they must, and then as the plan has them.

    Raises `InputError` if it has no net.
    """
    order = linearised(course)
    if timed := scheduled(course, order):
        return timed
    gap = min(GAP, in_ticks(course.least_gap() or GAP_TIME))
    if timed := scheduled(course, order, gap=gap):
        return timed
    message = "the plan is valid, but no times were found for it with the stated durations"
    hint = "it holds only because its written durations are a little off; correct them"
    raise InputError([Diagnostic("unsupported", message, source.name, hint=hint)])


def _writers_first(course: Simulation, places: list[int]) -> list[int]:
    """A start may give, and an end may take, what the invariant of another needs."""
    writers: defaultdict[Atom, list[int]] = defaultdict(list)
    for place in places:
        for fact, mode in course.modes[place].items():
            writers[fact] += [place] * (mode != READS)
    awaited = {
        place: [
            writer
            for invariant in course.opened(place) + course.closed(place)
            for fact in course.modes[invariant]
            for writer in writers[fact]
        ]
        for place in reversed(places)
    }
    return [place for group in strong_components(awaited) for place in group]


_ENDS_LAST = ("start", "literals", "end")


def retimings(model: Model, plan: Sequence[TimedStep]) -> Iterator[Schedule]:
    """Valid schedules of the same actions. That there is none proves nothing."""
    course = Simulation(model, plan)
    if schedule := _in_written_order(course):
        yield schedule
    allowed = list(map(_with_allowed_duration, plan, course.bounds))
    if allowed != list(plan) and (schedule := _in_written_order(Simulation(model, allowed))):
        yield schedule
    one_by_one = [at for at, instant in enumerate(course.instants) if instant.kind != "during"]
    ends_last = sorted(one_by_one, key=lambda at: _ENDS_LAST.index(course.instants[at].kind))
    for order in one_by_one, ends_last:
        if schedule := _scheduled(course, order, guarded=True):
            yield schedule


def _in_written_order(course: Simulation) -> Schedule | None:
    """Dependent events keep their order where they can run in it, and otherwise wait."""
    order = linearised(course)
    # Events that give or take each other's invariants wait for ever, unless those are left aside.
    return _scheduled(course, order, guarded=True) or _scheduled(course, order, guarded=False)


def _with_allowed_duration(timed: TimedStep, bounds: Bounds | str | None) -> TimedStep:
    if not isinstance(bounds, Bounds) or bounds.admit(timed.duration):
        return timed
    too_long = bounds.longest is not None and timed.duration > bounds.longest
    nearest = bounds.longest if too_long else bounds.least
    return timed._replace(duration=max(nearest or Fraction(0), Fraction(0)))


def _scheduled(course: Simulation, order: list[int], guarded: bool) -> Schedule | None:
    sequence = _Queue(course, guarded).sequence(order)
    timed = None if sequence is None else scheduled(course, sequence)
    return timed.schedule if timed else None


class _Queue:
    """Runs events in a given order, except that one that cannot run yet waits until it can."""

    def __init__(self, course: Simulation, guarded: bool) -> None:
        self._course, self._guarded = course, guarded
        self._run = Interpreter(course.events.model)
        self._invariants = Invariants(course.modes)
        self._done: dict[int, None] = {}

    def sequence(self, order: list[int]) -> list[int] | None:
        """None if some event never gets its turn."""
        waiting: list[int] = []
        for place in order:
            if not self._performs(place):
                waiting.append(place)
                continue
            while (ready := next(filter(self._performs, waiting), None)) is not None:
                waiting.remove(ready)
        return None if waiting else list(self._done)

    def _performs(self, place: int) -> bool:
        course, run = self._course, self._run
        _, kind, owner = course.instants[place]
        prior = place - 2 if kind == "end" else place - 1 if kind == "literals" and owner else None
        if prior is not None and prior not in self._done:
            return False
        if (changes := run.attempt(course.steps[place])) is None:
            return False
        due = self._invariants.reading(fact for fact, _ in changes)
        opened, closed = course.opened(place), course.closed(place)
        tested = [each for each in (*due, *opened) if self._guarded and each not in closed]
        if any(run.attempt(course.steps[invariant]) is None for invariant in tested):
            run.undo(changes)
            return False
        self._invariants.update(opened, closed)
        self._done[place] = None
        return True
