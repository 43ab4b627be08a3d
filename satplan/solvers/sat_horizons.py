"""Bounded-horizon questions put to one incremental SAT solver, with the goal as assumptions."""

from collections.abc import Generator, Iterator, Sequence

from satplan.encodings.clauses import TRUE
from satplan.encodings.unrolling import Unrolling
from satplan.grounding.rows import Ints, joined
from satplan.solvers.cores import Cores
from satplan.solvers.horizons import Attempt
from satplan.solvers.sat import SatSolver

MICROSECONDS_PER_STEP = 200
FIRST_BUDGET, LAST_BUDGET = 500, 20_000
"""Conflicts between pauses. Each pause costs the solver its trail, so they grow apart."""


class SatHorizons:
    def __init__(self, unrolling: Unrolling, preferred: Ints | None = None) -> None:
        """The solver's decisions take the `preferred` actions, and leave out all others."""
        self.unrolling = unrolling
        self.solver = SatSolver(unrolling.clauses)
        self._preferred = preferred
        self._budget = FIRST_BUDGET

    @property
    def conflicts(self) -> int:
        return self.solver.conflicts

    def plan_within(self, horizon: int) -> Attempt:
        yield from self._extend(horizon)
        found = yield from self._decide(self.unrolling.goal(horizon).tolist())
        return self._plan(horizon) if found else None

    def cheapest_within(self, horizon: int, weights: Ints) -> Attempt:
        """Raises a lower bound by unsatisfiable cores until a plan meets it."""
        yield from self._extend(horizon)
        goal = self.unrolling.goal(horizon).tolist()
        priced = [
            (-literal, weight)
            for actions in self.unrolling.actions[:horizon]
            for literal, weight in zip(actions.tolist(), weights.tolist(), strict=True)
            if weight and literal != -TRUE
        ]
        cores = Cores(self.unrolling.clauses, dict(priced))
        while True:
            if (yield from self._decide(goal + cores.assumptions())):
                if not cores.deepen():
                    return self._plan(horizon)
            elif not cores.relax(self.solver.core()):
                return None
            yield 0.2 * len(priced)

    def _extend(self, horizon: int) -> Iterator[float]:
        while self.unrolling.horizon < horizon:
            self.unrolling.extend()
            self.solver.load()
            if self._preferred is not None:
                actions = self.unrolling.actions[-1][self._preferred]
                self.solver.prefer(actions[actions > 0].tolist())
            yield MICROSECONDS_PER_STEP + self.solver.spent()

    def _decide(self, assumptions: Sequence[int]) -> Generator[float, None, bool]:
        while (outcome := self.solver.solve(assumptions, self._budget)) is None:
            self._budget = min(self._budget * 5 // 4, LAST_BUDGET)
            yield self.solver.spent()
        return outcome

    def _plan(self, horizon: int) -> list[int]:
        plan: list[int] = joined(self.unrolling.decode(self.solver.model(), horizon)).tolist()
        return plan
