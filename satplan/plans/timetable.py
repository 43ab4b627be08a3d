"""De-orders a sequence of events, and gives each the earliest time that its durations allow."""

from collections import defaultdict, deque
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from satplan.model.lifted import Model, Step
from satplan.plans.accesses import Modes
from satplan.plans.events import ENDLESS, GAP, TICKS, Event, Events, merged, watching
from satplan.plans.net import Edge, Joint, Net, Reasons, conflict_order
from satplan.plans.replay import Link, Trace, replay
from satplan.plans.schedule import Activity, Schedule, named_links
from satplan.plans.separations import Arc, earliest_times

_JOINTS: dict[tuple[str, str], Joint] = {
    ("end", "start"): "end-start",
    ("start", "start"): "start-start",
    ("end", "end"): "end-end",
    ("start", "end"): "start-end",
}


class TimedNet(NamedTuple):
    steps: tuple[Step, ...]
    """In order of their starts, as the net and the schedule number them."""
    net: Net
    schedule: Schedule
    tight: bool
    """Whether some invariant had to be given or taken at the very start or end of its action."""


def timed_net(model: Model, events: Sequence[Event], gap: int = GAP) -> TimedNet | None:
    """None if no times fit. Raises `InvalidPlan` if the events do not replay in this order.

    Timed literals may be missing from the end. Invariants are only checked at their starts.
    """
    return _Timetable(Events(model), events).net(gap)


class _Timetable:
    def __init__(self, instants: Events, events: Sequence[Event]) -> None:
        self._instants, self._events = instants, instants.completed(events)
        self._trace = self._replayed()
        self._touches = instants.touches(self._events)
        self._ends: dict[int, int] = {}
        """For the start of each action, its end. A plain action is its own."""
        self._modes: list[Modes] = []
        self._pair_up()

    def net(self, gap: int) -> TimedNet | None:
        guarded = [merged(m, t.guarded) for m, t in zip(self._modes, self._touches, strict=True)]
        dependent = self._dependent(guarded)
        lags = dict.fromkeys(dependent, gap)
        times = self._times(lags)
        if tight := times is None:
            lags = dict.fromkeys(dependent, 0) | dict.fromkeys(self._dependent(self._modes), gap)
            times = self._times(lags)
        if times is None:
            return None
        return self._by_action(
            times, lags, Reasons(self._instants.model, self._trace, guarded), tight
        )

    def _replayed(self) -> Trace:
        """What an invariant relies on counts as needed by the start."""
        instants = self._instants
        places, steps = [], []
        for place, event in enumerate(self._events):
            opens = event.kind == "start" and instants.is_durative(event)
            for part in (event, event._replace(kind="during"))[: 1 + opens]:
                places.append(place)
                steps.append(instants.instance(part))
        trace = replay(instants.model, steps)
        changes = dict(zip(reversed(places), reversed(trace.changes), strict=True))
        links = _renumbered(trace.links, dict(enumerate(places)))
        return Trace((), trace.cost, tuple(reversed(changes.values())), links)

    def _pair_up(self) -> None:
        running: defaultdict[Step, deque[int]] = defaultdict(deque)
        watched: dict[int, Modes] = {}
        for place, (event, touch) in enumerate(zip(self._events, self._touches, strict=True)):
            if event.kind == "end":
                self._ends[start := running[event.step].popleft()] = place
                watched.pop(start, None)
            self._modes.append(watching(touch.modes, watched.values()))
            if event.kind == "start":
                self._ends[place] = place
                running[event.step].append(place)
                if touch.guarded and self._instants.has_choices(event.step):
                    watched[place] = touch.guarded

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

    def _times(self, lags: dict[tuple[int, int], int]) -> list[int] | None:
        arcs: list[Arc] = [(source, target, lag) for (source, target), lag in lags.items()]
        for start, end in self._ends.items():
            if (lengths := self._touches[start].lengths) is None:
                return None
            arcs += [(start, end, lengths[0]), (end, start, -lengths[1])]
        fixed = {
            place: self._instants.moments[step.action].time
            for place, (kind, step) in enumerate(self._events)
            if kind == "literals"
        }
        times = earliest_times([fixed.get(place, 0) for place in range(len(self._events))], arcs)
        if times is None or any(times[place] > time for place, time in fixed.items()):
            return None
        return times

    def _by_action(
        self, times: list[int], lags: dict[tuple[int, int], int], reasons: Reasons, tight: bool
    ) -> TimedNet:
        """What joins an action to a timed literal becomes a bound on its start."""
        model, events = self._instants.temporal, self._events
        starts = sorted(self._ends, key=times.__getitem__)
        action_of = {at: n for n, start in enumerate(starts) for at in (start, self._ends[start])}
        releases, deadlines = [0] * len(starts), [ENDLESS] * len(starts)
        edges = []
        for (source, target), lag in lags.items():
            first, second = action_of.get(source), action_of.get(target)
            slack = times[target] - times[source] - lag
            if first is not None and second is not None:
                joint = _JOINTS[events[source].kind, events[target].kind]
                _, _, reason, fact, *_ = reasons.edge(source, target)
                edges.append(Edge(first, second, reason, fact, joint, Fraction(lag, TICKS)))
            elif second is not None:
                releases[second] = max(releases[second], times[starts[second]] - slack)
            elif first is not None:
                deadlines[first] = min(deadlines[first], times[starts[first]] + slack)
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
        links = _renumbered(self._trace.links, action_of)
        ordered = tuple(sorted(edges, key=lambda edge: (edge.target, edge.source)))
        schedule = Schedule(model.name, actions, ordered, named_links(model, links), {}, True, True)
        return TimedNet(steps, Net(ordered, schedule.layers, links), schedule, tight)


def _renumbered(links: Sequence[Link], numbers: dict[int, int]) -> tuple[Link, ...]:
    """Without those from an action to itself. A timed literal counts as the initial state."""
    moved = (
        Link(
            None if source is None else numbers.get(source),
            None if target is None else numbers[target],
            fact,
            positive,
        )
        for source, target, fact, positive in links
    )
    kept = (link for link in moved if link.source is None or link.source != link.target)
    return tuple(dict.fromkeys(kept))
