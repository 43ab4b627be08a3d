"""Uniform-cost search over a state and the old actions not yet used: exact, on small tasks."""

from collections.abc import Generator

from satplan.grounding.simulator import satisfies
from satplan.repairing.baseline import Baseline
from satplan.search.methods import Search
from satplan.search.problem import Problem
from satplan.statespace.progression import Progression, SearchProgress, in_slices

UNIT = 1 << 20
"""The price of one change. An added action costs 1 more, which settles ties."""
MICROSECONDS_PER_NODE = 3

_Node = tuple[int, int]
_END: _Node = (-1, 0)


def least_changed(baseline: Baseline) -> Generator[SearchProgress, None, list[int] | None]:
    """Ends with the best repair, or None if there is no plan. Costs leave out the lost actions."""
    simulator, labels = baseline.scope.simulator, baseline.labels.tolist()
    forward = Progression(simulator, baseline.scope.task.costs)
    places: dict[int, int] = {}
    for place, label in enumerate(baseline.plan):
        places[label] = places.get(label, 0) | 1 << place

    def successors(node: _Node) -> list[tuple[int | None, _Node]]:
        state, unused = node
        moves: list[tuple[int | None, _Node]] = []
        for action, after in forward.successors(state):
            matches = unused & places.get(labels[action], 0)
            moves.append((action, (after, unused ^ (matches & -matches))))
        return [(None, _END), *moves] if satisfies(state, simulator.goal) else moves

    def cost(node: _Node, action: int | None, after: _Node) -> int:
        if action is None:
            return UNIT * node[1].bit_count()
        return UNIT + 1 if after[1] == node[1] else 0

    start = simulator.init, (1 << len(baseline.plan)) - 1
    search = Search(Problem(start, successors, goals=[_END], cost=cost), "uniform-cost")
    plan = yield from in_slices(
        search, lambda: forward.work + MICROSECONDS_PER_NODE * search.stats.generated
    )
    return None if plan is None else plan[:-1]
