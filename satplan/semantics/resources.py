"""The resources and calendars of a temporal task, recognised by how its actions use them."""

from collections import defaultdict
from typing import NamedTuple

from satplan.model.formulas import TRUE, Atom, Signature, conjuncts, occurrences
from satplan.model.lifted import Action, Effect, Model
from satplan.model.numeric import DURATION, Expression, function_terms, negated
from satplan.semantics.support import conjunct_atoms


class Holding(NamedTuple):
    """A fact or a number that an action takes as it starts, and gives back as it ends."""

    resource: Atom
    amount: Expression | None
    """What the start adds to the number. None for a fact, which is a unary resource."""


def holdings(model: Model) -> list[list[Holding]]:
    """Those of each action, on the predicates and functions that change in no other way."""
    found = [_holdings(model, action) for action in model.actions]
    spoilt = {literal.atom.signature for literal in model.timed_literals}
    free_when: defaultdict[Signature, set[bool]] = defaultdict(set)
    for action, own in zip(model.actions, found, strict=True):
        changed = [effect.atom for effect in action.all_effects]
        changed += [update.term for update in action.all_updates]
        held = [holding.resource for holding in own]
        spoilt |= {atom.signature for atom in changed if changed.count(atom) > 2 * held.count(atom)}
        for effect in action.effects:
            free_when[effect.atom.signature].add(not effect.adds)
    spoilt |= {signature for signature, values in free_when.items() if len(values) > 1}
    return [[each for each in own if each.resource.signature not in spoilt] for own in found]


def calendars(model: Model) -> frozenset[Signature]:
    """The predicates that only timed literals change, and that actions only need as literals."""
    elsewhere = [model.goal, *(axiom.body for axiom in model.axioms)]
    written = set()
    for action in model.actions:
        written |= {effect.atom.signature for effect in action.all_effects}
        elsewhere += [effect.condition for effect in action.all_effects]
        elsewhere += [update.condition for update in action.all_updates]
        for condition in action.precondition, *(action.durative[:2] if action.durative else ()):
            parts = zip(conjuncts(condition), conjunct_atoms(condition), strict=True)
            elsewhere += [part for part, atom in parts if atom is None]
    read = {each.atom.signature for formula in elsewhere for each in occurrences(formula)}
    timed = {literal.atom.signature for literal in model.timed_literals if literal.value is None}
    return frozenset(timed - written - read)


def _holdings(model: Model, action: Action) -> list[Holding]:
    if (rest := action.durative) is None:
        return []
    needs = conjuncts(action.precondition)
    found = [
        Holding(effect.atom, None)
        for effect in action.effects
        if effect.is_plain
        and (undone := Effect(effect.atom, not effect.adds)) in rest.end_effects
        and undone.literal in needs
    ]
    for update in action.updates:
        term, value, additive, parameters, condition = update
        fixed = not model.varies(value) and DURATION not in function_terms(value)
        if additive and fixed and not parameters and condition == TRUE:
            back = [each.value for each in rest.end_updates if each._replace(value=value) == update]
            if any(value == negated(each) or each == negated(value) for each in back):
                found.append(Holding(term, value))
    return found
