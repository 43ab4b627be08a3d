"""The execution of a plan as happenings, by the rules of PDDL 2.1 (Fox and Long) and 2.2.

Events with one time are one happening. Their conditions are tested in the state before it, they
may not conflict by the rule for a parallel step, and their effects apply at once. An invariant must
hold after every happening from its action's start to the last before its end. The goal is tested
after the last timed literal, even if the plan ends sooner.

In a task that is not temporal, each action is one event and a happening of its own.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from typing import Generic, NamedTuple

from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.plans.conflicts import Interference, Span, interferences
from satplan.plans.replay import BrokenConstraint, InvalidPlan, Replay, Trace
from satplan.plans.schedule import Schedule
from satplan.plans.shortfalls import Place, Shortfall
from satplan.semantics.expressions import ticks
from satplan.semantics.interference import Modes, conflict
from satplan.semantics.snap import TICKS, DurationBounds, Event, EventKind, SnapActions, in_ticks


class TimedStep(NamedTuple):
    """An action with its times."""

    step: Step
    start: Fraction
    duration: Fraction
    """0 for a plain action."""


class Instant(NamedTuple):
    """An event of a plan, at its time."""

    time: Fraction
    kind: EventKind
    owner: int
    """A position in the plan; for `literals`, in `SnapActions.moments`."""


class Flaw(NamedTuple, Generic[Place]):
    """An unmet condition: an event, or the goal if `at` is None, needs `fact`.

    `changed_by` is the event that clobbered it, by bringing about `change`.
    """

    at: Place | None
    fact: str
    changed_by: Place | None = None
    change: str | None = None
    numbers: Shortfall[Place] | None = None
    broken: str | None = None
    """If given, `fact` is a hard constraint, and this says why it does not hold."""


def timed_steps(steps: Sequence[Step], schedule: Schedule) -> list[TimedStep]:
    """Each action of a schedule at its earliest time."""
    rows = zip(steps, schedule.times, schedule.actions, strict=True)
    return [TimedStep(step, times.earliest, action.duration) for step, times, action in rows]


class OverAllConditions:
    """The `over all` conditions in force, by the facts that they read and that can break them."""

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
    """A plan, run up to its first flaw.

    Unless the task is temporal, the actions run in the order given, and `spans` says which overlap.
    With `linked`, the trace has the causal links between `instants`.
    """

    def __init__(
        self,
        model: Model,
        plan: Sequence[TimedStep],
        spans: Sequence[Span] = (),
        linked: bool = False,
    ) -> None:
        self.model, self.plan, self._spans = model, plan, spans
        self.events = SnapActions.shared(model)
        self.bounds = [self.events.bounds(timed.step) for timed in plan]
        """Those that depend on the state are known once the run has reached their start."""
        self.instants = list(self._instants())
        """Action by action, as start, `during` and end; then the timed literals."""
        self.steps = tuple(map(self.events.instance, map(self.event, self.instants)))
        self.happenings = self._happenings()
        """Positions in `instants`."""
        self.flaw: Flaw[Instant] | None = None
        self.trace = self._run(Replay(self.events.model, self.steps, linked))
        """None if there is a flaw."""

    @cached_property
    def modes(self) -> list[Modes]:
        """How each of the `instants` touches facts."""
        return self.events.accesses(self.steps)

    @cached_property
    def makespan(self) -> Fraction:
        return max((start + duration for _, start, duration in self.plan), default=Fraction(0))

    @cached_property
    def durations(self) -> dict[int, Fraction]:
        """What `?duration` stands for, in those of the `instants` that may use it."""
        users = self.events.duration_dependent
        return {
            place: self.plan[owner].duration
            for place, (_, kind, owner) in enumerate(self.instants if users else ())
            if kind != "literals" and self.plan[owner].step.action in users
        }

    def checked(self) -> Trace:
        """The trace of a valid plan. Raises `InvalidPlan` for any other."""
        for position, (_, start, duration) in enumerate(self.plan):
            bounds = self.bounds[position]
            if start < 0 or (isinstance(bounds, DurationBounds) and not bounds.admit(duration)):
                raise self._invalid(Instant(start, "start", position), "another start or duration")
        for first, second, fact, _ in self.interferences():
            at = self.instants[second if self.instants[first].kind == "literals" else first]
            raise self._invalid(at, f"{self.model.show(fact)} to itself")
        if self.flaw and self.flaw.broken:
            where = self._invalid(self.flaw.at, self.flaw.fact)
            raise BrokenConstraint(where.index, where.action, where.fact, self.flaw.broken)
        if self.flaw:
            raise self._invalid(self.flaw.at, self.flaw.fact)
        assert self.trace
        return self.trace

    def event(self, instant: Instant) -> Event:
        _, kind, owner = instant
        if kind == "literals":
            return Event(kind, Step(owner, ()))
        step, _, duration = self.plan[owner]
        events = self.events
        matters = step.action in events.duration_dependent or step.action in events.state_dependent
        return Event(kind, step, in_ticks(duration) if matters else None)

    def opened(self, place: int) -> list[int]:
        """The invariant, if any, that comes into force with this instant."""
        _, kind, owner = self.instants[place]
        return [place + 1] if kind == "start" and self.bounds[owner] is not None else []

    def closed(self, place: int) -> list[int]:
        return [place - 1] if self.instants[place].kind == "end" else []

    def guarded(self, place: int) -> Modes:
        """What the invariant reads that this instant opens or closes."""
        return next((self.modes[at] for at in self.opened(place) + self.closed(place)), {})

    def interferences(self) -> Iterator[Interference]:
        """The interferences between `instants` that overlap."""
        if self._spans:
            yield from interferences(self.model, [timed.step for timed in self.plan], self._spans)
            return
        crowds = [happening for happening in self.happenings if happening[1:]]
        places = [place for crowd in crowds for place in crowd]
        spans = [Span(at, at + 1) for at, crowd in enumerate(crowds) for _ in crowd]
        steps, modes = [self.steps[at] for at in places], [self.modes[at] for at in places]
        for first, second, fact, kind in interferences(self.events.model, steps, spans, modes):
            yield Interference(places[first], places[second], fact, kind)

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
        for position, (_, start, duration) in enumerate(self.plan):
            yield Instant(start, "start", position)
            if self.bounds[position] is not None:
                yield Instant(start, "during", position)
                yield Instant(start + duration, "end", position)
        for position, moment in enumerate(self.events.moments):
            yield Instant(Fraction(moment.time, TICKS), "literals", position)

    def _happenings(self) -> list[list[int]]:
        if not self.model.temporal:
            return [[place] for place in range(len(self.instants))]
        times, _ = ticks([instant.time for instant in self.instants])
        events = (place for place, instant in enumerate(self.instants) if instant.kind != "during")
        together = groupby(sorted(events, key=times.__getitem__), times.__getitem__)
        return [list(places) for _, places in together]

    def _run(self, run: Replay) -> Trace | None:
        in_force = OverAllConditions(self.modes) if any(self.bounds) else None
        run.durations = self.durations
        try:
            for happening in self.happenings:
                for _, kind, owner in map(self.instants.__getitem__, happening):
                    if kind == "start" and self.events.state_dependent:
                        step = self.plan[owner].step
                        self.bounds[owner] = self.events.bounds(step, run.state.numbers)
                changed = run.perform(*happening)
                if in_force is None:
                    continue
                for at in map(self.instants.__getitem__, happening):
                    if at.kind == "start" and isinstance(missing := self.bounds[at.owner], str):
                        self.flaw = Flaw(at, missing)
                        return None
                opened = [invariant for place in happening for invariant in self.opened(place)]
                closed = {invariant for place in happening for invariant in self.closed(place)}
                for invariant in in_force.reading(dict(changed)) | dict.fromkeys(opened):
                    if invariant not in closed:
                        run.check(invariant)
                in_force.update(opened, closed)
            times = [Fraction(0), *(self.instants[at[0]].time for at in self.happenings)]
            trace = run.finish(self.makespan, times) if self.model.temporal else run.finish()
            return replace(trace, steps=tuple([timed.step for timed in self.plan]))
        except InvalidPlan as invalid:
            if broken := invalid if isinstance(invalid, BrokenConstraint) else run.broken():
                culprit = None if broken.index is None else self.instants[broken.index]
                self.flaw = Flaw(culprit, broken.fact, broken=broken.why)
                return None
            needy, cause = None, invalid.cause
            if invalid.index is not None:
                # An invariant fails at the time of the happening that breaks it.
                needy = self.instants[invalid.index]._replace(time=self.instants[happening[0]].time)
            culprit, change = (self.instants[cause[0]], cause[1]) if cause else (None, None)
            instants = self.instants
            numbers = invalid.numbers.placed(lambda at: instants[at]) if invalid.numbers else None
            self.flaw = Flaw(needy, invalid.fact, culprit, change, numbers)
            return None

    def _invalid(self, at: Instant | None, need: str) -> InvalidPlan:
        if at is None or at.kind == "literals":
            return InvalidPlan(None, None, need)
        action = self.model.show_step(self.plan[at.owner].step)
        return InvalidPlan(at.owner, f"{action} {at.kind}, time {float(at.time)}", need)
