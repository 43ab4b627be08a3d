"""The ∃-step encoding: the actions of a step all apply at its start, and run in one fixed order.

After Rintanen, Heljanko and Niemelä. It needs fewer steps than ∀-step, so it finds plans sooner.
"""

from satplan.analysis.ordering import disabling_depths
from satplan.analysis.scope import Scope
from satplan.encodings.derived import derived_support
from satplan.encodings.transition import Transition, conditions_by_action


def exists_step(scope: Scope) -> Transition:
    task = scope.task
    step = Transition(task)
    needs = conditions_by_action(task)
    if len(task.strata):
        needs = needs.where(~task.is_derived(needs.values)).union(derived_support(task, needs))
    step.order = disabling_depths(task, needs, task.effects).argsort(kind="stable")
    step.simultaneous()
    step.no_earlier_disabler(needs)
    return step
