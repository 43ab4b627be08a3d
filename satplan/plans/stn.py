"""Simple temporal networks (STNs; Dechter, Meiri and Pearl): least separations between points.

The earliest times are the longest paths, and exist unless some cycle has a positive length.
"""

from collections.abc import Iterable, Sequence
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
