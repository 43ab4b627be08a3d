"""The words that place a condition or an effect within a durative action."""

from typing import Literal, TypeAlias

from satplan.readers.pddl.syntax import Node

Time: TypeAlias = Literal["at start", "over all", "at end"]


def time_of(node: Node) -> Time | None:
    """`at` is often a predicate too, and `start` an object, but no fact holds brackets."""
    match node:
        case ["at", "start", list()]:
            return "at start"
        case ["over", "all", list()]:
            return "over all"
        case ["at", "end", list()]:
            return "at end"
    return None
