"""CP-SAT, set up as all of satplan's models want it."""

from ortools.sat.python import cp_model


def cpsat_solver(budget: float, threads: int = 1, linear: bool = False) -> cp_model.CpSolver:
    """`budget` is in deterministic seconds. A `linear` relaxation raises bounds, at a price."""
    solver = cp_model.CpSolver()
    settings = solver.parameters
    settings.num_workers = threads
    settings.max_deterministic_time = budget
    settings.linearization_level = 2 if linear else 0
    settings.absolute_gap_limit = 0
    # Ctrl-C is for the supervisor.
    settings.catch_sigint_signal = False
    # These cost more than they save on models that are built lean, and presolve drops hints.
    settings.cp_model_presolve = False
    settings.cp_model_probing_level = 0
    settings.symmetry_level = 0
    return solver
