"""The constraints of PDDL 3 on a sequence of states: as defined, and followed state by state."""

from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

KINDS = "at end", "always", "sometime", "within", "at-most-once"
BINARY_KINDS = "sometime-before", "sometime-after"


class Constraint(NamedTuple):
    kind: str
    formulas: tuple
    deadline: Fraction | None = None
    preference: str | None = None
    """None for a hard constraint."""

    @classmethod
    def read(cls, node, preference=None):
        if node[0] == "within":
            return cls("within", node[2:], Fraction(node[1]), preference)
        if node[0] == "at":
            return cls("at end", node[2:], None, preference)
        return cls(node[0], node[1:], None, preference)

    def is_met(self, times, first, second=()):
        """By the definition. `first` and `second` say whether each formula holds in each state."""
        places = [place for place, holds in enumerate(first) if holds]
        return {
            "at end": lambda: first[-1],
            "always": lambda: all(first),
            "sometime": lambda: any(first),
            "within": lambda: any(times[place] <= self.deadline for place in places),
            "at-most-once": lambda: sum(holds for holds, _ in groupby(first)) <= 1,
            "sometime-before": lambda: all(any(second[:place]) for place in places),
            "sometime-after": lambda: all(any(second[place:]) for place in places),
        }[self.kind]()

    def followed(self, memory, time, first, second=False):
        """After one more state: whether it is met so far, and what else must be remembered."""
        met, seen = memory or (self.kind not in ("sometime", "within"), 0)
        match self.kind:
            case "at end":
                return first, 0
            case "always":
                return met and first, 0
            case "sometime" | "within":
                return met or (first and (self.deadline is None or time <= self.deadline)), 0
            case "at-most-once":
                # Odd during the first stretch in which it holds, and 2 after that.
                seen = min(seen + (first != seen % 2), 3)
                return seen < 3, seen
            case "sometime-before":
                return met and bool(seen or not first), seen or second
        return second or (met and not first), 0
