"""What a domain's schemas tell of actions that overlap, or start or end at the same instant."""

from collections.abc import Iterable
from typing import NamedTuple

from satplan.model.components import strong_components
from satplan.model.formulas import And, Atom, Exists, Forall, Formula, Not, Or, Signed, occurrences
from satplan.model.lifted import Effect, Model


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


class Lapses(NamedTuple):
    """The actions whose invariants may be false inside a happening, in any order of its events."""

    early: frozenset[int] = frozenset()
    """Just after their starts."""
    late: frozenset[int] = frozenset()
    """Later on, and just before their ends."""


def lapses(model: Model) -> Lapses:
    """With its ends first and each giver before its taker, a happening has no others."""
    guards = {at: rest.invariant for at, rest in model.duratives.items()}
    guarded = frozenset(at for at, invariant in guards.items() if _needed(model, invariant))
    if any(_has_alternatives(model, guards[at]) for at in guarded):
        return Lapses(guarded, guarded)
    return cyclic_lapses(model)


def cyclic_lapses(model: Model) -> Lapses:
    """Those of starts that give each other's invariants, and of ends that take them."""
    starts = {at: _given(model.actions[at].effects) for at in model.duratives}
    ends = {at: _given(rest.end_effects, undone=True) for at, rest in model.duratives.items()}
    return Lapses(_on_cycles(model, starts), _on_cycles(model, ends))


def _has_alternatives(model: Model, condition: Formula) -> bool:
    """Whether one change may break the condition, and a change of another fact restore it."""
    match condition:
        case (Atom() as atom) | Not(atom):
            return atom.signature in model.derived
        case Forall(_, body):
            return _has_alternatives(model, body)
        case Exists():
            return bool(_needed(model, condition))
        case Or(parts) if sum(bool(_needed(model, part)) for part in parts) > 1:
            return True
        case And(parts) | Or(parts):
            return any(_has_alternatives(model, part) for part in parts)


def _on_cycles(model: Model, bearings: dict[int, set[Signed]]) -> frozenset[int]:
    guards = {at: _needed(model, rest.invariant) for at, rest in model.duratives.items()}
    bears_on = {
        index: [other for other, guarded in guards.items() if guarded & literals]
        for index, literals in bearings.items()
    }
    groups = strong_components(bears_on)
    return frozenset(at for group in groups for at in group if len(group) > 1 or at in bears_on[at])


def _given(effects: Iterable[Effect], undone: bool = False) -> set[Signed]:
    return {(effect.atom.signature, effect.adds != undone) for effect in effects}


def _needed(model: Model, formula: Formula) -> set[Signed]:
    """A derived predicate may need anything that the axioms name, either way."""
    needed = {(atom.signature, positive) for atom, positive, _ in occurrences(formula)}
    if any(signature in model.derived for signature, _ in needed):
        named = [atom.signature for rule in model.axioms for atom, *_ in occurrences(rule.body)]
        needed |= {(signature, positive) for signature in named for positive in (True, False)}
    return {literal for literal in needed if literal[0] in model.fluent}
