"""A successor generator that tries only the actions whose least common precondition holds."""

import numpy as np

from satplan.compiled.kernels import Lists, as_lists, kernel
from satplan.compiled.layout import APPLICABLE, WORK, Buffers, FlatTask
from satplan.grounding.rows import Rows, run_starts
from satplan.grounding.task import Task


def file_actions(task: Task) -> Lists:
    """The actions filed under each fact, and then those that need none to hold."""
    needs = task.preconditions.where(task.preconditions.values & 1 == 0)
    # A fact that is false at the start tends to be false later.
    common = np.append(task.init, np.ones(len(task.strata), bool))[needs.values >> 1]
    order = np.lexsort((np.bincount(needs.values)[needs.values], common, needs.owners))
    rarest = order[run_starts(needs.owners[order])]
    facts = np.full(task.action_count, task.fact_count)
    facts[needs.owners[rarest]] = needs.values[rarest] >> 1
    return as_lists(Rows.grouped(facts, np.arange(len(facts)), task.fact_count + 1))


@kernel
def list_filed(task: FlatTask, buffers: Buffers, filed: Lists) -> None:
    """Lists the applicable actions, in the order of their files."""
    needs, truth, count, tried = task.needs, buffers.truth, 0, 0
    for fact in range(task.fact_count + 1):
        if fact == task.fact_count or truth[2 * fact]:
            for place in range(filed.at[fact], filed.at[fact + 1]):
                action, holds = filed.values[place], True
                for at in range(needs.at[action], needs.at[action + 1]):
                    if not truth[needs.values[at]]:
                        holds = False
                        break
                buffers.applicable[count] = action
                count += holds
                tried += 1
    buffers.counters[APPLICABLE] = count
    buffers.counters[WORK] += task.fact_count // 2 + 4 * tried
