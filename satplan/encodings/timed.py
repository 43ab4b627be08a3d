"""A ground task whose plain actions take time, with the sets of them that exclude each other."""

from functools import cached_property

from satplan.analysis.timing import Timing
from satplan.encodings.forall import exclusions, shared_resources


class TimedTask(Timing):
    @cached_property
    def exclusions(self) -> list[tuple[list[int], list[int]]]:
        """Two sides for each lock. No action overlaps one of the opposite side.

        Without numbers none overlaps itself: two such runs conflict, or the second changes nothing.
        """
        rows = zip(*(side.lists() for side in exclusions(self.locks)), strict=True)
        locks = [(left + alone, right + alone) for left, alone, right in rows]
        if self.scope.task.numbers:
            return locks
        covered = {action for one, other in locks for action in {*one} & {*other}}
        return locks + [([a], [a]) for a in range(len(self.lengths)) if a not in covered]

    @cached_property
    def pools(self) -> list[tuple[list[int], int]]:
        """Actions, and how many of them can run at once."""
        sole = {tuple(sorted({*one} & {*other})) for one, other in self.exclusions}
        scarce = shared_resources(self.scope.locks, repeats=bool(self.scope.task.numbers))
        shared = [(users.tolist(), units) for users, units in scarce]
        return [(list(holders), 1) for holders in sorted(sole) if len(holders) > 1] + shared
