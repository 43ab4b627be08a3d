"""What a user states, and what every method gives back."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeAlias, TypeVar

State = TypeVar("State", bound=Hashable)

Moves: TypeAlias = Callable[[State], Iterable[tuple[Any, State]]]


@dataclass(frozen=True)
class Problem(Generic[State]):
    """States are any hashable values, and actions are any values."""

    start: State
    successors: Moves[State]
    """Pairs of an action and the state that it leads to."""
    is_goal: Callable[[State], bool] | None = None
    """By default, whether the state is one of `goals`."""
    goals: Collection[State] = ()
    """Where a backward search starts."""
    cost: Callable[[State, Any, State], float] | None = None
    """Of an action between two states, and never negative. By default 1."""
    estimate: Callable[[State], float] | None = None
    """Of the cost from a state to a goal. Infinity marks a dead end."""
    predecessors: Moves[State] | None = None
    """Pairs of an action and the state from which it leads here."""
    estimate_from_start: Callable[[State], float] | None = None
    """Guides a backward search."""


@dataclass(frozen=True)
class Subgoals(Generic[State]):
    """For a backward search whose states are conditions, each met by many forward states."""

    holds: Callable[[State, Any], bool]
    meetings: Callable[[Sequence[State], Iterable[Any]], Iterable[tuple[State, Any]]]
    """Each subgoal that one of the states meets, after the first state that does."""


@dataclass(frozen=True, eq=False)
class SolutionTree:
    """A subproblem that occurs twice is one shared object."""

    problem: Any
    method: Any = None
    """The reduction that was chosen, or None for a primitive problem."""
    parts: tuple["SolutionTree", ...] = field(default=(), repr=False)
    primitive: bool = False

    def leaves(self) -> Iterator[Any]:
        """The primitive problems, from left to right."""
        pending = [self]
        while pending:
            tree = pending.pop()
            if tree.primitive:
                yield tree.problem
            pending += reversed(tree.parts)


@dataclass(slots=True)
class Statistics:
    expanded: int = 0
    generated: int = 0
    """Successors, repeats included."""
    stored: int = 0
    """Distinct states on record. A tree search has none."""
    seconds: float = 0


@dataclass(frozen=True)
class Result:
    status: Literal["solved", "unsolvable", "limit"]
    """`unsolvable` only if nothing was left to try."""
    stats: Statistics
    actions: tuple[Any, ...] = ()
    """From the start to a goal, whichever way the search went."""
    states: tuple[Any, ...] = ()
    cost: float | None = None
    tree: SolutionTree | None = None
    """The answer of a problem reduction, which has no path."""
