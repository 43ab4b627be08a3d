"""The methods for finding a path, each forward, backward or from both ends."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count, islice
from math import inf
from time import perf_counter
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from satplan.search.problem import Moves, Problem, Result, Statistics, Subgoals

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


Method: TypeAlias = Literal[
    "depth-first", "iterative-deepening", "breadth-first", "uniform-cost", "greedy", "astar"
]
Direction: TypeAlias = Literal["forward", "backward", "bidirectional"]
Steps: TypeAlias = Generator[float, None, Result]
"""Pauses before each expansion, with a lower bound on the cost or the number of actions."""

ORDERS: dict[Method, NodeOrder] = {
    "depth-first": NodeOrder(-1, priced=False, informed=False, reparents=False),
    "iterative-deepening": NodeOrder(-1, priced=False, informed=False, reparents=True),
    "breadth-first": NodeOrder(1, priced=False, informed=False, reparents=False),
    "uniform-cost": NodeOrder(1, priced=True, informed=False, reparents=True),
    "greedy": NodeOrder(0, priced=False, informed=True, reparents=False),
    "astar": NodeOrder(1, priced=True, informed=True, reparents=True),
}
ROUND_GROWTH = 4
"""Two searches compare their states whenever they have grown by one part in this many, so that
all comparisons together take a constant time for each state."""


def search(
    problem: Problem[Any],
    method: Method = "astar",
    *,
    direction: Direction = "forward",
    tree: bool = False,
    max_depth: int | None = None,
    max_expansions: int | None = None,
    time_limit: float | None = None,
) -> Result:
    """Finds a path from the start to a goal. Raises `ValueError` if the method lacks something."""
    run = Search(problem, method, direction=direction, tree=tree, max_depth=max_depth)
    return run_within(run.steps(), run.stats, max_expansions, time_limit)


class Search:
    """A search that its caller advances, for those who schedule it among other work."""

    def __init__(
        self,
        problem: Problem[Any],
        method: Method,
        *,
        direction: Direction = "forward",
        tree: bool = False,
        max_depth: int | None = None,
        subgoals: Subgoals[Any] | None = None,
    ) -> None:
        self.stats = Statistics()
        self._problem, self._method, self._direction = problem, method, direction
        self._tree, self._subgoals = tree, subgoals
        self._max_depth = inf if max_depth is None else max_depth
        if method not in ORDERS:
            raise ValueError(f"the method must be one of {', '.join(ORDERS)}")
        self._order = ORDERS[method]
        if method == "depth-first" and max_depth is not None:
            # A state first met at the limit may lie on a shorter path too.
            self._order = ORDERS["iterative-deepening"]
        self._check()

    def steps(self) -> Steps:
        if self._direction == "bidirectional":
            return self._from_both_ends()
        if self._method == "iterative-deepening":
            return self._deepening()
        return self._one_way(self._max_depth)

    def _check(self) -> None:
        problem, direction = self._problem, self._direction
        if direction not in get_args(Direction):
            raise ValueError(f"the direction must be one of {', '.join(get_args(Direction))}")
        if direction != "forward" and not problem.predecessors:
            raise ValueError(f"a {direction} search needs `predecessors` and `goals`")
        if direction != "forward" and not problem.goals and not self._subgoals:
            raise ValueError(f"a {direction} search needs `goals`, the states that it starts from")
        if direction == "bidirectional" and (
            self._tree or self._max_depth < inf or self._method == "iterative-deepening"
        ):
            raise ValueError("a bidirectional search is a graph search with no depth limit")
        estimate = "estimate_from_start" if direction == "backward" else "estimate"
        if self._method == "greedy" and not getattr(problem, estimate):
            raise ValueError(f"a greedy search needs `{estimate}`")

    def _exploration(self, backward: bool, max_depth: float = inf) -> Exploration:
        problem, cost = self._problem, self._problem.cost
        space = DirectedProblem([problem.start], problem.successors, cost, problem.estimate)
        if backward and problem.predecessors:
            mirrored = (lambda after, action, state: cost(state, action, after)) if cost else None
            space = DirectedProblem(
                problem.goals, problem.predecessors, mirrored, problem.estimate_from_start
            )
        return Exploration(space, self._order, self.stats, self._tree, max_depth)

    def _end_test(self, backward: bool) -> Callable[[Any], bool]:
        problem, subgoals = self._problem, self._subgoals
        if not backward:
            return problem.is_goal or frozenset(problem.goals).__contains__
        if subgoals:
            return lambda subgoal: subgoals.holds(problem.start, subgoal)
        return lambda state: bool(state == problem.start)

    def _one_way(self, max_depth: float, floor: int = 0) -> Steps:
        backward, ascending = self._direction == "backward", self._order.path > 0
        exploration, is_end = self._exploration(backward, max_depth), self._end_test(backward)
        for node in exploration:
            if is_end(node[2]):
                return self._solved(None, node) if backward else self._solved(node, None)
            yield exploration.priority if ascending else floor
        return Result("limit" if exploration.cut_short else "unsolvable", self.stats)

    def _deepening(self) -> Steps:
        for depth in count():
            self.stats.stored = 0
            result = yield from self._one_way(depth, floor=depth)
            if result.status != "limit" or depth >= self._max_depth:
                break
        return result

    def _from_both_ends(self) -> Steps:
        sides = self._exploration(backward=False), self._exploration(backward=True)
        runs: list[Iterator[Node]] = [iter(side) for side in sides]
        bound: float = 0
        while True:
            size, exhausted = 1 + self.stats.expanded // (2 * ROUND_GROWTH), False
            for run in runs:
                taken = 0
                for _ in islice(run, size):
                    taken += 1
                    yield bound
                exhausted |= taken < size
            cost, ends = self._cheapest_meeting(*sides)
            unseen = self._least_unseen(sides[0].priority, sides[1].priority)
            if ends and (exhausted or self._order.path <= 0 or cost <= unseen):
                return self._solved(*ends)
            if exhausted:
                return Result("unsolvable", self.stats)
            bound = unseen

    def _least_unseen(self, forward: float, backward: float) -> float:
        """The least that a path can cost on which the two searches have not yet met."""
        if self._order.path <= 0:
            return 0
        problem = self._problem
        if self._order.informed and (problem.estimate or problem.estimate_from_start):
            return max(forward, backward)
        return forward + backward

    def _cheapest_meeting(
        self, forward: Exploration, backward: Exploration
    ) -> tuple[float, tuple[Node, Node] | None]:
        ahead, behind = forward.best, backward.best
        if self._subgoals:
            states = sorted(ahead, key=lambda state: ahead[state][0])
            pairs = [(ahead[s], behind[g]) for s, g in self._subgoals.meetings(states, behind)]
        else:
            pairs = [(node, behind[state]) for state, node in ahead.items() if state in behind]
        ends = min(pairs, key=lambda pair: pair[0][0] + pair[1][0], default=None)
        return (ends[0][0] + ends[1][0] if ends else inf), ends

    def _solved(self, forward: Node | None, backward: Node | None) -> Result:
        first, second = lineage(forward)[::-1], lineage(backward)
        actions = tuple(node[3] for node in first[1:] + second[:-1])
        states = tuple(node[2] for node in first + second[bool(first) :])
        price = self._problem.cost
        cost = sum(map(price, states, actions, states[1:])) if price else len(actions)
        return Result("solved", self.stats, actions, states, cost)
