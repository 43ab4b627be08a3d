"""The best plan by a measure, by A* over snap actions with branch and bound.

No plan through a node beats its estimate. So the least estimate of an open node, or of a goal or a
cut node met so far, bounds every plan.
"""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf

from satplan.analysis.intervals import End
from satplan.temporal.estimates import Estimate
from satplan.temporal.state_space import Doubt, Node, SnapStateSpace


class TemporalAStar:
    """A* over events. It yields each goal that may beat `best()`, and None after each state."""

    def __init__(self, space: SnapStateSpace, estimate: Estimate, best: Callable[[], End]) -> None:
        self._space, self._estimate, self._best = space, estimate, best
        self._open: list[tuple[End, int, int, Node]] = []
        self._ties = count()
        self._taken: End = -inf
        self.least_goal: End = inf
        self.least_doubtful: End = inf
        """Below this, no plan was missed for the limit on the runs of an action."""

    @property
    def bound(self) -> End:
        return min(self._taken, self.least_goal, self.least_doubtful, self._best())

    def __iter__(self) -> Iterator[Node | None]:
        space = self._space
        yield from self._reach(space.root)
        while self._open and self._open[0][0] < self._best():
            self._taken, _, _, node = heappop(self._open)
            if self._may_matter(node, self._taken) and not space.is_superseded(node):
                for move in space.moves(node):
                    child = space.child(node, move)
                    if child and self._may_matter(child, self._taken) and space.visits(child):
                        yield from self._reach(child)
                yield None
        self._taken = inf

    def _may_matter(self, node: Node, least: End) -> bool:
        """A doubtful node leads to no plan, and is only followed for the bound."""
        return not node.doubt or least < min(self.least_doubtful, self.least_goal)

    def _reach(self, node: Node) -> Iterator[Node]:
        least = max(self._taken, self._estimate.through(node))
        if least >= self._best():
            return
        if node.doubt == Doubt.CUT:
            self.least_doubtful = min(self.least_doubtful, least)
            return
        heappush(self._open, (least, node.overlaps, next(self._ties), node))
        if self._space.is_goal(node):
            value = max(least, self._estimate.ending_at(node))
            if node.doubt:
                self.least_doubtful = min(self.least_doubtful, value)
            elif value < self._best():
                self.least_goal = min(self.least_goal, value)
                yield node
