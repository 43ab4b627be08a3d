"""The sequential encoding: at most one action in each step."""

from satplan.analysis.scope import Scope
from satplan.encodings.clauses import one_row
from satplan.encodings.transition import Transition


def sequential_step(scope: Scope) -> Transition:
    step = Transition(scope.task)
    step.simultaneous()
    step.clauses.at_most_one(one_row(step.actions))
    return step
