"""What a domain's schemas tell of actions that overlap, or start or end at the same instant."""

from collections.abc import Iterable

from satplan.model.components import strong_components
from satplan.model.formulas import (
    And,
    Atom,
    Exists,
    Forall,
    Formula,
    Not,
    Or,
    Signature,
    occurrences,
)
from satplan.model.lifted import Effect, Model

Signed = tuple[Signature, bool]


def envelopes(model: Model) -> frozenset[int]:
    """The actions that others may have to run inside.

    Such an action lends a fact from its start to its end; or its start may bring about, through
    others, what its end needs.
    """
    actions, lasting = model.actions, model.duratives
    conditions = [action.precondition for action in actions]
    conditions += [effect.condition for action in actions for effect in action.all_effects]
    conditions += [part for rest in lasting.values() for part in rest[:2]]
    wanted = set().union(*(_needed(model, condition) for condition in conditions))
    found = set()
    for index, durative in lasting.items():
        given = _given(actions[index].effects) & wanted
        taken = _given(durative.end_effects, undone=True)
        if given & taken or (given and _needed(model, durative.end_condition)):
            found.add(index)
    return frozenset(found)


def supported_at_once(model: Model) -> set[int]:
    """The actions whose invariants may come only from starts that need theirs in turn."""
    actions = model.actions
    return _on_cycles(model, {index: _given(actions[index].effects) for index in model.duratives})


def undone_at_once(model: Model) -> set[int]:
    """The actions whose ends may break each other's invariants, and so may have to coincide."""
    ends = {at: _given(rest.end_effects, undone=True) for at, rest in model.duratives.items()}
    return _on_cycles(model, ends)


def has_alternatives(model: Model, condition: Formula) -> bool:
    """Whether one change may break the condition, and a change of another fact restore it."""
    match condition:
        case (Atom() as atom) | Not(atom):
            return atom.signature in model.derived
        case Forall(_, body):
            return has_alternatives(model, body)
        case Exists():
            return bool(_needed(model, condition))
        case Or(parts) if sum(bool(_needed(model, part)) for part in parts) > 1:
            return True
        case And(parts) | Or(parts):
            return any(has_alternatives(model, part) for part in parts)


def _on_cycles(model: Model, bearings: dict[int, set[Signed]]) -> set[int]:
    guards = {at: _needed(model, rest.invariant) for at, rest in model.duratives.items()}
    bears_on = {
        index: [other for other, guarded in guards.items() if guarded & literals]
        for index, literals in bearings.items()
    }
    groups = strong_components(bears_on)
    return {at for group in groups for at in group if len(group) > 1 or at in bears_on[at]}


def _given(effects: Iterable[Effect], undone: bool = False) -> set[Signed]:
    return {(effect.atom.signature, effect.adds != undone) for effect in effects}


def _needed(model: Model, formula: Formula) -> set[Signed]:
    """A derived predicate may need anything that the axioms name, either way."""
    needed = {(atom.signature, positive) for atom, positive, _ in occurrences(formula)}
    if any(signature in model.derived for signature, _ in needed):
        named = [atom.signature for rule in model.axioms for atom, *_ in occurrences(rule.body)]
        needed |= {(signature, positive) for signature in named for positive in (True, False)}
    return {literal for literal in needed if literal[0] in model.fluent}
