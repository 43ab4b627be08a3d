"""An order of actions in which those that need a literal tend to precede those that undo it."""

import numpy as np

from satplan.grounding.rows import Ints, Rows
from satplan.grounding.task import Task

ROUNDS = 4
"""Chains of disabling are short where they do not form cycles, and no order helps a cycle."""


def disabling_depths(task: Task, needs: Rows, effects: Rows) -> Ints:
    """For each action, the longest chain of others that it disables, up to `ROUNDS`.

    Actions that undo what they need exclude each other in any order, so they add no edge.
    """
    readers = needs.where(~effects.contains(needs.owners, needs.values ^ 1))
    depths = np.zeros(len(needs), np.int64)
    for _ in range(ROUNDS):
        deepest = np.zeros(2 * task.fact_count, np.int64)
        np.maximum.at(deepest, readers.values, depths[readers.owners] + 1)
        np.maximum.at(depths, effects.owners, deepest[effects.values ^ 1])
    return depths
