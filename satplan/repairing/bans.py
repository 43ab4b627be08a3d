"""Actions that may not start. A call without arguments stands for every action of its name."""

from collections.abc import Collection
from dataclasses import replace

from satplan.model.formulas import FALSE, And, Atom, Not
from satplan.model.lifted import Model, Step
from satplan.repairing.outcome import call_of

_FORBIDDEN = "forbidden "
"""No task can name a predicate so."""


def is_forbidden(forbidden: Collection[Atom], model: Model, step: Step) -> bool:
    call = call_of(model, step)
    return call in forbidden or Atom(call.name) in forbidden


def without(forbidden: Collection[Atom], model: Model) -> Model:
    """Each action needs a static fact to be false, which holds for its forbidden calls."""
    actions, signatures = [], {call.signature for call in forbidden}
    for action in model.actions:
        name, args = action.call
        if (name, 0) in signatures:
            action = action._replace(precondition=And((action.precondition, FALSE)))
        elif action.call.signature in signatures:
            allowed = Not(Atom(_FORBIDDEN + name, args))
            action = action._replace(precondition=And((action.precondition, allowed)))
        actions.append(action)
    facts = [Atom(_FORBIDDEN + name, args) for name, args in forbidden if args]
    return replace(model, actions=tuple(actions), init=(*model.init, *facts))
