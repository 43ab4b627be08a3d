"""The chained encoding: a step is one pass over the actions, in the task's order.

Each effect makes a new version of its fact, and each action reads the version that the actions
before it left, so one pass can carry a whole chain (the R²∃ semantics of Balyo).
"""

import numpy as np

from satplan.analysis.scope import Scope
from satplan.encodings.clauses import with_signs
from satplan.encodings.derived import derived_support
from satplan.encodings.transition import Transition, conditions_by_action, read_literals
from satplan.grounding.rows import Ints, run_starts


def chained_step(scope: Scope) -> Transition:
    task, effects = scope.task, scope.task.effects
    step = Transition(task)
    step.chained = True
    # Versions are by fact, then by action, with an action's deletes before its adds.
    keys = (effects.values >> 1) << 32 | 2 * effects.owners + 1 - (effects.values & 1)
    order = keys.argsort(kind="stable")
    keys = keys[order]
    facts = keys >> 32
    first = run_starts(facts)
    new = step.clauses.new_where(~np.roll(first, -1), step.after[facts])
    old = np.where(first, step.before[facts], np.roll(new, 1))

    def read(actions: Ints, literals: Ints) -> Ints:
        """Each literal as the action paired with it finds it."""
        variables = step.before[literals >> 1]
        if len(keys):
            latest = keys.searchsorted(literals >> 1 << 32 | 2 * actions) - 1
            written = (latest >= 0) & (facts[latest] == literals >> 1)
            variables[written] = new[latest[written]]
        return with_signs(variables, literals)

    step.preconditions(read(task.preconditions.owners, task.preconditions.values))
    if len(task.conditions.values):
        step.triggers(read(effects.owners[task.conditions.owners], task.conditions.values))
    updates(step, order, old, new)
    if len(task.strata):
        # Derived facts are worked out between passes only, so their support must stay intact.
        step.no_earlier_disabler(derived_support(task, conditions_by_action(task)))
    return step


def updates(step: Transition, effects: Ints, old: Ints, new: Ints) -> None:
    """For an effect e that gives l, between two versions of it: l′ → l ∨ e; ¬l′ → ¬l ∧ ¬e.

    Each half is needed only if something relies on its literal.
    """
    given, fires = step.task.effects.values[effects], step.fires[effects]
    old, new = with_signs(old, given), with_signs(new, given)
    wanted = read_literals(step.task)
    helps, harms = wanted[given], wanted[given ^ 1]
    step.clauses.add(-new[helps], old[helps], fires[helps])
    step.clauses.add(new[harms], -old[harms])
    step.clauses.add(new[harms], -fires[harms])
