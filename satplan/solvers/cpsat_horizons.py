"""Bounded-horizon questions put to CP-SAT."""

from ortools.sat.python import cp_model

from satplan.encodings.cpsat import HorizonModel
from satplan.grounding.rows import Ints
from satplan.model.source import InputError
from satplan.solvers.cpsat import cpsat_solver
from satplan.solvers.horizons import Attempt

FIRST_BUDGET, FIRST_TRIAL_BUDGET = 8.0, 0.05
BUDGET_GROWTH = 4
"""In CP-SAT's deterministic seconds. It cannot resume, so each pause starts it afresh."""
MICROSECONDS_PER_CONFLICT = 50
MAX_OBJECTIVE = 2**53
"""CP-SAT compares objective values as doubles."""


class CpSatHorizons:
    def __init__(self, model: HorizonModel, hinted: Ints, threads: int, trial: bool) -> None:
        """A `trial` may soon be given up, so it pauses early."""
        self._first_budget = FIRST_TRIAL_BUDGET if trial else FIRST_BUDGET
        self.conflicts = 0
        self._model = model
        self._hinted = hinted
        self._threads = threads

    def plan_within(self, horizon: int) -> Attempt:
        return self._solve(horizon, None)

    def cheapest_within(self, horizon: int, weights: Ints) -> Attempt:
        if sum(weights.tolist()) * horizon >= MAX_OBJECTIVE:
            message = "the costs have too many digits for CP-SAT to add them exactly"
            raise InputError.saying(message, "use the sat engine")
        return self._solve(horizon, weights)

    def _solve(self, horizon: int, weights: Ints | None) -> Attempt:
        model = self._model.finished(horizon, weights, self._hinted)
        yield 10.0 * len(model.proto.variables)
        budget = self._first_budget
        while True:
            solver = cpsat_solver(budget, self._threads)
            solver.parameters.optimize_with_core = weights is not None
            status = solver.solve(model)
            assert status != cp_model.MODEL_INVALID, model.validate()
            self.conflicts += solver.num_conflicts
            work = (
                1e6 * solver.deterministic_time + MICROSECONDS_PER_CONFLICT * solver.num_conflicts
            )
            if status == cp_model.INFEASIBLE:
                yield work
                return None
            if status == cp_model.OPTIMAL:
                steps = self._model.actions[:horizon]
                return [a for step in steps for a, chosen in step.items() if solver.value(chosen)]
            yield work
            budget *= BUDGET_GROWTH
