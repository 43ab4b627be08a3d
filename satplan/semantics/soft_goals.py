"""Preferences on the last state, as goals that a plan may give up at a price."""

from fractions import Fraction
from typing import NamedTuple

from satplan.model.constraints import Preference
from satplan.model.formulas import Formula, all_of, for_all, substituted
from satplan.model.lifted import Model
from satplan.semantics.trajectory import bindings


class SoftGoal(NamedTuple):
    """One ground instance of a preference. A plan that ends without it costs `weight` more."""

    name: str
    formula: Formula
    weight: Fraction


def soft_goals(model: Model) -> list[SoftGoal] | None:
    """A task's soft goals, in written order. Preferences on other states are not among them.

    None unless the metric adds weights of zero or more to the actions' costs and `time_cost`.
    """
    if model.metric is not None:
        return None
    return [
        SoftGoal(each.name, substituted(wanted(each), binding), model.penalty(each.name))
        for each in model.preferences
        if each.is_soft_goal
        for binding in bindings(model, each.parameters)
    ]


def wanted(soft_goal: Preference) -> Formula:
    """What the last state must meet, over the preference's parameters."""
    return all_of(for_all(each.parameters, each.operands[0]) for each in soft_goal.constraints)
