"""Picks the subsequence of a script with the least change, by core-guided minimisation."""

from collections.abc import Generator, Iterator

from satplan.repairing.formula import ScriptFormula
from satplan.solvers.oll import Cores
from satplan.solvers.sat import SatSolver


class Selection:
    def __init__(self, formula: ScriptFormula, conflicts: int) -> None:
        """It gives up after this many conflicts in all."""
        self._formula, self._conflicts = formula, conflicts
        self._solver = SatSolver(formula.clauses)

    def plans(self, most: int) -> Iterator[list[int]]:
        """The last fails the fewest wishes and then adds least, if it fails at most `most`."""
        formula = self._formula
        least = yield from self._minimise([*formula.keeping, *formula.sparing], [], most)
        if least is not None:
            met = set(least)
            yield from self._minimise([w for w in formula.sparing if w not in met], least, most)

    def _minimise(
        self, wishes: list[int], given: list[int], most: int
    ) -> Generator[list[int], None, list[int] | None]:
        """Ends with assumptions that only the optima meet.

        Disjoint cores are gathered before any is relaxed, so that each round ends with a plan.
        """
        cores, failures = Cores(self._formula.clauses, dict.fromkeys(wishes, 1)), 0
        while True:
            assumed, found = dict.fromkeys(cores.assumptions()), []
            while (outcome := self._solve([*given, *assumed])) is False:
                found.append([wish for wish in self._solver.core() if wish in assumed])
                if not found[-1] or (failures := failures + 1) > most:
                    return None
                for wish in found[-1]:
                    del assumed[wish]
            if outcome is None:
                return None
            yield self._formula.actions[self._solver.model()[self._formula.taken]].tolist()
            if not found:
                return list(assumed)
            for core in found:
                cores.relax(core)

    def _solve(self, assumptions: list[int]) -> bool | None:
        left = self._conflicts - self._solver.conflicts
        return self._solver.solve(assumptions, left) if left > 0 else None
