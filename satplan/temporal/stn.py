"""The STN of a sequence of events, projected on the time points that later events can touch.

A later event waits for earlier ones only through the last read, add or delete of each fact, as in
POPF (Coles, Coles, Fox and Long, 2010). An earlier event can still be delayed only through the
start of an action that has not ended. So the longest paths from those starts, and from time zero,
to each such point say everything. They are the *frontier*, and a sequence whose paths are nowhere
longer than another's can do whatever the other can.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from satplan.model.formulas import Atom
from satplan.semantics.interference import ADDS, DELETES, READS, Modes, conflict
from satplan.semantics.snap import ENDLESS

ZERO, LAST = -1, -2
"""The points of time zero, and of the latest event of any action."""
HAPPENING, COINCIDENT = -3, -4
"""Events that must coincide lie inside an action of no length. These are its start, and them."""
FIRST_START = -5
"""The points of starts go down from here."""
NEVER = -(1 << 300)
_GUARDS, _BY_CLOCK, _POINTS_PER_FACT = 3, 8, 16

Value = TypeVar("Value")
Frontier: TypeAlias = dict[int, dict[int, int]]
"""From `ZERO` and from each open start, the longest path to each point. Never changed."""
AT_ZERO: Frontier = {ZERO: {ZERO: 0, LAST: 0}}


class StnEdges(NamedTuple):
    """The points that an event waits for, each with a lag, and those that it then stands for."""

    waits: list[tuple[int, int]]
    marks: list[int]


class TimePoints:
    """The numbering of the time points of facts."""

    def __init__(self, gap: int) -> None:
        self._gap = gap
        self._firsts: dict[Atom, int] = {}

    def writes(self, fact: Atom, adds: bool) -> tuple[int, int]:
        """The points of an action's and of a timed literal's change."""
        point = self._first(fact) + (ADDS if adds else DELETES)
        return point, point + _BY_CLOCK

    def edges(self, modes: Modes, guarded: Modes, by_clock: bool, coincides: bool) -> StnEdges:
        """An event's edges. Timed literals have points of their own: they keep no mutual gap."""
        waits, marks = [(ZERO, 0)], [] if by_clock else [LAST]
        for fact, mode in modes.items():
            first = self._first(fact)
            for other in (READS, ADDS, DELETES):
                if conflict(mode, other):
                    waits.append((first + other, self._gap))
                    if other != READS and not by_clock:
                        waits.append((first + other + _BY_CLOCK, self._gap))
                if mode & other:
                    marks.append(first + other + by_clock * _BY_CLOCK)
            if mode != READS:
                waits.append((first + _GUARDS, 0))
        for fact in guarded:
            waits += [(point, 0) for adds in (True, False) for point in self.writes(fact, adds)]
            marks.append(self._first(fact) + _GUARDS)
        return StnEdges(waits + [(HAPPENING, 0)] * coincides, marks + [COINCIDENT] * coincides)

    def _first(self, fact: Atom) -> int:
        return self._firsts.setdefault(fact, _POINTS_PER_FACT * len(self._firsts))


def wait(paths: dict[int, int], waits: Sequence[tuple[int, int]]) -> int:
    return max([paths[point] + lag for point, lag in waits if point in paths], default=NEVER)


def opened(frontier: Frontier, edges: StnEdges, start: int | None) -> Frontier:
    """The frontier after an event that nothing ties to an earlier one. A `start` stays open."""
    marks = edges.marks if start is None else [*edges.marks, start]
    after = {at: _marked(paths, marks, wait(paths, edges.waits)) for at, paths in frontier.items()}
    return after if start is None else after | {start: dict.fromkeys(marks, 0)}


def closed(
    frontier: Frontier, edges: StnEdges, start: int, least: int, most: int
) -> Frontier | None:
    """The frontier after an event `least` to `most` ticks after `start`; None if inconsistent.

    A timed literal is such an event, after `ZERO`.
    """
    waits, own = [*edges.waits, (start, least)], frontier[start]
    if wait(own, waits) > most:
        return None
    after = {}
    for source, paths in frontier.items():
        if source != start or start == ZERO:
            time = wait(paths, waits)
            after[source] = paths = dict(_marked(paths, edges.marks, time))
            if most < ENDLESS and time - most > paths.get(start, NEVER):
                for point, length in own.items():
                    paths[point] = max(paths.get(point, NEVER), time - most + length)
            if start != ZERO:
                paths.pop(start, None)
    return after


def renumbered(frontier: Frontier, starts: dict[int, int | None]) -> Frontier:
    """The frontier with some open starts renumbered. One that gets None ties nothing."""

    def moved(old: dict[int, Value]) -> dict[int, Value]:
        return {new: each for at, each in old.items() if (new := starts.get(at, at)) is not None}

    return {source: moved(paths) for source, paths in moved(frontier).items()}


def happening_begun(frontier: Frontier) -> Frontier:
    return opened(frontier, StnEdges([(ZERO, 0)], []), HAPPENING)


def happening_ended(frontier: Frontier) -> Frontier | None:
    """The frontier after a happening; None if its events cannot coincide."""
    return closed(frontier, StnEdges([(COINCIDENT, 0)], []), HAPPENING, 0, 0)


def dominates(one: Frontier, other: Frontier, from_zero: bool) -> bool:
    """Whether no path of `one` is longer. Both have the same open starts.

    Without `from_zero`, the time of day does not matter.
    """
    for source, paths in one.items():
        if from_zero or source != ZERO:
            longer = other[source].get
            for point, length in paths.items():
                if length > longer(point, NEVER):
                    return False
    return True


def _marked(paths: dict[int, int], marks: Sequence[int], time: int) -> dict[int, int]:
    if time == NEVER:
        return paths
    return paths | {point: time for point in marks if paths.get(point, NEVER) < time}
