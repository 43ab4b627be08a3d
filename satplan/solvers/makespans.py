"""One round of CP-SAT on a model of actions and times."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

from ortools.sat.python import cp_model

from satplan.encodings.makespan import MakespanModel
from satplan.solvers.cpsat import cpsat_solver

MICROSECONDS_PER_SECOND = 3e6
"""On these models CP-SAT's deterministic clock runs slow."""
MICROSECONDS_PER_CONSTRAINT = 15


class Round(NamedTuple):
    lower: int
    """No solution of the model takes fewer ticks."""
    finished: bool
    work: float
    conflicts: int


def minimise(
    problem: MakespanModel,
    budget: float,
    threads: int,
    linear: bool,
    found: Callable[[list[int]], None],
) -> Round:
    """The model must have a solution. Each is passed on at once, as a limit may end the round."""

    class Listener(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self) -> None:
            for order in problem.orders(self.value):
                found(order)

    solver = cpsat_solver(budget, threads, linear)
    if threads > 1:
        solver.parameters.subsolvers.append("max_lp" if linear else "no_lp")
    status = solver.solve(problem.model, Listener())
    assert status not in (cp_model.MODEL_INVALID, cp_model.INFEASIBLE), solver.status_name(status)
    lower = ceil(solver.best_objective_bound) // problem.stretch
    work = MICROSECONDS_PER_SECOND * solver.deterministic_time
    work += MICROSECONDS_PER_CONSTRAINT * len(problem.model.proto.constraints)
    return Round(lower, status == cp_model.OPTIMAL, work, solver.num_conflicts)
