"""Problem reduction: AND/OR search.

The best-first core explores the subproblems. A reduction counts down its unsolved parts and solves
its problem at zero, so cycles need no care and each subproblem is solved once.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Generic, Literal

from satplan.search.methods import ORDERS, DirectedProblem, Exploration, Steps, run_within
from satplan.search.problem import Result, SolutionTree, State, Statistics


@dataclass(frozen=True)
class Reduction(Generic[State]):
    start: State
    is_primitive: Callable[[State], bool]
    reductions: Callable[[State], Iterable[tuple[Any, Sequence[State]]]]
    """Pairs of a name and subproblems. Any one pair will do, if all its subproblems are solved."""


def reduce(
    problem: Reduction[Any],
    method: Literal["breadth-first", "depth-first"] = "breadth-first",
    *,
    max_expansions: int | None = None,
    time_limit: float | None = None,
) -> Result:
    """Finds a solution tree. Breadth-first finds one even among endlessly many subproblems."""
    if method not in ("breadth-first", "depth-first"):
        raise ValueError("the method must be breadth-first or depth-first")
    graph, stats = _Graph(problem), Statistics()
    space = DirectedProblem([problem.start], graph.expand, None, None)

    def steps() -> Steps:
        for _ in Exploration(space, ORDERS[method], stats, tree=False, max_depth=inf):
            if problem.start in graph.solved:
                break
            yield 0
        tree = graph.solved.get(problem.start)
        return Result("solved" if tree else "unsolvable", stats, tree=tree)

    return run_within(steps(), stats, max_expansions, time_limit)


@dataclass
class _Choice:
    problem: Any
    method: Any
    parts: tuple[Any, ...]
    unsolved: int = 0


class _Graph:
    def __init__(self, problem: Reduction[Any]) -> None:
        self.solved: dict[Any, SolutionTree] = {}
        self._problem = problem
        self._waiting: dict[Any, list[_Choice]] = {}

    def expand(self, problem: Any) -> Iterator[tuple[Any, Any]]:
        if self._problem.is_primitive(problem):
            self._settle(SolutionTree(problem, primitive=True))
            return
        for method, parts in self._problem.reductions(problem):
            choice = _Choice(problem, method, tuple(parts))
            for part in choice.parts:
                if part not in self.solved:
                    choice.unsolved += 1
                    self._waiting.setdefault(part, []).append(choice)
                    yield method, part
            if not choice.unsolved:
                self._settle(self._tree(choice))
                return

    def _settle(self, first: SolutionTree) -> None:
        trees = [first]
        for tree in trees:
            if self.solved.setdefault(tree.problem, tree) is tree:
                for choice in self._waiting.pop(tree.problem, ()):
                    choice.unsolved -= 1
                    if not choice.unsolved:
                        trees.append(self._tree(choice))

    def _tree(self, choice: _Choice) -> SolutionTree:
        parts = tuple(self.solved[part] for part in choice.parts)
        return SolutionTree(choice.problem, choice.method, parts)
