"""A pattern put to CP-SAT: first for any repeat counts that do, then briefly for fewer."""

from collections.abc import Generator, Sequence
from typing import NamedTuple

from ortools.sat.python import cp_model

from satplan.encodings.rolled import PatternModel
from satplan.solvers.cpsat import cpsat_solver

MICROSECONDS_PER_DETERMINISTIC_SECOND = 3e6
TRIMMING_BUDGET = 0.02
"""In deterministic seconds. More seldom gives a shorter plan."""
GAIN_WEIGHT = 1000


class PatternResult(NamedTuple):
    actions: list[int] | None
    decided: bool
    """False if the budget ran out first."""


def fewest_repeats(
    pattern: PatternModel, budget: float, gains: Sequence[cp_model.LinearExprT] = ()
) -> Generator[float, None, PatternResult]:
    """`gains` are to be great, which counts for more than few actions."""
    model, total = pattern.model, cp_model.LinearExpr.sum
    # Even the first solution is far shorter with an objective, and is found no later.
    model.minimize(total(pattern.counts) - GAIN_WEIGHT * total(gains))
    best, status = yield from _solve(model, budget, first_only=True)
    if status == cp_model.FEASIBLE:
        for variable, value in enumerate(best.response_proto.solution):
            model.add_hint(model.get_int_var_from_proto_index(variable), value)
        better, outcome = yield from _solve(model, budget if gains else TRIMMING_BUDGET, False)
        if (
            outcome in (cp_model.OPTIMAL, cp_model.FEASIBLE)
            and better.objective_value < best.objective_value
        ):
            best = better
    elif status != cp_model.OPTIMAL:
        return PatternResult(None, status != cp_model.UNKNOWN)
    return PatternResult(pattern.plan(best), True)


def least(
    pattern: PatternModel, objective: cp_model.LinearExprT, budget: float
) -> Generator[float, None, list[int] | None]:
    """The best solution found within the budget. The model's hints should be one."""
    pattern.model.minimize(objective)
    solver, status = yield from _solve(pattern.model, budget, first_only=False)
    return pattern.plan(solver) if status in (cp_model.OPTIMAL, cp_model.FEASIBLE) else None


def pattern_solver(budget: float) -> cp_model.CpSolver:
    """Counts need the linear relaxation, and here presolve saves more than it costs."""
    solver = cpsat_solver(budget)
    solver.parameters.linearization_level = 1
    solver.parameters.cp_model_presolve = True
    return solver


def _solve(
    model: cp_model.CpModel, budget: float, first_only: bool
) -> Generator[float, None, tuple[cp_model.CpSolver, cp_model.CpSolverStatus]]:
    solver = pattern_solver(budget)
    solver.parameters.keep_all_feasible_solutions_in_presolve = not first_only
    solver.parameters.stop_after_first_solution = first_only
    status = solver.solve(model)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE) or not first_only:
        yield MICROSECONDS_PER_DETERMINISTIC_SECOND * solver.deterministic_time
    return solver, status
