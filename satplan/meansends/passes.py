"""A small formula: a few chained passes over recommended actions, from one state."""

from collections.abc import Sequence

import numpy as np

from satplan.analysis.ordering import disabling_depths
from satplan.analysis.pruning import restricted
from satplan.analysis.scope import Scope
from satplan.encodings.chained import chained_step
from satplan.encodings.clauses import TRUE
from satplan.encodings.unrolling import Unrolling
from satplan.grounding.rows import Bools, Ints, joined
from satplan.solvers.sat import SatSolver

MICROSECONDS_TO_BUILD = 800
MICROSECONDS_PER_PASS = 200


class Passes:
    """Literals to be asked for are named beforehand, and known by their place in `watched`."""

    def __init__(self, scope: Scope, state: Bools, actions: Ints, layers: Ints, watched: Ints):
        task = scope.task
        depths = disabling_depths(task, task.preconditions.take(actions), task.effects.take(actions))
        self.actions = actions[np.lexsort((depths, layers[actions]))]
        part = Scope(scope.grounding, restricted(task, self.actions, watched, state))
        self._unrolling = Unrolling(part, chained_step(part))
        self.solver = SatSolver(self._unrolling.clauses)
        self.solver.work += MICROSECONDS_TO_BUILD
        self._model: Bools = np.zeros(0, bool)

    @property
    def count(self) -> int:
        return self._unrolling.horizon

    def extend(self, count: int) -> None:
        while self.count < count:
            self._unrolling.extend()
            self.solver.work += MICROSECONDS_PER_PASS

    @property
    def at_end(self) -> Ints:
        """For each watched literal, the assumption that it holds after the last pass."""
        return self._unrolling.goal(self.count)

    def any_of(self, literals: Ints) -> int:
        clauses = self._unrolling.clauses
        flag = clauses.new(1)
        clauses.add(*joined([-flag, literals])[:, None])
        return int(flag[0])

    def uses(self, places: Ints) -> Ints:
        """For each of these `actions`, an assumption that some pass takes it."""
        clauses = self._unrolling.clauses
        flags = clauses.new(len(places))
        clauses.add(-flags, *(step[places] for step in self._unrolling.actions))
        return flags

    def avoids(self, places: Ints) -> int:
        """An assumption that no pass takes any of these `actions`."""
        clauses = self._unrolling.clauses
        flag = clauses.new(1)
        for step in self._unrolling.actions:
            clauses.add(-flag.repeat(len(places)), -step[places])
        return int(flag[0])

    def solve(self, assumptions: Sequence[int], conflicts: int) -> bool | None:
        if outcome := self.solver.solve(assumptions, conflicts):
            self._model = self.solver.model()
        return outcome

    def gather(self, assumptions: list[int], wishes: Ints, conflicts: int, patience: int) -> None:
        """Adds to the assumptions each wish that can be met too, until `patience` have failed."""
        for wish in wishes[wishes != -TRUE].tolist():
            met = abs(wish) < len(self._model) and self._model[abs(wish)] == (wish > 0)
            if met or self.solve([*assumptions, wish], conflicts):
                assumptions.append(wish)
            elif not (patience := patience - 1):
                return

    def segment(self) -> list[int]:
        """The actions of the last model, in order."""
        places = joined(self._unrolling.decode(self._model, self.count))
        segment: list[int] = self.actions[places].tolist()
        return segment
