"""The SAT encodings that users can choose by name: which actions may share a step."""

from collections.abc import Callable

from satplan.analysis.ordering import disabling_depths
from satplan.analysis.scope import Scope
from satplan.encodings.clauses import one_row
from satplan.encodings.derived import derived_support
from satplan.encodings.forall import forall_step
from satplan.encodings.transition import Transition, conditions_by_action
from satplan.model.request import EncodingName


def sequential_step(scope: Scope) -> Transition:
    """At most one action in each step."""
    step = Transition(scope.task)
    step.simultaneous()
    step.clauses.at_most_one(one_row(step.actions))
    return step


def exists_step(scope: Scope) -> Transition:
    """∃-step (Rintanen, Heljanko and Niemelä): all apply at the start, and run in one fixed order.

    It needs fewer steps than ∀-step, so it finds plans sooner.
    """
    task = scope.task
    step = Transition(task)
    needs = conditions_by_action(task)
    if len(task.strata):
        needs = needs.where(~task.is_derived(needs.values)).union(derived_support(task, needs))
    step.order = disabling_depths(task, needs, task.effects).argsort(kind="stable")
    step.simultaneous()
    step.no_earlier_disabler(needs)
    return step


STEP_ENCODINGS: dict[EncodingName, Callable[[Scope], Transition]] = {
    "sequential": sequential_step,
    "forall": forall_step,
    "exists": exists_step,
}
