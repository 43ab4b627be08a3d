"""A task in which some actions cannot run."""

from collections.abc import Collection
from dataclasses import replace

from satplan.model.formulas import FALSE, Atom, Not, is_variable
from satplan.model.lifted import Model, Step


def without(model: Model, calls: Collection[Atom]) -> Model:
    """Bans are static facts, so every analysis sees them, that of symmetry included."""
    actions, bans, ordered = [], list[Atom](), sorted(calls)
    for index, action in enumerate(model.actions):
        ban = Atom(f"banned {index}", tuple(dict.fromkeys(filter(is_variable, action.call.args))))
        bindings = [b for call in ordered if (b := action.call.match(call)) is not None]
        actions.append(action.extended([Not(ban)]) if bindings else action)
        bans += map(ban.bind, bindings)
    return replace(model, actions=tuple(actions), init=(*model.init, *bans))


def is_forbidden(forbidden: Collection[Atom], model: Model, step: Step) -> bool:
    call = model.call(step)
    return call in forbidden or Atom(call.name) in forbidden


def forbidding(forbidden: Collection[Atom], model: Model) -> Model:
    actions = (a.extended([FALSE]) if Atom(a.call.name) in forbidden else a for a in model.actions)
    return without(replace(model, actions=tuple(actions)), forbidden)
