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
    task = scope.task
    step = Transition(task)
    step.chained = True
    versions = _Versions(step)
    step.preconditions(versions.read(task.preconditions.owners, task.preconditions.values))
    if len(task.conditions.values):
        readers = task.effects.owners[task.conditions.owners]
        step.triggers(versions.read(readers, task.conditions.values))
    versions.updates()
    if len(task.strata):
        # Derived facts are worked out between passes only, so their support must stay intact.
        step.no_earlier_disabler(derived_support(task, conditions_by_action(task)))
    return step


class _Versions:
    def __init__(self, step: Transition) -> None:
        self._step = step
        effects = step.task.effects
        # By fact, then by action, with an action's deletes before its adds.
        keys = (effects.values >> 1) << 32 | 2 * effects.owners + 1 - (effects.values & 1)
        self._order = keys.argsort(kind="stable")
        self._keys = keys[self._order]
        facts = self._keys >> 32
        first = run_starts(facts)
        last = np.roll(first, -1)
        self._new = step.clauses.new_where(~last, step.after[facts])
        self._old = np.where(first, step.before[facts], np.roll(self._new, 1))

    def read(self, actions: Ints, literals: Ints) -> Ints:
        """Each literal as the action paired with it finds it."""
        facts = literals >> 1
        variables = self._step.before[facts]
        if len(self._keys):
            latest = self._keys.searchsorted(facts << 32 | 2 * actions) - 1
            written = (latest >= 0) & (self._keys[latest] >> 32 == facts)
            variables[written] = self._new[latest[written]]
        return with_signs(variables, literals)

    def updates(self) -> None:
        """For an effect e that gives l: l′ → l ∨ e; ¬l′ → ¬l ∧ ¬e.

        Each half is needed only if something relies on its literal.
        """
        step = self._step
        given = step.task.effects.values[self._order]
        old, new = with_signs(self._old, given), with_signs(self._new, given)
        fires = step.fires[self._order]
        wanted = read_literals(step.task)
        helps, harms = wanted[given], wanted[given ^ 1]
        step.clauses.add(-new[helps], old[helps], fires[helps])
        step.clauses.add(new[harms], -old[harms])
        step.clauses.add(new[harms], -fires[harms])
