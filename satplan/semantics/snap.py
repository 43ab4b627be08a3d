"""The instants of a temporal task: starts, ends, and the moments of its timed literals.

Each is an ordinary action of `SnapActions.model`, so replay and the rule for conflicts apply to it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import groupby
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from satplan.model.formulas import TRUE, And, Atom
from satplan.model.lifted import Action, Case, Durative, Effect, Model, Quantity, Step, TimedLiteral
from satplan.model.numeric import Comparison, Update
from satplan.semantics.expressions import duration_meters
from satplan.semantics.interference import READS, Modes, contested, fact_accesses, static_world
from satplan.semantics.support import conjunct_atoms, is_conjunctive

TICKS = 10**6
"""In one unit of time. Durations are rounded to ticks first, so printed times are exact."""
GAP = TICKS // 100
"""Between events that interfere. An invariant needs none from what gives or takes it."""
GAP_TIME = Fraction(GAP, TICKS)
DURATION_TOLERANCE = Fraction(1, 100)
ENDLESS = 1 << 200
_ZERO = Fraction(0)
FREE: Quantity = (Case((_ZERO,)),)
_INSTANT = Durative(TRUE, TRUE, (), None)

EventKind: TypeAlias = Literal["start", "during", "end", "literals"]
_PARTS: tuple[EventKind, ...] = ("start", "during", "end")


class Event(NamedTuple):
    """A plain action has only a start. `during` is no instant: it stands for the invariant."""

    kind: EventKind
    step: Step
    """Of the temporal model. For `literals` its action is an index into `SnapActions.moments`."""
    duration: int | None = None
    """The ticks wanted for an action whose effects use `?duration`; None is the least.

    It counts on the start. On an end it only tells apart runs of one action that overlap.
    """


class Moment(NamedTuple):
    time: int
    effects: tuple[Effect, ...]
    updates: tuple[Update, ...] = ()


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

    def nearest(self, duration: Fraction | None) -> Fraction:
        """The duration if it is admitted, and otherwise the bound that it passes, or the least."""
        if duration is not None and self.admit(duration):
            return duration
        too_long = duration is not None and self.longest is not None and duration > self.longest
        return max((self.longest if too_long else self.least) or _ZERO, _ZERO)


class EventAccess(NamedTuple):
    """What an event depends on, and how long its action may take."""

    modes: Modes
    """A start reads the changing numbers in the bounds on its duration."""
    guarded: Modes
    """What the invariant of its action reads."""
    lengths: tuple[int, int] | None
    """The least and the most ticks; None if the action cannot run. See `SnapActions.bounds`."""


def in_ticks(time: Fraction) -> int:
    return round(time * TICKS)


class SnapActions:
    _latest: ClassVar["SnapActions | None"] = None

    @classmethod
    def shared(cls, temporal: Model) -> "SnapActions":
        """The same one for the same task, since a solve checks many plans of one."""
        if (snap := cls._latest) is None or snap.temporal is not temporal:
            snap = cls._latest = cls(temporal)
        return snap

    def __init__(self, temporal: Model) -> None:
        self.temporal = temporal
        together = groupby(temporal.timed_literals, lambda at: in_ticks(at.time))
        self.moments = [_moment(time, list(literals)) for time, literals in together]
        duratives = {at: temporal.actions[at] for at in temporal.duratives}
        self.state_dependent = frozenset(
            at for at, each in duratives.items() if any(map(temporal.varies, each.duration_bounds))
        )
        """The actions whose duration depends on the state at their start."""
        self.duration_dependent = frozenset(
            at for at, each in duratives.items() if each.uses_duration
        )
        """The actions whose effects use `?duration`."""
        comparisons = dict(temporal.comparisons)
        actions = [
            part for each in temporal.actions for part in _parts(temporal, each, comparisons)
        ]
        actions += [
            Action(Atom("time passes"), (), TRUE, effects, FREE, updates=updates)
            for _, effects, updates in self.moments
        ]
        self.model = replace(
            temporal, actions=tuple(actions), timed_literals=(), comparisons=comparisons
        )
        self._world, self._meters = static_world(temporal), duration_meters(temporal)
        self._accesses: dict[Step, Modes] = {}
        self._static_bounds = cache(self._read_bounds)
        self._choices = {
            at
            for at, durative in temporal.duratives.items()
            if not is_conjunctive(temporal, durative.invariant)
        }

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

    def accesses(self, steps: Sequence[Step]) -> list[Modes]:
        """As `fact_accesses` in `model`. A plan's net and its replay ask about the same steps."""
        if (known := self._accesses).keys() != set(steps):
            known = self._accesses = dict(zip(steps, fact_accesses(self.model, steps), strict=True))
        return [known[step] for step in steps]

    def touches(self, events: Sequence[Event]) -> list[EventAccess]:
        steps = list(dict.fromkeys(event.step for event in events if self.is_durative(event)))
        asked = [*events, *(Event(kind, step) for step in steps for kind in _PARTS)]
        accesses = self.accesses([self.instance(event) for event in asked])
        own, rest = accesses[: len(events)], iter(accesses[len(events) :])
        of_action = {
            step: (during, lengths(self.bounds(step), start, end))
            for step, start, during, end in zip(steps, rest, rest, rest, strict=True)
        }
        return [
            EventAccess(modes, *of_action[event.step])
            if self.is_durative(event)
            else EventAccess(modes, {}, (0, 0))
            for event, modes in zip(events, own, strict=True)
        ]

    def has_choices(self, step: Step) -> bool:
        """Whether the invariant may rest on one fact or value at first, and on another later."""
        return step.action in self._choices

    def choices(self, step: Step, guarded: Modes) -> list[Atom]:
        """Of the facts and terms that the invariant reads, those that it does not hold fixed."""
        if not self.has_choices(step):
            return []
        binding, invariant = (
            self.temporal.binding(step),
            self.temporal.duratives[step.action].invariant,
        )
        fixed = {atom.bind(binding) for atom in conjunct_atoms(invariant) if atom}
        return [fact for fact in guarded if fact not in fixed]

    def bounds(
        self, step: Step, numbers: Mapping[Atom, Fraction] | None = None
    ) -> DurationBounds | str | None:
        """An action's bounds: None if it is plain, and what is missing if they have no value.

        Those of a `state_dependent` action take the `numbers` just before its start. Without them
        they admit any duration.
        """
        if step.action in self.state_dependent:
            return (
                DurationBounds(_ZERO, None) if numbers is None else self._read_bounds(step, numbers)
            )
        return self._static_bounds(step) if step.action in self._meters else None

    def _read_bounds(
        self, step: Step, numbers: Mapping[Atom, Fraction] | None = None
    ) -> DurationBounds | str:
        values = []
        for meter in self._meters[step.action]:
            value = meter.read(self._world, self.temporal.binding(step), numbers)
            if not isinstance(value, Fraction):
                return f"a value for {self.model.show(value) if value else 'its duration'}"
            values.append(value)
        return DurationBounds(values[0], values[1] if values[1:] else None)


