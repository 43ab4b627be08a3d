"""De-ordering of a temporal plan: its events as a simple temporal network, at the earliest times.

Events that interfere keep their order, a gap apart, and durations bound each end from its start.
Every solution of that network runs as the sequence did.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import pairwise
from math import ceil, floor
from typing import TypeVar, cast

from satplan.model.formulas import Atom
from satplan.model.lifted import Model, Step
from satplan.plans.deordering import Edge, Joint, Reason, Reasons, conflict_order, read_links
from satplan.plans.lanes import with_resources
from satplan.plans.levels import When, levels_of
from satplan.plans.replay import InvalidPlan, Link, Replay, Trace
from satplan.plans.safeguards import Safeguard, safeguards
from satplan.plans.schedule import Activity, CausalLink, Schedule, named_links
from satplan.plans.simulation import OverAllConditions
from satplan.plans.stn import Arc, earliest_times
from satplan.plans.val_conflicts import ValConflicts
from satplan.semantics.interference import READS, Modes, contested
from satplan.semantics.snap import (
    ENDLESS,
    GAP,
    TICKS,
    DurationBounds,
    Event,
    SnapActions,
    lengths,
    merged,
)

AnyLink = TypeVar("AnyLink", Link, CausalLink)


class EventNetwork:
    """The temporal network of a sequence of events. Raises `InvalidPlan` if they do not replay.

    Timed literals may be missing from the end. Events between which an invariant is false are made
    to coincide. A duration that effects use is held fixed. It is rounded to the nearest tick, or if
    the events do not replay then, up or else down. Constraints see no state between an event that
    is `joined` and the next.
    """

    def __init__(self, model: Model, events: Sequence[Event], joined: Container[int] = ()) -> None:
        self._joined = joined
        self._instants = instants = SnapActions.shared(model)
        self._events = instants.completed(events)
        self._ends = _ends(self._events)
        """For the start of each action, its end. A plain action is its own."""
        self._touches = instants.touches(self._events)
        self._lapses: dict[int, InvalidPlan] = {}
        """For each event after which an invariant is false, what that lacks."""
        self.lengths = {start: self._touches[start].lengths for start in self._ends}
        """For the start of each action, its least and its most ticks."""
        self._inexact = False
        """Whether rounding has changed a duration that effects use."""
        self._trace = self._best_replay()
        steps = list(map(instants.instance, self._events if self._trace.kept else ()))
        self._safeguards = list(safeguards(instants.model, steps, self._trace.kept, joined))
        self._chosen: list[int] = []
        """The times of the events in the last net."""

    def net(self, gap: int = GAP) -> Schedule | None:
        """None if no times fit. Raises `InvalidPlan` if an invariant cannot be kept."""
        modes, guarded = [touch.modes for touch in self._touches], list(self._guarded())
        lags = dict.fromkeys(self._dependent(guarded), 0)
        lags |= dict.fromkeys(self._dependent(modes), gap)
        facts = {
            pair: lapse.fact
            for at, lapse in self._lapses.items()
            for pair in ((at, at + 1), (at + 1, at))
            if pair not in lags
        }
        tied = lags | dict.fromkeys(facts, 0)
        protected = {}
        for course, orders, _ in self._safeguards:
            for pair, spaced in orders.items():
                if tied.get(pair, -1) < gap * spaced:
                    tied[pair], protected[pair] = gap * spaced, course
        if (times := self._times(tied, gap)) is None:
            if self._lapses and self._times(lags, gap):
                raise next(iter(self._lapses.values()))
            return None
        referee = ValConflicts(self._instants, self._events, partial(self._arcs, gap=gap))
        times, tied, apart, _ = referee.separated(times, tied, gap)
        facts = apart | facts
        reasons = Reasons(self._instants.model, self._trace, guarded)

        def edge(source: int, target: int) -> Edge:
            if course := protected.get((source, target)):
                return Edge(source, target, "protects", course.show(self._instants.model))
            if (source, target) in lags or reasons.enables(source, target):
                return reasons.edge(source, target)
            reason: Reason = "interferes" if tied[source, target] else "protects"
            return Edge(source, target, reason, facts[source, target])

        self._chosen = times
        return with_resources(self._instants.temporal, self._by_action(times, tied, edge))

    def keeps(self, timed: Trace) -> bool:
        """Whether the last net keeps, at all its times, what its earliest times meet."""
        late = {each.course.preference for each in self._safeguards if not self._is_in_time(each)}
        met = {None, *(course.preference for course in self._trace.kept)} - late
        return all(course.preference in met for course in timed.kept)

    def in_time(self) -> "EventNetwork":
        """The network of the same events, in the order that the last net gave them."""
        times = self._chosen
        order = sorted(range(len(times)), key=times.__getitem__)
        pairs = enumerate(pairwise(order))
        joined = {place for place, (one, other) in pairs if times[one] == times[other]}
        return EventNetwork(self._instants.temporal, [self._events[at] for at in order], joined)

    def _is_in_time(self, safeguard: Safeguard) -> bool:
        deadline = safeguard.course.constraint.deadline * TICKS
        return all(self._chosen[event] <= deadline for event in safeguard.due)

    def _best_replay(self) -> Trace:
        for rounded in round, ceil, floor:
            try:
                trace = self._replayed(rounded)
            except InvalidPlan:
                if not self._inexact:
                    raise
            else:
                if not (self._lapses and self._inexact):
                    return trace
        return self._replayed(round)

    def _measure(self, start: int, run: Replay, rounded: Callable[[Fraction], int]) -> None:
        """Works out the duration of an action that starts now, and tells the run if it counts."""
        (_, step, wanted), end = self._events[start], self._ends[start]
        bounds = self._instants.bounds(step, run.state.numbers)
        modes = self._touches[start].modes, self._touches[end].modes
        if step.action not in self._instants.duration_dependent:
            self.lengths[start] = lengths(bounds, *modes)
            return
        self.lengths[start] = allowed = lengths(bounds, *modes, rounded)
        chosen = 0
        if allowed and isinstance(bounds, DurationBounds):
            exact = bounds.nearest(None if wanted is None else Fraction(wanted, TICKS)) * TICKS
            if bounds.least == bounds.longest:
                # A wanted duration may be a little off, which is rounding too.
                self._inexact |= exact != bounds.least * TICKS
                exact = exact if rounded is round else max(bounds.least, Fraction(0)) * TICKS
            self._inexact |= exact.denominator > 1
            chosen = rounded(exact) or (min(GAP, allowed[1]) if contested(*modes) else 0)
            self.lengths[start] = chosen, chosen
        run.durations[start] = run.durations[end] = Fraction(chosen, TICKS)

    def _replayed(self, rounded: Callable[[Fraction], int]) -> Trace:
        """The trace. What an invariant first relies on counts as needed by the start."""
        instants, events = self._instants, self._events
        start_of = {end: start for start, end in self._ends.items() if start != end}
        # The invariant that the event at a place opens is the step `count` places on.
        count = len(events)
        during = [each._replace(kind="during") if each.kind == "start" else each for each in events]
        run = Replay(instants.model, tuple(map(instants.instance, [*events, *during])))
        run.joined = self._joined
        in_force = OverAllConditions([{}] * count + [touch.guarded for touch in self._touches])
        unmet: dict[int, None] = {}
        unlinked = {count + start for start in start_of.values()}
        measured = instants.state_dependent | instants.duration_dependent
        self._lapses = {}
        for place, (kind, step, _) in enumerate(events):
            if kind == "start" and step.action in measured:
                self._measure(place, run, rounded)
            changed = run.perform(place)
            opened = [count + place] if count + place in unlinked else []
            closed = [count + start_of[place]] if place in start_of else []
            in_force.update(opened, closed)
            due = unmet | in_force.reading(fact for fact, _ in changed) | dict.fromkeys(opened)
            unmet = {}
            for invariant in (each for each in due if each not in closed):
                try:
                    run.check(invariant)
                    if invariant in unlinked:
                        unlinked.remove(invariant)
                        run.link(invariant)
                except InvalidPlan as lapse:
                    unmet[invariant] = None
                    self._lapses.setdefault(place, lapse)
        if lapse_at_end := self._lapses.get(count - 1):
            raise lapse_at_end
        # Deadlines are judged once there are times.
        trace = run.finish(times=[0] * (count + 1))
        links = renumbered(trace.links, {at: at % count for at in range(2 * count)})
        reads = [merged(touch.modes, touch.guarded) for touch in self._touches]
        return replace(trace, links=read_links(instants.model, links, reads))

    def _guarded(self) -> Iterator[Modes]:
        """The modes of each event, with what it guards as read."""
        # As `watched_by` has it, but in time that does not grow with the actions under way.
        company: defaultdict[Atom, Counter[Atom]] = defaultdict(Counter)
        watched: dict[int, list[Atom]] = {}
        for place, (event, touch) in enumerate(zip(self._events, self._touches, strict=True)):
            for fact in (ended := watched.pop(place, [])):
                company[fact] -= Counter(ended)
            written = (fact for fact, mode in touch.modes.items() if mode != READS)
            others = {other: READS for fact in written for other in company.get(fact, ())}
            yield merged(touch.modes, touch.guarded | others)
            if event.kind == "start" and touch.guarded:
                watched[self._ends[place]] = begun = self._instants.choices(
                    event.step, touch.guarded
                )
                for fact in begun:
                    company[fact].update(begun)

    def _dependent(self, accesses: Sequence[Modes]) -> list[tuple[int, int]]:
        """Pairs of events that keep their order, less those that follow from others."""
        precedence = conflict_order(accesses)
        for start, end in self._ends.items():
            if start != end:
                precedence.require([start], [end])
        return [
            (source, target)
            for target, sources in enumerate(precedence.direct_predecessors())
            for source in sources
            if self._ends.get(source) != target
            and not self._events[source].kind == self._events[target].kind == "literals"
        ]

    def _arcs(self, lags: dict[tuple[int, int], int], gap: int) -> list[Arc[int]]:
        arcs: list[Arc[int]] = [(source, target, lag) for (source, target), lag in lags.items()]
        for start, end in self._ends.items():
            # An action that cannot run gets bounds that contradict each other.
            least, most = self.lengths[start] or (1, 0)
            if least < gap and contested(self._touches[start].modes, self._touches[end].modes):
                least = max(least, min(gap, most))
            arcs += [(start, end, least), (end, start, -most)]
        return arcs

    def _times(self, lags: dict[tuple[int, int], int], gap: int) -> list[int] | None:
        arcs = self._arcs(lags, gap)
        fixed = {
            place: self._instants.moments[step.action].time
            for place, (kind, step, _) in enumerate(self._events)
            if kind == "literals"
        }
        with suppress(ValueError):
            times = earliest_times([fixed.get(at, 0) for at in range(len(self._events))], arcs)
            if all(times[place] <= time for place, time in fixed.items()):
                return times
        return None

    def _by_action(
        self, times: list[int], lags: dict[tuple[int, int], int], edge: Callable[[int, int], Edge]
    ) -> Schedule:
        """The net of the actions. What joins one to a timed literal bounds its start."""
        model, events = self._instants.temporal, self._events
        starts = sorted(self._ends, key=times.__getitem__)
        action_of = {at: n for n, start in enumerate(starts) for at in (start, self._ends[start])}
        releases, deadlines = [0] * len(starts), [ENDLESS] * len(starts)
        edges = []
        for (source, target), lag in lags.items():
            first, second = action_of.get(source), action_of.get(target)
            slack = times[target] - times[source] - lag
            if first == second:
                continue
            if first is not None and second is not None:
                joint = cast(Joint, f"{events[source].kind}-{events[target].kind}")
                _, _, reason, fact, *_ = edge(source, target)
                edges.append(Edge(first, second, reason, fact, joint, Fraction(lag, TICKS)))
            elif second is not None:
                releases[second] = max(releases[second], times[starts[second]] - slack)
            elif first is not None:
                deadlines[first] = min(deadlines[first], times[starts[first]] + slack)
        for course, _, due in filter(self._is_in_time, self._safeguards):
            for event in due:
                if (owner := action_of.get(event)) is not None:
                    slack = floor(course.constraint.deadline * TICKS) - times[event]
                    deadlines[owner] = min(deadlines[owner], times[starts[owner]] + slack)
        steps = tuple(events[start].step for start in starts)
        actions = tuple(
            Activity(
                model.show_step(step),
                Fraction(times[self._ends[start]] - times[start], TICKS),
                release=Fraction(release, TICKS),
                deadline=None if deadline == ENDLESS else Fraction(deadline, TICKS),
            )
            for step, start, release, deadline in zip(
                steps, starts, releases, deadlines, strict=True
            )
        )
        shown = [link for link in self._trace.links if link.fact.name not in model.auxiliary]
        links = named_links(model, renumbered(shown, action_of))
        ordered = tuple(sorted(edges, key=lambda edge: (edge.target, edge.source, edge.joint)))
        moments = self._instants.moments

        def placed(at: int) -> tuple[int | None, When]:
            kind, step, _ = events[at]
            if kind == "literals":
                return None, Fraction(moments[step.action].time, TICKS)
            return action_of[at], "end" if kind == "end" else "start"

        levels = levels_of(model, self._trace, placed)
        return Schedule(model.name, actions, ordered, links, {}, True, True, steps, levels)


def _ends(events: Sequence[Event]) -> dict[int, int]:
    ends: dict[int, int] = {}
    running: defaultdict[Step, deque[int]] = defaultdict(deque)
    for place, (kind, step, duration) in enumerate(events):
        if kind == "end":
            if not running[step]:
                # A relaxation's plan may end an action more often than it starts it.
                raise InvalidPlan(None, None, "a start for each end")
            alike = (start for start in running[step] if duration in (None, events[start].duration))
            running[step].remove(start := next(alike, running[step][0]))
            ends[start] = place
        elif kind == "start":
            ends[place] = place
            running[step].append(place)
    return ends


def renumbered(links: Sequence[AnyLink], numbers: dict[int, int]) -> tuple[AnyLink, ...]:
    """The links of actions, less any to itself. A timed literal counts as the initial state."""
    new = cast("dict[int | None, int]", numbers).get
    moved = (link._replace(source=new(link.source), target=new(link.target)) for link in links)
    kept = (link for link in moved if link.source is None or link.source != link.target)
    return tuple(dict.fromkeys(kept))
