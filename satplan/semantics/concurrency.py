"""What a domain's schemas tell of actions that overlap, or start or end at the same instant.

A number counts as a fact here: to raise it is to add it, and to lower it is to delete it.
"""

from collections import defaultdict
from collections.abc import Iterable, Set
from typing import NamedTuple

from satplan.model.components import strong_components
from satplan.model.directions import DOWN, UP, Signs, helping, lean, sign, signs_of
from satplan.model.formulas import (
    And,
    Atom,
    Exists,
    Forall,
    Formula,
    Not,
    Or,
    Signature,
    Signed,
    occurrences,
)
from satplan.model.lifted import Action, Model
from satplan.model.numeric import DURATION, Expression, divisors, function_terms


def envelopes(model: Model) -> frozenset[int]:
    """The actions that others may have to run inside.

    Such an action lends a fact or a number from its start to its end; or its start may bring
    about, through others, what its end needs.
    """
    actions, lasting, signs = model.actions, model.duratives, _signs(model)
    conditions = [action.precondition for action in actions]
    conditions += [effect.condition for action in actions for effect in action.all_effects]
    conditions += [update.condition for action in actions for update in action.all_updates]
    conditions += [part for rest in lasting.values() for part in rest[:2]]
    wanted = set().union(*(_needed(model, signs, condition) for condition in conditions))
    for action in actions:
        values = [*action.duration_bounds, *(update.value for update in action.all_updates)]
        wanted |= _either_way(model, values)
    found = set()
    for index, durative in lasting.items():
        given = _given(signs, actions[index]) & wanted
        taken = _given(signs, actions[index], at_end=True)
        if given & taken or (given and _needed(model, signs, durative.end_condition)):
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
    guarded = frozenset(at for at, invariant in guards.items() if _changes(model, invariant))
    compared = (each.atom.name for at in guarded for each in occurrences(guards[at]))
    if model.varying.intersection(compared) or any(
        has_alternatives(model, guards[at]) for at in guarded
    ):
        return Lapses(guarded, guarded)
    return cyclic_lapses(model)


def cyclic_lapses(model: Model) -> Lapses:
    """Those of starts that give each other's invariants, and of ends that take them."""
    signs = _signs(model)
    guards = {at: _needed(model, signs, rest.invariant) for at, rest in model.duratives.items()}
    starts = {at: _given(signs, model.actions[at]) for at in guards}
    ends = {at: _given(signs, model.actions[at], at_end=True) for at in guards}
    return Lapses(_on_cycles(guards, starts), _on_cycles(guards, ends))


def has_alternatives(model: Model, condition: Formula) -> bool:
    """Whether a change of one fact may break the condition, and one of another restore it."""
    match condition:
        case (Atom() as atom) | Not(atom):
            return atom.signature in model.derived
        case Forall(_, body):
            return has_alternatives(model, body)
        case Exists():
            return _changes(model, condition)
        case Or(parts) if sum(_changes(model, part) for part in parts) > 1:
            return True
        case And(parts) | Or(parts):
            return any(has_alternatives(model, part) for part in parts)


def _changes(model: Model, condition: Formula) -> bool:
    return not all(model.is_static(atom) for atom, *_ in occurrences(condition))


def _on_cycles(guards: dict[int, set[Signed]], bearings: dict[int, set[Signed]]) -> frozenset[int]:
    bears_on = {
        index: [other for other, guarded in guards.items() if guarded & literals]
        for index, literals in bearings.items()
    }
    groups = strong_components(bears_on)
    return frozenset(at for group in groups for at in group if len(group) > 1 or at in bears_on[at])


def _given(signs: Signs, action: Action, at_end: bool = False) -> set[Signed]:
    """What its start gives, or what its end takes."""
    effects, updates = action.effects, action.updates
    if at_end and action.durative:
        effects, updates = action.durative.end_effects, action.durative.end_updates
    given = {(effect.atom.signature, effect.adds != at_end) for effect in effects}
    for term, value, additive, *_ in updates:
        ways = signs_of(value, signs) if additive else (UP, DOWN)
        given |= {(term.signature, (way == UP) != at_end) for way in ways if way}
    return given


def _needed(model: Model, signs: Signs, formula: Formula) -> set[Signed]:
    """A derived predicate may need anything that the axioms name, either way."""
    literals = [(atom, positive) for atom, positive, _ in occurrences(formula)]
    if any(atom.signature in model.derived for atom, _ in literals):
        named = [atom for rule in model.axioms for atom, *_ in occurrences(rule.body)]
        literals += [(atom, positive) for atom in named for positive in (True, False)]
    needed = {(atom.signature, value) for atom, value in literals if atom.signature in model.fluent}
    for atom, positive in literals:
        if atom.name in model.varying:
            comparison = model.comparison(atom)
            ways = helping(comparison, lean(comparison, positive), signs)
            needed |= {(term.signature, way == UP) for term, way in ways if model.varies(term)}
            needed |= _either_way(model, divisors(comparison.left) + divisors(comparison.right))
    return needed


def _either_way(model: Model, values: Iterable[Expression]) -> set[Signed]:
    terms = (term for value in values for term in function_terms(value) if model.varies(term))
    return {(term.signature, up) for term in terms for up in (True, False)}


def _signs(model: Model) -> Signs:
    known: defaultdict[Signature, Set[int]] = defaultdict(set)
    for term, value in model.functions.items() if model.updated else ():
        known[term.signature] |= {sign(value)}
    known |= dict.fromkeys(model.updated, frozenset({UP, 0, DOWN}))
    known[DURATION.signature] = {UP, 0}
    return lambda term: known[term.signature]