def lengths(
    bounds: DurationBounds | str | None,
    start: Modes,
    end: Modes,
    rounded: Callable[[Fraction], int] = round,
) -> tuple[int, int] | None:
    """The least and the most ticks of an action with these events; None if it cannot run."""
    if not isinstance(bounds, DurationBounds):
        return None
    least = max(rounded(bounds.least * TICKS), 0)
    most = ENDLESS if bounds.longest is None else rounded(bounds.longest * TICKS)
    if most <= 0 and contested(start, end):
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


def _moment(time: int, literals: list[TimedLiteral]) -> Moment:
    effects = [Effect(each.atom, each.adds) for each in literals if each.value is None]
    values = {each.atom: each.value for each in literals if each.value is not None}
    return Moment(time, tuple(effects), tuple(Update(*each, False) for each in values.items()))


def _parts(
    model: Model, action: Action, comparisons: dict[str, Comparison]
) -> tuple[Action, Action, Action]:
    """The start needs a value for each bound that depends on the state, and so reads its terms."""
    invariant, end_condition, end_effects, _, end_updates = action.durative or _INSTANT
    call, parameters = action.call, action.parameters
    bounds = dict.fromkeys(filter(model.varies, action.duration_bounds))
    valued = [Comparison("=", bound, bound).atom(comparisons) for bound in bounds]
    needs = And((action.precondition, *valued)) if valued else action.precondition
    return (
        Action(call, parameters, needs, action.effects, action.cost, updates=action.updates),
        Action(call, parameters, invariant, (), FREE),
        Action(call, parameters, end_condition, end_effects, FREE, updates=end_updates),
    )
