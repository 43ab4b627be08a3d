"""What the recursive solver can tell about its work."""

from typing import Literal, NamedTuple, TypeAlias

MAX_TRACE_LINES = 20_000

Move: TypeAlias = Literal[
    "try", "apply", "dead_end", "take_back", "take_up", "start_again", "solved", "cut_short"
]


class TraceLine(NamedTuple):
    depth: int
    move: Move
    text: str


class DeadEnd(NamedTuple):
    """The deepest difference that the solver could not reduce."""

    difference: str
    why: str
    needed_by: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """From there up to the goal: each operator, and the differences that it was chosen for."""
