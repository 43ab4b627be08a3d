"""New times for the actions of a written plan: its events in an order that runs, then scheduled."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from satplan.model.lifted import Model
from satplan.plans.happenings import Bounds, Course, Invariants, TimedStep
from satplan.plans.linearisation import linearised, scheduled
from satplan.plans.replay import Run
from satplan.plans.schedule import Schedule

_ENDS_LAST = ("start", "literals", "end")


def retimings(model: Model, plan: Sequence[TimedStep]) -> Iterator[Schedule]:
    """Valid schedules of the same actions. That there is none proves nothing."""
    course = Course(model, plan)
    if schedule := _in_written_order(course):
        yield schedule
    allowed = list(map(_with_allowed_duration, plan, course.bounds))
    if allowed != list(plan) and (schedule := _in_written_order(Course(model, allowed))):
        yield schedule
    one_by_one = [at for at, instant in enumerate(course.instants) if instant.kind != "during"]
    ends_last = sorted(one_by_one, key=lambda at: _ENDS_LAST.index(course.instants[at].kind))
    for order in one_by_one, ends_last:
        if schedule := _scheduled(course, order, guarded=True):
            yield schedule


def _in_written_order(course: Course) -> Schedule | None:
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


def _scheduled(course: Course, order: list[int], guarded: bool) -> Schedule | None:
    sequence = _Queue(course, guarded).sequence(order)
    timed = None if sequence is None else scheduled(course, sequence)
    return timed.schedule if timed else None


class _Queue:
    """Runs events in a given order, except that one that cannot run yet waits until it can."""

    def __init__(self, course: Course, guarded: bool) -> None:
        self._course, self._guarded = course, guarded
        self._run = Run(course.events.model)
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
