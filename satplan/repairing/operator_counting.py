"""A lower bound on the change, from how often each action runs, in whatever order.

A literal cannot be used up more often than it is made, and something must make it before it is
read (operator counting; Pommerening et al.).
"""

from math import ceil

from ortools.sat.python import cp_model

from satplan.grounding.rows import Rows, marked
from satplan.grounding.task import true_literals
from satplan.repairing.baseline import Baseline
from satplan.solvers.cpsat import cpsat_solver

MAX_TASK_SIZE = 400_000
"""Literals. The model is built term by term."""
EFFORT = 1.0
"""In CP-SAT's deterministic seconds."""


def count_actions(baseline: Baseline, known_change: int) -> tuple[int, list[int]]:
    """The bound; and the new actions in the best counts found, which may well be a repair's.

    Some plan has `known_change`, which bounds the length of any better one.
    """
    task = baseline.scope.task
    if task.size > MAX_TASK_SIZE:
        return 0, []
    model = cp_model.CpModel()
    most = (baseline.counts[baseline.labels] + known_change) * baseline.reachable
    runs = [model.new_int_var(0, limit, "") for limit in most.tolist()]
    _balance(model, baseline, runs, len(baseline.plan) + known_change)
    new = (baseline.counts[baseline.labels] == 0).nonzero()[0].tolist()
    changes = [runs[action] for action in new]
    for label in set(baseline.plan):
        changes.append(model.new_int_var(0, known_change, ""))
        surplus = _total(runs, baseline.readings[label].tolist()) - int(baseline.counts[label])
        model.add(changes[-1] >= surplus)
        model.add(changes[-1] >= -surplus)
    model.minimize(cp_model.LinearExpr.sum(changes))
    solver = cpsat_solver(EFFORT, linear=True)
    # Unlike the step models, this one has much for presolve to remove.
    solver.parameters.cp_model_presolve = True
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return 0, []
    bound = baseline.lost + ceil(round(solver.best_objective_bound, 3))
    return bound, [action for action in new if solver.value(runs[action])]


def _balance(
    model: cp_model.CpModel, baseline: Baseline, runs: list[cp_model.IntVar], longest: int
) -> None:
    """init + makers - spenders ≥ goal; and readers ≤ longest · makers, unless it holds at first."""
    task = baseline.scope.task
    needs, effects, size = task.preconditions, task.effects, 2 * task.fact_count
    makers = effects.where(~needs.contains(effects.owners, effects.values))
    undone = task.sure_effects.contains(needs.owners, needs.values ^ 1)
    spenders = needs.where(undone & ~effects.contains(needs.owners, needs.values))
    init, goal = marked(true_literals(task.init), size).tolist(), marked(task.goal, size).tolist()
    parts: tuple[Rows, ...] = makers, spenders, needs
    making, spending, reading = (rows.inverse(size).lists() for rows in parts)
    for literal in range(2 * task.state_size):
        if reading[literal] or goal[literal]:
            made = _total(runs, making[literal])
            model.add(made - _total(runs, spending[literal]) >= goal[literal] - init[literal])
            if not init[literal]:
                model.add(_total(runs, reading[literal]) <= longest * made)


def _total(runs: list[cp_model.IntVar], actions: list[int]) -> cp_model.LinearExpr:
    return cp_model.LinearExpr.sum([runs[action] for action in actions])
