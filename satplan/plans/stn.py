"""Simple temporal networks (STNs; Dechter, Meiri and Pearl): least separations between points.

The earliest times are the longest paths, and exist unless some cycle has a positive length.
"""

from collections.abc import Container, Iterable, Sequence
from heapq import heappop, heappush
from typing import TypeAlias, TypeVar

Time = TypeVar("Time", int, float)
Arc: TypeAlias = tuple[int, int, Time]
"""The second point comes at least so much after the first. The amount may be negative."""


def earliest_times(floors: Sequence[Time], arcs: Iterable[Arc[Time]]) -> list[Time]:
    """The earliest times; `ValueError` if the arcs contradict. Linear if all lead onward.

    Points join one at a time. An arc back delays earlier ones, and if that delay comes round to the
    newcomer, no times exist (Cesta and Oddi).
    """
    times = list(floors)
    leaving: list[list[tuple[int, Time]]] = [[] for _ in times]
    for source, target, least in arcs:
        leaving[source].append((target, least))
    for newcomer in range(len(times)):
        delayed = [newcomer]
        while delayed:
            source = heappop(delayed)
            for target, least in leaving[source]:
                if times[source] + least > times[target]:
                    if target == newcomer:
                        raise ValueError("no times keep all of the net's edges")
                    times[target] = times[source] + least
                    if target < newcomer:
                        heappush(delayed, target)
    return times


def latest_times(ceilings: Sequence[Time], arcs: Iterable[Arc[Time]]) -> list[Time]:
    """The earliest times of the mirrored network."""
    last = len(ceilings) - 1
    back = [(last - target, last - source, least) for source, target, least in arcs]
    mirrored = earliest_times([-ceiling for ceiling in reversed(ceilings)], back)
    return [-time for time in reversed(mirrored)]


class GrowingNetwork:
    """Earliest times, kept as arcs join. An arc costs only as much as the points that it delays."""

    def __init__(self, times: Sequence[int], arcs: Iterable[Arc[int]], pinned: Container[int]):
        """`times` meet the arcs. The `pinned` points may not move."""
        self.times, self._pinned = list(times), pinned
        self._leaving: list[list[tuple[int, int]]] = [[] for _ in times]
        for source, target, least in arcs:
            self._leaving[source].append((target, least))

    def admits(self, source: int, target: int, least: int) -> bool:
        """Adds the arc if some times fit it. The longest delays are passed on first."""
        times, delays = self.times, dict[int, int]()
        due = [(times[target] - times[source] - least, target)]
        while due and due[0][0] < 0:
            lead, point = heappop(due)
            if point == source or point in self._pinned:
                return False
            if point not in delays:
                delays[point] = -lead
                for later, lag in self._leaving[point]:
                    heappush(due, (lead + times[later] - times[point] - lag, later))
        for point, delay in delays.items():
            times[point] += delay
        self._leaving[source].append((target, least))
        return True
