"""Problem reduction: AND/OR search.

The best-first core explores the subproblems. A reduction counts down its unsolved parts and solves
its problem at zero, so cycles need no care and each subproblem is solved once.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal

from satplan.search.methods import ORDERS, Exploration, Steps, run_within
from satplan.search.problem import Result, SolutionTree, State, Statistics


@dataclass(frozen=True)
class Reduction(Generic[State]):
    start: State
    is_primitive: Callable[[State], bool]
    reductions: Callable[[State], Iterable[tuple[Any, Sequence[State]]]]
    """Pairs of a name and subproblems. Any one pair will do, if all its subproblems are solved."""


@dataclass
class _Choice:
    problem: Any
    method: Any
    parts: tuple[Any, ...]
    unsolved: int = 0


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
    stats = Statistics()
    solved: dict[Any, SolutionTree] = {}
    waiting: dict[Any, list[_Choice]] = {}

    def expand(subproblem: Any) -> Iterator[tuple[Any, Any]]:
        if problem.is_primitive(subproblem):
            settle(SolutionTree(subproblem, primitive=True))
            return
        for name, parts in problem.reductions(subproblem):
            choice = _Choice(subproblem, name, tuple(parts))
            for part in choice.parts:
                if part not in solved:
                    choice.unsolved += 1
                    waiting.setdefault(part, []).append(choice)
                    yield name, part
            if not choice.unsolved:
                settle(tree_of(choice))
                return

    def settle(first: SolutionTree) -> None:
        trees = [first]
        for tree in trees:
            if solved.setdefault(tree.problem, tree) is tree:
                for choice in waiting.pop(tree.problem, ()):
                    choice.unsolved -= 1
                    if not choice.unsolved:
                        trees.append(tree_of(choice))

    def tree_of(choice: _Choice) -> SolutionTree:
        return SolutionTree(choice.problem, choice.method, tuple(solved[p] for p in choice.parts))

    def steps() -> Steps:
        for _ in Exploration([problem.start], expand, ORDERS[method], stats):
            if problem.start in solved:
                break
            yield 0
        tree = solved.get(problem.start)
        return Result("solved" if tree else "unsolvable", stats, tree=tree)

    return run_within(steps(), stats, max_expansions, time_limit)
