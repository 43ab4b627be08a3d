"""The one best-first loop. Every method is an order in which it takes the open nodes."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from heapq import heappop, heappush
from math import inf
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias

from satplan.search.problem import Moves, Result, Statistics

Node: TypeAlias = tuple[float, int, Any, Any, Any]
"""The path's cost and depth, the state, the last action, and the parent node or None.
A plain tuple is built several times faster than any class."""


class NodeOrder(NamedTuple):
    """The node with the least `path * cost + estimate` goes first, then the least estimate."""

    path: int
    priced: bool
    """If not, each action counts as 1."""
    informed: bool
    reparents: bool
    """Whether a cheaper way to a known state replaces the old one."""


class DirectedProblem(NamedTuple):
    """A problem as seen in one direction."""

    starts: Iterable[Any]
    moves: Moves[Any]
    cost: Callable[[Any, Any, Any], float] | None
    estimate: Callable[[Any], float] | None


class Exploration:
    """Yields each node just before it is expanded, so the caller can pause or stop anywhere."""

    def __init__(
        self,
        space: DirectedProblem,
        order: NodeOrder,
        stats: Statistics,
        tree: bool,
        max_depth: float,
    ) -> None:
        self.best: dict[Any, Node] = {}
        self.priority: float = 0
        """Of the node last yielded."""
        self._space, self._order, self._stats = space, order, stats
        self._tree, self._max_depth = tree, max_depth
        self._reached_max_depth = False

    @property
    def cut_short(self) -> bool:
        """Whether the depth limit left a state unexpanded."""
        if self._tree or not self._reached_max_depth:
            return self._reached_max_depth
        return any(node[1] >= self._max_depth for node in self.best.values())

    def __iter__(self) -> Iterator[Node]:
        # The hot loop: one function, with everything that it uses in local names.
        best, stats, tree, max_depth = self.best, self._stats, self._tree, self._max_depth
        weight, priced, informed, reparents = self._order
        starts, moves, price, estimate = self._space
        price, estimate = price if priced else None, estimate if informed else None
        # Few priorities are distinct, so the heap holds those, each with a queue of nodes.
        keys: list[Any] = []
        queues: dict[Any, deque[Node]] = {}
        fresh: list[Node] = [(0, 0, state, None, None) for state in dict.fromkeys(starts)]
        if not tree:
            best.update((node[2], node) for node in fresh)
            stats.stored += len(fresh)
        while True:
            for node in fresh:
                key: Any = weight * node[0]
                if estimate:
                    if (rest := estimate(node[2])) == inf:
                        continue
                    key = key + rest, rest
                if (queue := queues.get(key)) is None:
                    queue = queues[key] = deque()
                    heappush(keys, key)
                queue.append(node)
            fresh = []
            if not keys:
                return
            queue = queues[key := keys[0]]
            cost, depth, state, _, _ = node = queue.popleft()
            if not queue:
                del queues[heappop(keys)]
            if not tree and best[state] is not node:
                continue
            self.priority = key[0] if estimate else key
            yield node
            if depth >= max_depth:
                self._reached_max_depth = True
                continue
            generated, known, depth, total = 0, len(best), depth + 1, cost + 1
            for action, after in moves(state):
                generated += 1
                if price and (total := cost + price(state, action, after)) < cost:
                    raise ValueError(f"the action {action!r} has a negative cost")
                if tree:
                    if not _on_path(node, after):
                        fresh.append((total, depth, after, action, node))
                elif (old := best.get(after)) is None or (reparents and total < old[0]):
                    best[after] = child = total, depth, after, action, node
                    fresh.append(child)
            stats.expanded += 1
            stats.generated += generated
            stats.stored += len(best) - known


def _on_path(node: Node | None, state: Any) -> bool:
    """A tree search skips its own path's cycles, which needs no record and lets it end."""
    while node:
        if node[2] == state:
            return True
        node = node[4]
    return False


def lineage(node: Node | None) -> list[Node]:
    """The node and its ancestors, the root last."""
    nodes = []
    while node:
        nodes.append(node)
        node = node[4]
    return nodes


def run_within(
    steps: Generator[float, None, Result],
    stats: Statistics,
    max_expansions: int | None,
    time_limit: float | None,
) -> Result:
    started = perf_counter()
    most = inf if max_expansions is None else max_expansions
    try:
        while True:
            next(steps)
            late = time_limit is not None and perf_counter() - started >= time_limit
            if late or stats.expanded >= most:
                return Result("limit", stats)
    except StopIteration as end:
        result: Result = end.value
        return result
    finally:
        stats.seconds = perf_counter() - started
