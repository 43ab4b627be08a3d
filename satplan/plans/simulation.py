"""Runs a timed plan against the model as written, by the rules of PDDL 2.1 and 2.2.

Events with one time are one happening. Their conditions are tested in the state before it, they
may not conflict by the rule for a parallel step, and their effects apply at once. An invariant must
hold after every happening from its action's start to the last before its end. The goal is tested
after the last timed literal, even if the plan ends sooner.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.plans.conflicts import Clash, simultaneous_clashes
from satplan.plans.replay import InvalidPlan, Replay
from satplan.plans.schedule import Schedule
from satplan.semantics.expressions import duration_meters, ticks
from satplan.semantics.interference import Modes, conflict, fact_accesses, static_world
from satplan.semantics.snap import TICKS, Event, EventKind, SnapActions

DURATION_TOLERANCE = Fraction(1, 100)


class TimedStep(NamedTuple):
    step: Step
    start: Fraction
    duration: Fraction
    """0 for a plain action."""


class Instant(NamedTuple):
    time: Fraction
    kind: EventKind
    owner: int
    """A position in the plan; for `literals`, in `SnapActions.moments`."""


class Bounds(NamedTuple):
    """On a duration."""

    least: Fraction
    longest: Fraction | None

    def admit(self, duration: Fraction) -> bool:
        least, longest = self
        if least == longest:
            return duration == least or abs(duration - least) < DURATION_TOLERANCE
        excess = 0 if longest is None else duration - longest
        return duration >= 0 and max(least - duration, excess) <= DURATION_TOLERANCE


class Lack(NamedTuple):
    """An event, or the goal if `at` is None, needs `fact`. `changed_by` brought about `change`."""

    at: Instant | None
    fact: str
    changed_by: Instant | None = None
    change: str | None = None


def timed_steps(steps: Sequence[Step], schedule: Schedule) -> list[TimedStep]:
    """Each action of a schedule at its earliest time."""
    rows = zip(steps, schedule.times, schedule.actions, strict=True)
    return [TimedStep(step, times.earliest, action.duration) for step, times, action in rows]


def replay_timed(model: Model, timed_steps: Sequence[TimedStep]) -> Fraction:
    """The cost of a plan that holds. Raises `InvalidPlan` for any other."""

    def invalid(at: Instant | None, need: str) -> InvalidPlan:
        if at is None or at.kind == "literals":
            return InvalidPlan(None, None, need)
        when = f"{at.kind}, time {float(at.time)}"
        return InvalidPlan(at.owner, f"{model.show_step(timed_steps[at.owner].step)} {when}", need)

    course = Simulation(model, timed_steps)
    for position, (_, start, duration) in enumerate(timed_steps):
        bounds = course.bounds[position]
        if start < 0 or (isinstance(bounds, Bounds) and not bounds.admit(duration)):
            raise invalid(Instant(start, "start", position), "another start or duration")
    for first, second, fact, _ in course.clashes():
        one, other = course.instants[first], course.instants[second]
        raise invalid(other if one.kind == "literals" else one, f"{model.show(fact)} to itself")
    if course.lack:
        raise invalid(course.lack.at, course.lack.fact)
    return course.cost


def duration_bounds(model: Model, steps: Sequence[Step]) -> list[Bounds | str | None]:
    """None for a plain action, and for one whose duration has no value, what is missing."""
    world, meters = static_world(model), duration_meters(model)

    def bounds(step: Step) -> Bounds | str:
        values = []
        for meter in meters[step.action]:
            value = meter.read(world, model.binding(step))
            if not isinstance(value, Fraction):
                return f"a value for {model.show(value) if value else 'its duration'}"
            values.append(value)
        return Bounds(values[0], values[1] if values[1:] else None)

    known = {step: bounds(step) for step in dict.fromkeys(steps) if step.action in meters}
    return [known.get(step) for step in steps]


class Invariants:
    """Those in force, by the facts that they read: only a change of these can break them."""

    def __init__(self, modes: Sequence[Modes]) -> None:
        self._modes = modes
        self._readers: defaultdict[Atom, dict[int, None]] = defaultdict(dict)

    def reading(self, facts: Iterable[Atom]) -> dict[int, None]:
        return {reader: None for fact in facts for reader in self._readers.get(fact, ())}

    def update(self, opened: Iterable[int], closed: Iterable[int]) -> None:
        for invariant in opened:
            for fact in self._modes[invariant]:
                self._readers[fact][invariant] = None
        for invariant in closed:
            for fact in self._modes[invariant]:
                self._readers[fact].pop(invariant, None)


class Simulation:
    """What happens in a timed plan. It goes on past its first `lack`, to find every conflict."""

    def __init__(self, model: Model, plan: Sequence[TimedStep]) -> None:
        self.events = SnapActions(model)
        self.bounds = duration_bounds(model, [timed.step for timed in plan])
        self.cost = Fraction(0)
        self.lack: Lack | None = None
        self._plan = plan
        self.instants = list(self._instants())
        """Action by action, as start, `during` and end; then the timed literals."""
        self.steps = steps = tuple(
            self.events.instance(self.event(instant)) for instant in self.instants
        )
        self._run = Replay(self.events.model, steps)
        self.modes = fact_accesses(self.events.model, steps)
        self._invariants = Invariants(self.modes)
        self.happenings = self._happenings()
        """Positions in `instants`."""
        for happening in self.happenings:
            self._happen(happening)
        try:
            self._run.reach_goal()
        except InvalidPlan as invalid:
            self._fail(None, invalid)

    def event(self, instant: Instant) -> Event:
        if instant.kind == "literals":
            return Event("literals", Step(instant.owner, ()))
        return Event(instant.kind, self._plan[instant.owner].step)

    def opened(self, place: int) -> list[int]:
        """The invariant, if any, that comes into force with this instant."""
        _, kind, owner = self.instants[place]
        return [place + 1] if kind == "start" and self.bounds[owner] is not None else []

    def closed(self, place: int) -> list[int]:
        return [place - 1] if self.instants[place].kind == "end" else []

    def clashes(self) -> Iterator[Clash]:
        """Between `instants`."""
        for happening in self.happenings:
            if len(happening) > 1:
                yield from simultaneous_clashes({place: self.modes[place] for place in happening})

    def least_gap(self) -> Fraction | None:
        """The least time between two happenings that interfere, unless the task fixes it."""
        latest: defaultdict[Atom, dict[tuple[int, bool], Instant]] = defaultdict(dict)
        least = None
        for place in (place for happening in self.happenings for place in happening):
            at = self.instants[place]
            by_clock = at.kind == "literals"
            for fact, mode in self.modes[place].items():
                for (other_mode, other_by_clock), other in latest[fact].items():
                    fixed = by_clock == other_by_clock and (by_clock or at.owner == other.owner)
                    if not fixed and conflict(mode, other_mode) and (gap := at.time - other.time):
                        least = min(gap, least or gap)
                latest[fact][mode, by_clock] = at
        return least

    def _instants(self) -> Iterator[Instant]:
        for position, (_, start, duration) in enumerate(self._plan):
            yield Instant(start, "start", position)
            if self.bounds[position] is not None:
                yield Instant(start, "during", position)
                yield Instant(start + duration, "end", position)
        for position, moment in enumerate(self.events.moments):
            yield Instant(Fraction(moment.time, TICKS), "literals", position)

    def _happenings(self) -> list[list[int]]:
        times, _ = ticks([instant.time for instant in self.instants])
        events = (place for place, instant in enumerate(self.instants) if instant.kind != "during")
        together = groupby(sorted(events, key=times.__getitem__), times.__getitem__)
        return [list(places) for _, places in together]

    def _happen(self, happening: list[int]) -> None:
        run, time = self._run, self.instants[happening[0]].time
        for place in happening:
            self._check(place, self.instants[place].time)
        changed = run.happen({place: run.effects(run.steps[place]) for place in happening})
        opened = [invariant for place in happening for invariant in self.opened(place)]
        closed = {invariant for place in happening for invariant in self.closed(place)}
        for invariant in self._invariants.reading(dict(changed)) | dict.fromkeys(opened):
            if invariant not in closed:
                self._check(invariant, time)
        self._invariants.update(opened, closed)

    def _check(self, place: int, time: Fraction) -> None:
        if self.lack:
            return
        at = self.instants[place]
        try:
            cost = self._run.check(place)
        except InvalidPlan as invalid:
            self._fail(at._replace(time=time), invalid)
            return
        if at.kind == "start":
            self.cost += cost
            if isinstance(missing := self.bounds[at.owner], str):
                self.lack = Lack(at, missing)

    def _fail(self, at: Instant | None, invalid: InvalidPlan) -> None:
        cause = invalid.cause
        culprit = (self.instants[cause.position], cause.fact) if cause else (None, None)
        self.lack = self.lack or Lack(at, invalid.fact, *culprit)
