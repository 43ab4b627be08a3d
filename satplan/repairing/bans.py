"""Actions that may not start. A call without arguments stands for every action of its name."""

from collections.abc import Collection
from dataclasses import replace

from satplan.model.bans import without
from satplan.model.formulas import FALSE, Atom
from satplan.model.lifted import Model, Step


def is_forbidden(forbidden: Collection[Atom], model: Model, step: Step) -> bool:
    call = model.call(step)
    return call in forbidden or Atom(call.name) in forbidden


def forbidding(forbidden: Collection[Atom], model: Model) -> Model:
    actions = (a.extended([FALSE]) if Atom(a.call.name) in forbidden else a for a in model.actions)
    return without(replace(model, actions=tuple(actions)), forbidden)
