"""Uniform-cost search over all reachable states: the proof of last resort for small tasks."""

from collections.abc import Callable, Generator
from typing import NamedTuple

from satplan.grounding.rows import Ints
from satplan.grounding.simulator import Simulator
from satplan.search.methods import Search
from satplan.search.progression import Progression

WORK_PER_PAUSE = 1_600


class Frontier(NamedTuple):
    """How far the search has come: no plan is cheaper than `cost`."""

    cost: int
    states: int
    work: float


def uniform_cost(
    simulator: Simulator, weights: Ints
) -> Generator[Frontier, None, list[int] | None]:
    """Ends with a cheapest plan, or None once every reachable state has been seen."""
    forward = Progression(simulator, weights)
    return in_slices(Search(forward.problem(), "uniform-cost"), lambda: forward.work)


def in_slices(
    search: Search, work: Callable[[], float]
) -> Generator[Frontier, None, list[int] | None]:
    """Runs a search with no depth limit, pausing as `work` counts up the microseconds."""
    steps, reported = search.steps(), 0.0
    try:
        while True:
            bound = next(steps)
            if (done := work()) - reported > WORK_PER_PAUSE:
                yield Frontier(int(bound), search.stats.stored, done - reported)
                reported = done
    except StopIteration as end:
        return list(end.value.actions) if end.value.status == "solved" else None
