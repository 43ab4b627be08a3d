"""The instants of a temporal task: starts, ends, and the moments of its timed literals.

Each is an ordinary action of `SnapActions.model`, so replay and the rule for conflicts apply to it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

from satplan.model.formulas import TRUE, Atom
from satplan.model.lifted import Action, Case, Durative, Effect, Model, Quantity, Step
from satplan.semantics.expressions import duration_meters
from satplan.semantics.interference import READS, Modes, contested, fact_accesses, static_world
from satplan.semantics.support import is_conjunctive

TICKS = 10**6
"""In one unit of time. Durations are rounded to ticks first, so printed times are exact."""
GAP = TICKS // 100
"""Between events that interfere. An invariant needs none from what gives or takes it."""
GAP_TIME = Fraction(GAP, TICKS)
DURATION_TOLERANCE = Fraction(1, 100)
ENDLESS = 1 << 200
FREE: Quantity = (Case((Fraction(0),)),)
_INSTANT = Durative(TRUE, TRUE, (), None)

EventKind: TypeAlias = Literal["start", "during", "end", "literals"]
_PARTS: tuple[EventKind, ...] = ("start", "during", "end")


class Event(NamedTuple):
    """A plain action has only a start. `during` is no instant: it stands for the invariant."""

    kind: EventKind
    step: Step
    """Of the temporal model. For `literals` its action is an index into `SnapActions.moments`."""


class Moment(NamedTuple):
    time: int
    effects: tuple[Effect, ...]


class DurationBounds(NamedTuple):
    """The least and the longest duration that an action may have."""

    least: Fraction
    longest: Fraction | None

    def admit(self, duration: Fraction) -> bool:
        least, longest = self
        if least == longest:
            return duration == least or abs(duration - least) < DURATION_TOLERANCE
        excess = 0 if longest is None else duration - longest
        return duration >= 0 and max(least - duration, excess) <= DURATION_TOLERANCE


class EventAccess(NamedTuple):
    """What an event depends on, and how long its action may take."""

    modes: Modes
    guarded: Modes
    """What the invariant of its action reads."""
    lengths: tuple[int, int] | None
    """The least and the most ticks; None if the action cannot run."""


def in_ticks(time: Fraction) -> int:
    return round(time * TICKS)


class SnapActions:
    def __init__(self, temporal: Model) -> None:
        self.temporal = temporal
        self.moments = [
            Moment(time, tuple(Effect(literal.atom, literal.adds) for literal in literals))
            for time, literals in groupby(temporal.timed_literals, lambda at: in_ticks(at.time))
        ]
        actions = [part for action in temporal.actions for part in _parts(action)]
        actions += [Action(Atom("time passes"), (), TRUE, at.effects, FREE) for at in self.moments]
        self.model = replace(temporal, actions=tuple(actions), timed_literals=())
        self._world, self._meters = static_world(temporal), duration_meters(temporal)
        self._bounds: dict[Step, DurationBounds | str] = {}

    def of(self, step: Step) -> list[Event]:
        """The events of an action, one straight after the other."""
        start = Event("start", step)
        return [start, Event("end", step)] if step.action in self._meters else [start]

    def is_durative(self, event: Event) -> bool:
        return event.kind != "literals" and event.step.action in self._meters

    def completed(self, events: Sequence[Event]) -> list[Event]:
        """With the timed literals that are still to come after these events."""
        passed = sum(event.kind == "literals" for event in events)
        later = range(passed, len(self.moments))
        return [*events, *(Event("literals", Step(moment, ())) for moment in later)]

    def instance(self, event: Event) -> Step:
        """The event as an action of `model`."""
        action, objects = event.step
        if event.kind == "literals":
            return Step(len(_PARTS) * len(self.temporal.actions) + action, ())
        return Step(len(_PARTS) * action + _PARTS.index(event.kind), objects)

    def touches(self, events: Sequence[Event]) -> list[EventAccess]:
        steps = list(dict.fromkeys(event.step for event in events if self.is_durative(event)))
        asked = [*events, *(Event(kind, step) for step in steps for kind in _PARTS)]
        accesses = fact_accesses(self.model, [self.instance(event) for event in asked])
        modes = dict(zip(asked, accesses, strict=True))
        lengths = {step: self._lengths(step, modes) for step in steps}
        return [
            EventAccess(modes[event], modes[Event("during", event.step)], lengths[event.step])
            if self.is_durative(event)
            else EventAccess(modes[event], {}, (0, 0))
            for event in events
        ]

    def has_choices(self, step: Step) -> bool:
        """Whether the invariant may rest on one fact at first, and on another later."""
        durative = self.temporal.actions[step.action].durative or _INSTANT
        return not is_conjunctive(self.model, durative.invariant)

    def bounds(self, step: Step) -> DurationBounds | str | None:
        """An action's bounds: None if it is plain, and what is missing if they have no value."""
        if step.action in self._meters and step not in self._bounds:
            values = []
            for meter in self._meters[step.action]:
                value = meter.read(self._world, self.temporal.binding(step))
                if not isinstance(value, Fraction):
                    return f"a value for {self.model.show(value) if value else 'its duration'}"
                values.append(value)
            self._bounds[step] = DurationBounds(values[0], values[1] if values[1:] else None)
        return self._bounds.get(step)

    def _lengths(self, step: Step, modes: dict[Event, Modes]) -> tuple[int, int] | None:
        if not isinstance(bounds := self.bounds(step), DurationBounds):
            return None
        least = max(in_ticks(bounds.least), 0)
        most = ENDLESS if bounds.longest is None else in_ticks(bounds.longest)
        if most <= 0 and contested(*(modes[event] for event in self.of(step))):
            return None
        return (least, most) if least <= most else None


def watched_by(touch: EventAccess, invariants: Iterable[Modes]) -> Modes:
    """What an event guards: its own invariant, and all of each of these that it writes to.

    Events that write to an invariant with choices then keep their order, though they may coincide,
    so the invariant passes through no new state.
    """
    guarded = touch.guarded
    for invariant in invariants:
        if any(touch.modes.get(fact, READS) != READS for fact in invariant):
            guarded = guarded | invariant
    return guarded


def merged(modes: Modes, others: Modes) -> Modes:
    return modes | {fact: mode | modes.get(fact, 0) for fact, mode in others.items()}


def _parts(action: Action) -> tuple[Action, Action, Action]:
    invariant, end_condition, end_effects, _, end_updates = action.durative or _INSTANT
    call, parameters = action.call, action.parameters
    return (
        Action(
            call,
            parameters,
            action.precondition,
            action.effects,
            action.cost,
            updates=action.updates,
        ),
        Action(call, parameters, invariant, (), FREE),
        Action(call, parameters, end_condition, end_effects, FREE, updates=end_updates),
    )
