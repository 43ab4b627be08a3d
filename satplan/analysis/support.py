"""Follows derived literals down to the literals of the state that they rest on."""

import numpy as np

from satplan.grounding.rows import Rows, distinct, joined
from satplan.grounding.task import Task


def derived_support(task: Task, conditions: Rows) -> Rows:
    """For each row, the state literals whose loss could falsify one of its derived literals."""
    derived = conditions.where(task.is_derived(conditions.values))
    roots = distinct(derived.values)
    width = 2 * task.fact_count
    pairs = np.arange(len(roots)) * width + roots
    seen = set(pairs.tolist())
    leaves = []
    while len(pairs):
        below = task.dependencies.take(pairs % width)
        fresh = set(((pairs // width * width)[below.owners] + below.values).tolist()) - seen
        seen |= fresh
        pairs = np.fromiter(fresh, np.int64, len(fresh))
        inner = task.is_derived(pairs % width)
        leaves.append(pairs[~inner])
        pairs = pairs[inner]
    support = Rows.grouped(joined(leaves) // width, joined(leaves) % width, len(roots))
    each = support.take(roots.searchsorted(derived.values))
    return Rows.grouped(derived.owners[each.owners], each.values, len(conditions))
