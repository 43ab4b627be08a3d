"""The repeat counts for a script that make it a plan and change least, for a task with numbers.

The script is a pattern of the rolled encoding, so a run of one action is a single count.
"""

from collections import defaultdict
from itertools import groupby

from ortools.sat.python import cp_model

from satplan.encodings.rolled import PatternModel, PatternTask
from satplan.grounding.numbers import Rounded
from satplan.grounding.rows import Ints, joined
from satplan.repairing.baseline import Baseline
from satplan.solvers.patterns import pattern_solver

MAX_ADDED = 1_000
"""Repeats in a row beyond the old plan's, while no repair is known."""


def recounted(
    baseline: Baseline, script: list[Ints], known_change: int | None, room: int, effort: float
) -> list[int] | None:
    """A plan with no more than the known change, if the pattern fits the room and one is found.

    `effort` is in CP-SAT's deterministic seconds.
    """
    simulator, shared, pattern = baseline.scope.simulator, PatternTask(baseline.scope), list[int]()
    for action, run in groupby(joined(script).tolist()):
        pattern += [action] if shared.rolls(action) else run
    if len(pattern) > room:
        return None
    most = len(baseline.plan) + (known_change or MAX_ADDED)
    try:
        formula = PatternModel(shared, simulator.init, most)
        formula.extend(pattern)
        formula.require(baseline.scope.task.goal)
    except Rounded:
        return None
    _minimise_change(formula, baseline, most, known_change)
    solver = pattern_solver(effort)
    if solver.solve(formula.model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    plan = formula.plan(solver)
    # The solver's numbers may be rounded.
    return plan if simulator.is_plan(plan) else None


def _minimise_change(
    formula: PatternModel, baseline: Baseline, most: int, known_change: int | None
) -> None:
    """For each label, runs = old + added - dropped. Fewer additions settle ties."""
    model, total = formula.model, cp_model.LinearExpr.sum
    runs: defaultdict[int, list[cp_model.IntVar]] = defaultdict(list)
    for action, count in zip(formula.actions, formula.counts, strict=True):
        runs[int(baseline.labels[action])].append(count)
    added, dropped = [], []
    for label in sorted({*runs, *baseline.plan}):
        old = int(baseline.counts[label])
        added.append(model.new_int_var(0, most, ""))
        dropped.append(model.new_int_var(0, old, ""))
        model.add(total(runs[label]) == old + added[-1] - dropped[-1])
    if known_change is not None:
        model.add(total(added + dropped) <= known_change - baseline.lost)
    model.minimize(most * total(added + dropped) + total(added))
