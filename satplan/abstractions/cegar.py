"""Counterexample-guided growth of a pattern (Rovner, Sievers and Helmert).

A cheapest plan of the projection is tried on the task. Where it fails, it lacks a variable.
"""

from collections.abc import Iterator

import numpy as np

from satplan.abstractions.projections import MEMBERS, STATES, Graphs
from satplan.abstractions.saturation import FAR, Saturator
from satplan.grounding.rows import Bools, Ints, marked
from satplan.grounding.task import Task, true_literals


def abstract_plan(graphs: Graphs, graph: int, found: Saturator, costs: Ints) -> Iterator[Ints]:
    """The actions that may take each step. The graph was the last saturated, with these costs."""
    here, after = graphs.starts[graph : graph + 2]
    members = slice(here[MEMBERS], after[MEMBERS])
    actions, labels = graphs.actions[members].astype(np.int64), graphs.action_labels[members]
    state, entries = here[STATES], graphs.entries[here[STATES] : after[STATES]]
    while found.distances[state] < FAR and not graphs.is_goal[state]:
        transition = found.exits[state]
        alike = actions[labels == graphs.labels[transition]]
        yield alike[costs[alike] == costs[alike].min()]
        state = here[STATES] + entries.searchsorted(transition, "right") - 1


def flaws(task: Task, plan: Iterator[Ints], fixable: Bools) -> tuple[Ints, int]:
    """The first fixable facts that the plan or the goal lacks, and the steps taken until then."""
    ignored = ~np.append(fixable, np.zeros(len(task.strata), bool)).repeat(2)
    truth, steps = marked(true_literals(task.init), len(ignored)), 0
    for steps, actions in enumerate(plan, 1):
        needs = task.preconditions.take(actions)
        unmet = ~(truth[needs.values] | ignored[needs.values])
        best = int(needs.count(unmet).argmin())
        if len(lacking := needs.values[unmet & (needs.owners == best)]):
            return lacking >> 1, steps
        effects = task.sure_effects[actions[best]]
        truth[effects], truth[effects ^ 1] = True, False
    return task.goal[~(truth | ignored)[task.goal]] >> 1, steps
