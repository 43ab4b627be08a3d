"""A lower bound on the change, from how often each action runs, in whatever order.

A literal cannot be used up more often than it is made, and something must make it before it is
read (operator counting; Pommerening et al.). Likewise the gains of the actions must close the gap
of each comparison that holds at the end.
"""

from collections import defaultdict
from math import ceil, inf

from ortools.sat.python import cp_model

from satplan.analysis.intervals import End, highest_where, needed_comparisons
from satplan.analysis.scope import Scope
from satplan.grounding.numbers import Form, Numbers
from satplan.grounding.rows import Rows, marked
from satplan.grounding.task import true_literals
from satplan.repairing.baseline import Baseline
from satplan.solvers.cpsat import cpsat_solver

MAX_TASK_SIZE = 400_000
"""Literals. The model is built term by term."""
MAX_GAIN = 1 << 31
"""Sums of larger ones could leave the solver's 64 bits."""


def count_actions(
    baseline: Baseline, known_change: int, effort: float = 1.0
) -> tuple[int, list[int]]:
    """The bound; and the new actions in the best counts found, which may well be a repair's.

    Some plan has `known_change`, which bounds the length of any better one. `effort` is in CP-SAT's
    deterministic seconds.
    """
    task = baseline.scope.task
    if task.size > MAX_TASK_SIZE:
        return 0, []
    model = cp_model.CpModel()
    most = (baseline.counts[baseline.labels] + known_change) * baseline.reachable
    runs = [model.new_int_var(0, limit, "") for limit in most.tolist()]
    _balance(model, baseline, runs, len(baseline.plan) + known_change)
    if task.numbers:
        _balance_numbers(model, baseline.scope, runs)
    new = (baseline.counts[baseline.labels] == 0).nonzero()[0].tolist()
    changes = [runs[action] for action in new]
    for label in set(baseline.plan):
        changes.append(model.new_int_var(0, known_change, ""))
        surplus = _total(runs, baseline.readings[label].tolist()) - int(baseline.counts[label])
        model.add(changes[-1] >= surplus)
        model.add(changes[-1] >= -surplus)
    model.minimize(cp_model.LinearExpr.sum(changes))
    solver = cpsat_solver(effort, linear=True)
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


def _balance_numbers(model: cp_model.CpModel, scope: Scope, runs: list[cp_model.IntVar]) -> None:
    """form at first + Σ most gain · runs ≥ 0, for the goal's comparisons and the variables' bounds.

    It is waived if an action runs whose gain has no limit.
    """
    task, numbers, bounds = scope.task, scope.task.numbers, scope.bounds
    assert numbers
    goals = task.goal[task.is_derived(task.goal) & (task.goal < 2 * task.given_size)].tolist()
    forms = [
        numbers.comparisons[(goal >> 1) - task.state_size].form.times(-1 if goal & 1 else 1)
        for goal in goals
    ]
    for variable in range(len(numbers.init)):
        ends = zip((1, -1), bounds[variable], strict=True)
        forms += [
            Form(-end, ((variable, 1),)).times(s) for s, end in ends if not isinstance(end, float)
        ]
    needs = needed_comparisons(task)
    for form in forms:
        if any(variable >= len(numbers.init) for variable, _ in form.terms):
            continue
        gains: defaultdict[int, End] = defaultdict(int)
        for variable, factor in form.terms:
            for action, (_, value, additive, condition) in numbers.writers[variable]:
                change = value if additive else value.plus(Form(0, ((variable, -1),)))
                gain = highest_where(change.times(factor), needs[action], bounds)
                # Assignments that agree take effect once, so no loss is sure to add up.
                sure = not condition and (additive or _writes_once(numbers, action, variable))
                gains[action] += inf if gain > MAX_GAIN else max(gain, -MAX_GAIN if sure else 0)
        free = [action for action, gain in gains.items() if gain > MAX_GAIN]
        parts = [ceil(gain) * runs[action] for action, gain in gains.items() if gain <= MAX_GAIN]
        if abs(start := ceil(form.at(numbers.init))) <= MAX_GAIN:
            waived = model.new_bool_var("")
            model.add(waived <= _total(runs, free))
            model.add(cp_model.LinearExpr.sum(parts) >= -start).only_enforce_if(~waived)


def _writes_once(numbers: Numbers, action: int, variable: int) -> bool:
    return sum(update.variable == variable for update in numbers.updates[action]) == 1


def _total(runs: list[cp_model.IntVar], actions: list[int]) -> cp_model.LinearExpr:
    return cp_model.LinearExpr.sum([runs[action] for action in actions])
