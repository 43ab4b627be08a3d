"""Leaves out the interference that preconditions, effects and mutexes already rule out.

Read each fact, and each mutex group, as a *variable* before the step and another after it. Two
actions that give one variable different values cannot share a step in any case. So where all
members of a lock give some variable a value, the lock splits into one for each value, and most of
the pieces are too small to need a clause.
"""

import numpy as np

from satplan.analysis.scope import Scope
from satplan.grounding.rows import Ints, Rows, joined, places_in_runs, run_starts
from satplan.grounding.task import Task

GROUPS_PER_FACT = 3
"""The largest that hold it. Further ones rarely split anything more."""
ROUNDS = 4
MAX_ENTRIES = 20_000_000
"""Lock members times their values. Past this, splitting would take longer than it saves."""


def prevailing(task: Task) -> Rows:
    """The preconditions that still hold after a ∀-step, as only their own action may write them."""
    needs = task.preconditions
    undone = task.effects.contains(needs.owners, needs.values ^ 1)
    return needs.where(~undone & ~task.is_derived(needs.values))


def assignments(scope: Scope) -> tuple[Rows, Ints]:
    """For each action, the variables that it gives a value; and those values, as literals."""
    task = scope.task
    literals = np.arange(2 * task.state_size)
    owners, variables = [literals], [literals >> 1]
    if scope.mutexes:
        groups = scope.mutexes.cliques
        order = np.lexsort((-groups.lengths[groups.owners], groups.values))
        order = order[places_in_runs(groups.values[order]) < GROUPS_PER_FACT]
        owners.append(2 * groups.values[order])
        variables.append(task.state_size + groups.owners[order])
    variables_of = Rows.grouped(joined(owners), joined(variables), 2 * task.fact_count)
    sure = task.sure_effects
    results = sure.where(~task.effects.contains(sure.owners, sure.values ^ 1))
    keys, values = [], []
    for time, marks in ((0, task.preconditions), (1, prevailing(task)), (1, results)):
        each = variables_of.take(marks.values)
        keys.append(marks.owners[each.owners] << 32 | 2 * each.values + time)
        values.append(marks.values[each.owners])
    pairs, first = np.unique(joined(keys), return_index=True)
    lengths = np.bincount(pairs >> 32, minlength=task.action_count)
    return Rows(lengths, pairs & 0xFFFFFFFF), joined(values)[first]


def split(locks: Ints, actions: Ints, variables: Rows, values: Ints) -> Ints:
    """New numbers for the members' locks, each split by the variable that has the most values."""
    if not 0 < variables.lengths[actions].sum() <= MAX_ENTRIES:
        return locks
    given = Rows(variables.lengths[actions], variables.places(actions))
    members, values = given.owners, values[given.values]
    keys = locks[members] * (variables.values.max() + 1) + variables.values[given.values]
    order = (keys * (values.max() + 1) + values).argsort()
    members, keys, values = members[order], keys[order], values[order]
    opens = run_starts(keys)
    fresh, run = opens | run_starts(values), opens.cumsum() - 1
    lock_of_run = locks[members[opens]]
    shared = np.bincount(run) == np.bincount(locks)[lock_of_run]
    ranking = np.lexsort((-np.bincount(run[fresh]) * shared, lock_of_run))
    chosen = np.zeros(len(shared), bool)
    chosen[ranking[run_starts(lock_of_run[ranking])]] = True
    applies = (chosen & shared)[run]
    pieces = locks.copy()
    pieces[members[applies]] = locks.max() + fresh.cumsum()[applies]
    return np.unique(pieces, return_inverse=True)[1]
